"""Scores of labelled films, and the figures drawn from them."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from tbscan.api.dataset import Dataset
from tbscan.api.site_results import age_group
from tbscan.learn.metrics import Metrics, measure, roc_curve
from tbscan.report.evaluation import Curve, Section

MOST_SUBGROUP_VALUES = 8


@dataclass(frozen=True)
class Predictions:
    """One entry a film. A refused film's score is NaN, and it counts as referred."""

    films: Dataset
    scores: np.ndarray
    thresholds: np.ndarray
    folds: np.ndarray

    @property
    def decisions(self) -> np.ndarray:
        doubted = np.array([bool(sample.doubt) for sample in self.films.samples])
        cleared = np.where(doubted | np.isnan(self.scores), "review", "no_referral")
        return np.where(self.scores >= self.thresholds, "refer", cleared)

    @property
    def ranking(self) -> np.ndarray:
        return np.where(self.decisions == "review", np.inf, self.scores)

    def subset(self, chosen: np.ndarray) -> "Predictions":
        columns = (self.scores, self.thresholds, self.folds)
        return Predictions(self.films.subset(chosen), *(column[chosen] for column in columns))

    def rows(self) -> list[dict[str, Any]]:
        columns = (self.films.samples, self.scores, self.thresholds, self.folds, self.decisions)
        return [
            {
                "file": str(sample.film.path),
                "label": sample.film.label,
                "score": None if np.isnan(score) else score,
                "fold": fold,
                "site": sample.film.site,
                "patient": sample.film.patient,
                "age": sample.film.age,
                "threshold": threshold,
                "decision": decision,
                "reason": (sample.refusal or sample.doubt) if decision == "review" else "",
            }
            for sample, score, threshold, fold, decision in zip(*columns, strict=True)
        ]

    def metrics(self, among: np.ndarray, at_boundary: bool = False) -> Metrics:
        """At the threshold, or at the classifier's own boundary, where the paper measures."""
        called = self.ranking >= (50 if at_boundary else self.thresholds)
        films = self.films
        return measure(
            films.labels[among], self.ranking[among], called[among], films.patients[among]
        )

    def section(self, title: str, subgroups: bool = False) -> Section:
        """Children count only in the rows that say so."""
        grown, labels = self.films.adults, self.films.labels
        groups = {"all": grown}
        if len(sites := sorted(set(self.films.sites))) > 1:
            groups |= {f"site: {site}": grown & (self.films.sites == site) for site in sites}
        curves = {
            name: Curve(*roc_curve(labels[among], self.ranking[among]))
            for name, among in groups.items()
            if len(set(labels[among])) == 2
        }
        at_boundary = {name: self.metrics(among, True) for name, among in groups.items()}
        if not grown.all():
            groups["all, with children"] = np.ones_like(grown)
        groups |= self._subgroups(grown) if subgroups else {}
        rows = {name: self.metrics(among) for name, among in groups.items()}
        return Section(title, rows, at_boundary, curves, int((self.decisions == "review").sum()))

    def _subgroups(self, grown: np.ndarray) -> dict[str, np.ndarray]:
        tables = [
            {**film.subgroups, "age": "" if film.age is None else age_group(film.age)}
            for film in (sample.film for sample in self.films.samples)
        ]
        groups: dict[str, np.ndarray] = {}
        for column in sorted({name for table in tables for name in table}):
            values = np.array([table.get(column, "") for table in tables])
            if len(kinds := sorted(set(values) - {""})) <= MOST_SUBGROUP_VALUES:
                among = grown | (column == "age")
                groups |= {f"{column}: {kind}": among & (values == kind) for kind in kinds}
        return groups


def as_json(section: Section) -> dict[str, Any]:
    return {
        "at_threshold": {name: asdict(metrics) for name, metrics in section.rows.items()},
        "at_score_50": {name: asdict(metrics) for name, metrics in section.at_boundary.items()},
        "sent_to_review": section.reviews,
    }
