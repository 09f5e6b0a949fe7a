"""The page that compares severity models, with the decision tree drawn."""

from collections.abc import Mapping
from pathlib import Path

from tbscan.ct.severity.cohort import Cohort
from tbscan.ct.severity.evaluation import Evaluation
from tbscan.ct.severity.model import SeverityModel
from tbscan.ct.severity.predictors import LEAF, Trees
from tbscan.io.ct_labels import LAST_HIGH
from tbscan.report.page import figure_uri, new_figure, write_page


def write_severity_report(
    path: Path,
    evaluation: Evaluation,
    cohort: Cohort,
    drawn: SeverityModel,
    left_out: Mapping[str, str],
) -> None:
    """`drawn` is shown if it is a single tree."""
    kind, head = next(iter(drawn.heads.items()))
    tree = None
    if isinstance(head, Trees) and len(head.roots) == 1:
        tree = _tree_picture(head, drawn.features, scores=kind == "score")
    write_page(
        path, "ct_severity.html", evaluation=evaluation, cohort=cohort, tree=tree, left_out=left_out
    )


def _tree_picture(tree: Trees, features: tuple[str, ...], scores: bool) -> str:
    leaves: list[int] = []
    places: dict[int, tuple[float, int]] = {}

    def lay_out(node: int, depth: int) -> float:
        if tree.left[node] == LEAF:
            across = float(len(leaves))
            leaves.append(node)
        else:
            across = (
                lay_out(tree.left[node], depth + 1) + lay_out(tree.right[node], depth + 1)
            ) / 2
        places[node] = across, -depth
        return across

    lay_out(0, 0)
    levels = 1 - min(depth for _, depth in places.values())
    figure = new_figure(max(4.0, 1.25 * len(leaves)), 0.5 + 0.8 * levels)
    axes = figure.add_subplot(xlim=(-0.6, len(leaves) - 0.4), ylim=(0.5 - levels, 0.5))
    axes.set_axis_off()
    for node, place in places.items():
        if node in leaves:
            value = tree.value[node]
            high = value <= LAST_HIGH if scores else value >= 0.5
            text = (f"{value:.0f}: " if scores else "") + ("HIGH" if high else "LOW")
            colour = "#fde3e1" if high else "#dcebf7"
        else:
            text, colour = f"{features[tree.feature[node]]}\n≤ {tree.threshold[node]:.4g}", "white"
            for child in (tree.left[node], tree.right[node]):
                axes.plot(*zip(place, places[child], strict=True), color="grey", linewidth=1)
        box = {"boxstyle": "round", "facecolor": colour, "edgecolor": "grey"}
        axes.text(*place, text, ha="center", va="center", size=9, bbox=box, parse_math=False)
    return figure_uri(figure)
