"""The paper's protocol: 70% of each site's patients are pooled for training, 30% are tested."""

from dataclasses import dataclass

import numpy as np

from tbscan.api.dataset import Dataset
from tbscan.errors import TbscanError
from tbscan.learn.folds import patient_folds

FEWEST_PATIENTS = 10


@dataclass(frozen=True)
class Split:
    seed: int
    training: Dataset
    test: Dataset


def split_films(films: Dataset, seed: int) -> Split:
    for label, kind in enumerate(("without", "with")):
        if (count := len(set(films.patients[films.labels == label]))) < FEWEST_PATIENTS:
            raise TbscanError(
                f"The study needs at least {FEWEST_PATIENTS} patients {kind} TB, and has {count}."
            )
    strata = 2 * np.unique(films.sites, return_inverse=True)[1] + films.labels
    tested = np.isin(patient_folds(strata, films.patients, 10, seed), (1, 4, 7))
    return Split(seed, films.subset(~tested), films.subset(tested))
