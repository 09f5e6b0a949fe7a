"""The evaluation page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tbscan.learn.metrics import Metrics
from tbscan.report.page import figure_uri, new_figure, write_page


@dataclass(frozen=True)
class Curve:
    false_positives: np.ndarray
    true_positives: np.ndarray


@dataclass(frozen=True)
class Section:
    """`rows` are measured at the threshold, and `at_boundary` at a score of 50."""

    title: str
    rows: Mapping[str, Metrics]
    at_boundary: Mapping[str, Metrics]
    curves: Mapping[str, Curve]
    reviews: int


def write_evaluation_report(
    path: Path, facts: Mapping[str, object], sections: Sequence[Section]
) -> None:
    plots = [_roc_plot(section) if section.curves else None for section in sections]
    write_page(
        path, "evaluation.html", facts=facts, sections=list(zip(sections, plots, strict=True))
    )


def _roc_plot(section: Section) -> str:
    figure = new_figure(5.2, 4.8)
    axes = figure.add_subplot(xlabel="1 - specificity", ylabel="Sensitivity", aspect="equal")
    axes.plot([0, 1], [0, 1], color="lightgrey")
    for name, curve in section.curves.items():
        metrics = section.rows[name]
        label = f"{name}, AUC {metrics.auc.value:.3f}".replace("$", r"\$")
        (line,) = axes.plot(curve.false_positives, curve.true_positives, label=label)
        point = 1 - (metrics.specificity.value or 0), metrics.sensitivity.value or 0
        axes.plot(*point, "o", color=line.get_color())
    axes.legend(loc="lower right")
    return figure_uri(figure)
