"""What every feature set provides."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from tbscan.xray.chest import Chest


@dataclass(frozen=True)
class Codebook:
    """For a set whose vector depends on something learnt from the training films.

    `learn` takes those films' extracted arrays and a seed. `encode` takes one film's extracted
    array and what was learnt.
    """

    learn: Callable[[Sequence[np.ndarray], int], np.ndarray]
    encode: Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class FeatureSet:
    """`extract` sees one film and no label, so its result can be cached; raise `version` whenever
    that result changes. Without a `codebook` it is the float32 vector that `columns` names.

    `prepare` fetches what `extract` needs, or raises TbscanError saying what is missing. It is
    called once, before workers start.
    """

    name: str
    version: int
    columns: Sequence[str]
    extract: Callable[[Chest], np.ndarray]
    codebook: Codebook | None = None
    prepare: Callable[[], object] = lambda: None
