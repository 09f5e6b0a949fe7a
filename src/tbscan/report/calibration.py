"""The calibration table and page."""

from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np

from tbscan.learn.calibration import FEWEST_CASES, Cohort, Outcome
from tbscan.learn.metrics import Estimate
from tbscan.report.page import figure_uri, new_figure, write_page
from tbscan.report.tables import write_table

OUTPUTS = ("thresholds.csv", "subgroups.csv", "report.html")


@dataclass(frozen=True)
class CalibrationReport:
    """`recommended` is None where the data cannot support advice; `verdict` then says why."""

    model: str
    cohort: Cohort
    unscored: int
    outcomes: list[Outcome]
    current: Outcome
    recommended: Outcome | None
    advice: str
    verdict: str
    subgroups: dict[str, tuple[Cohort, Outcome]]
    test_cost: float
    film_cost: float

    def estimates(self, one: Outcome) -> dict[str, Estimate]:
        known = {"ppv": one.ppv, "cost_per_case": one.cost_per_case(self.test_cost, self.film_cost)}
        if not self.cohort.verified:
            return known
        return {
            "sensitivity": one.sensitivity,
            "specificity": one.specificity,
            "npv": one.npv,
        } | known


def write_calibration_report(folder: Path, report: CalibrationReport) -> None:
    thresholds, subgroups, page = (folder / name for name in OUTPUTS)
    write_table(thresholds, [_cells(report, one) for one in report.outcomes])
    groups = {"everyone": (report.cohort, report.recommended or report.current), **report.subgroups}
    write_table(
        subgroups,
        [
            {"subgroup": name, "people": len(part.scores), "cases": part.cases}
            | _cells(report, one)
            for name, (part, one) in groups.items()
        ],
    )
    marked = filter(None, (report.current, report.recommended))
    listed = {one.threshold: one for one in (*report.outcomes[50:-1:50], *marked)}
    write_page(
        page,
        "calibration.html",
        report=report,
        groups=groups,
        listed=[listed[threshold] for threshold in sorted(listed)],
        plot=_plot(report),
        fewest_cases=FEWEST_CASES,
    )


def _cells(report: CalibrationReport, one: Outcome) -> dict[str, object]:
    cells: dict[str, object] = {
        "threshold": one.threshold,
        "tests": one.tests,
        "tests_per_1000": round(one.tests_per_1000, 1),
        "cases_found": one.cases_found,
    }
    for name, estimate in report.estimates(one).items():
        for end, value in zip(("", "_low", "_high"), astuple(estimate), strict=True):
            cells[name + end] = None if value is None else round(value, 4)
    return cells


def _plot(report: CalibrationReport) -> str:
    thresholds = [one.threshold for one in report.outcomes]
    estimates = [report.estimates(one) for one in report.outcomes]
    panels = {
        "Sensitivity and specificity": ("sensitivity", "specificity"),
        "Predictive values": ("ppv", "npv"),
        "Tests for each 1,000 people": (),
        "Cost per case found": ("cost_per_case",),
    }
    if not report.cohort.verified:
        del panels["Sensitivity and specificity"]
    figure = new_figure(10, 6.4)
    for place, (title, names) in enumerate(panels.items(), start=1):
        axes = figure.add_subplot(2, 2, place, title=title, xlabel="Threshold", xlim=(0, 100))
        for name in filter(estimates[0].__contains__, names):
            value, low, high = np.array([astuple(row[name]) for row in estimates], float).T
            axes.plot(
                thresholds, value, label=name.upper() if len(name) == 3 else name.replace("_", " ")
            )
            axes.fill_between(thresholds, low, high, alpha=0.2)
        if not names:
            axes.plot(thresholds, [one.tests_per_1000 for one in report.outcomes])
        axes.axvline(report.current.threshold, color="grey", linestyle=":", label="in use")
        if report.recommended:
            axes.axvline(
                report.recommended.threshold, color="black", linestyle="--", label="advised"
            )
        axes.legend(fontsize="small")
    return figure_uri(figure)
