"""Fits a recipe, and chooses among recipes by cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tbscan.ct.severity import selection
from tbscan.ct.severity.cohort import Cohort
from tbscan.ct.severity.learners import LEARNERS
from tbscan.ct.severity.model import SeverityModel
from tbscan.ct.severity.recipes import RECIPES, Recipe, Rule
from tbscan.learn.metrics import auc

_INNER_FOLDS = 4


@dataclass(frozen=True)
class Search:
    """`criterion`, "mse" or "auc", chooses both features and model."""

    recipes: tuple[Recipe, ...] = RECIPES
    criterion: str = "mse"
    seed: int = 0

    def fit(self, recipe: Recipe, cohort: Cohort) -> SeverityModel:
        fill = np.array([_median(column) for column in cohort.table.T])
        table = np.where(np.isnan(cohort.table), fill, cohort.table)
        features = tuple(self._features(recipe, cohort, table))
        columns = [cohort.features.index(name) for name in features]
        table, centre, spread = table[:, columns], np.zeros(len(columns)), np.ones(len(columns))
        if recipe.learner not in ("forest", "tree"):  # trees keep real units, to be readable
            centre, spread = (
                table.mean(axis=0),
                np.where(np.ptp(table, axis=0), table.std(axis=0), 1),
            )
        rule = Rule.SCORE_FROM_LEVEL if cohort.scores is None else recipe.rule
        targets = {"score": cohort.targets, "level": cohort.high.astype(float)}
        if rule is Rule.SCORE_FROM_LEVEL:
            del targets["score"]
        elif rule in (Rule.LEVEL_BY_CLASS, Rule.LEVEL_FROM_SCORE):
            del targets["level"]
        heads = {
            name: LEARNERS[recipe.learner](
                (table - centre) / spread, target, recipe.setting, self.seed
            )
            for name, target in targets.items()
        }
        return SeverityModel(recipe.name, rule, features, fill[columns], centre, spread, heads)

    def choose(self, cohort: Cohort) -> Recipe:
        if len(self.recipes) == 1:
            return self.recipes[0]
        return min(self.recipes, key=lambda recipe: self._loss(recipe, cohort))

    def held_out(self, recipe: Recipe, cohort: Cohort, folds: int) -> tuple[np.ndarray, np.ndarray]:
        """Each scan's score and probability from a model that has not seen its patient."""
        scores, p_high = np.zeros(len(cohort.high), int), np.zeros(len(cohort.high))
        for training, held in cohort.splits(folds, self.seed):
            model = self.fit(recipe, cohort.take(training))
            scores[held], p_high[held] = model.predict(cohort.take(held).columns(model.features))
        return scores, p_high

    def _loss(self, recipe: Recipe, cohort: Cohort) -> float:
        scores, p_high = self.held_out(recipe, cohort, _INNER_FOLDS)
        if self.criterion == "auc":
            return -(auc(cohort.high, p_high) or 0)
        return float(np.mean(((p_high if cohort.scores is None else scores) - cohort.targets) ** 2))

    def _features(self, recipe: Recipe, cohort: Cohort, table: np.ndarray) -> Sequence[str]:
        if recipe.features == "chi-square":
            return selection.by_chi_square(cohort, table)
        if recipe.features == "forward":
            return selection.forward(cohort, table, self.criterion)
        return [name for name in (*recipe.features, *cohort.clinical) if name in cohort.features]


def _median(column: np.ndarray) -> float:
    known = column[~np.isnan(column)]
    return float(np.median(known)) if known.size else 0.0
