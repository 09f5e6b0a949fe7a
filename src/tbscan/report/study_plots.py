"""The study's plots: the paper's Figures 10 to 13."""

from collections.abc import Sequence

import numpy as np

from tbscan.report.page import figure_uri, new_figure
from tbscan.report.study_rows import Result, SweepPoint

OURS, OTHER = "#14598c", "#d9822b"
PANELS_ACROSS = 5


def sweep_plot(sweep: Sequence[SweepPoint]) -> str:
    names = list(dict.fromkeys(point.name for point in sweep))
    rows = -(-len(names) // PANELS_ACROSS)
    figure = new_figure(10, 0.9 + 2 * rows)
    panels = figure.subplots(rows, PANELS_ACROSS, sharey=True, squeeze=False).ravel()
    for axes, name in zip(panels, names, strict=False):
        points = [
            (p.share, p.test_accuracy, p.validation_accuracy) for p in sweep if p.name == name
        ]
        share, test, validation = 100 * np.transpose(points)
        axes.plot(share, test, "o-", color=OURS, markersize=3, label="Test films")
        axes.plot(share, validation, "--", color=OTHER, label="The swarm's own fitness")
        axes.set_title(name, fontsize=10)
        axes.grid(alpha=0.3)
    for axes in panels[len(names) :]:
        axes.remove()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    figure.supxlabel("Features kept, %", fontsize=10)
    figure.supylabel("Accuracy, %", fontsize=10)
    return figure_uri(figure)


def results_plot(rows: Sequence[Result]) -> str:
    figure = new_figure(10, 1.2 + 0.24 * len(rows))
    titles = {"f1": "F1", "accuracy": "Accuracy", "auc": "AUC", "kappa": "Kappa"}
    panels, places = figure.subplots(1, 4, sharey=True), np.arange(len(rows))
    for axes, (metric, title) in zip(panels, titles.items(), strict=True):
        ours = [getattr(row, metric) for row in rows]
        value, low, high = 100 * np.array([(one.value, one.low, one.high) for one in ours], float).T
        paper = 100 * np.array([getattr(row, f"paper_{metric}", None) for row in rows], float)
        axes.hlines(places, low, high, color=OURS, alpha=0.5)
        axes.plot(value, places, "o", color=OURS, markersize=4, label="Here, with 95% interval")
        if not np.isnan(paper).all():
            axes.plot(paper, places, "D", color=OTHER, markersize=4, label="The paper")
        axes.set_title(f"{title}, %", fontsize=10)
        axes.grid(alpha=0.3)
    panels[0].set_yticks(places, [row.classifier for row in rows])
    panels[0].invert_yaxis()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return figure_uri(figure)
