"""tbscan's own default recipe on the study's splits, fitted as `xray train` fits it."""

from collections.abc import Sequence

from tbscan.api.dataset import Dataset
from tbscan.api.detectors import seen_by_detector, settle_detector
from tbscan.api.fitting import Training, fit, scores
from tbscan.api.study.experiment import Outcome
from tbscan.api.study.plan import AS_PUBLISHED, Key
from tbscan.api.study.split import Split
from tbscan.api.workers import Workers
from tbscan.errors import TbscanError
from tbscan.xray.recipe import Recipe

DEFAULT_RECIPE = "default recipe"
BOUNDARY_SCORE = 50


def default_outcomes(
    recipe: Recipe, films: Dataset, splits: Sequence[Split], workers: Workers
) -> dict[Key, Outcome]:
    """Its slow part, the detector, is kept in the feature cache and so survives an interruption."""
    recipe = settle_detector(recipe, films)
    if seen := seen_by_detector(recipe, films).sum():
        raise TbscanError(
            f"The default recipe would borrow the shipped detector, which was trained on {seen} of "
            "these films. Add their lesion outlines, or leave out --with-default."
        )
    outcomes = {}
    for number, split in enumerate(splits):
        training = Training.of(split.training, recipe, split.seed)
        (fitted,) = fit([training], recipe, split.seed, workers)
        decisions = scores(fitted.scorer, split.test) - BOUNDARY_SCORE
        outcome = Outcome.of(fitted.scorer.hybrid, None, decisions)
        outcomes[Key(number, DEFAULT_RECIPE, AS_PUBLISHED)] = outcome
    return outcomes
