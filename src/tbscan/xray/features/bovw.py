"""Bag of visual words: how often each of 500 kinds of SURF key point occurs in the lungs."""

from collections.abc import Sequence
from types import ModuleType

import numpy as np

from tbscan.errors import TbscanError
from tbscan.xray.chest import Chest
from tbscan.xray.features.base import Codebook, FeatureSet

WORDS = 500
DESCRIPTOR_LENGTH = 64
# The detector looks at every second pixel, as Bay et al. do.
STEP = 2
MOST_SAMPLES = 100 * WORDS


def surf_module() -> ModuleType:
    try:
        from mahotas.features import surf
    except ImportError as error:
        raise TbscanError(
            "The bovw features need SURF. Install it with: pip install 'tbscan[train]'"
        ) from error
    module: ModuleType = surf
    return module


def descriptors(chest: Chest) -> np.ndarray:
    """One row for each key point inside the lungs."""
    surf = surf_module()
    integral = surf.integral(chest.masked)
    points = surf.interest_points(integral, initial_step_size=STEP, is_integral=True)
    inside = points[chest.lungs[points[:, 0].astype(int), points[:, 1].astype(int)]]
    described = surf.descriptors(integral, inside, is_integral=True, descriptor_only=True)
    return np.asarray(described, np.float16).reshape(-1, DESCRIPTOR_LENGTH)


def learn_vocabulary(films: Sequence[np.ndarray], seed: int) -> np.ndarray:
    # Imported here, because scoring must not wait for scikit-learn.
    from sklearn.cluster import MiniBatchKMeans

    pooled = np.concatenate(films)
    if len(pooled) < WORDS:
        raise TbscanError(
            f"The training films hold {len(pooled)} key points, too few for {WORDS} visual words. "
            "Add films, or leave out the bovw features."
        )
    sample = pooled[np.random.default_rng(seed).permutation(len(pooled))[:MOST_SAMPLES]]
    means = MiniBatchKMeans(
        WORDS, init="random", n_init=1, batch_size=4096, max_iter=10, random_state=seed
    )
    return np.asarray(means.fit(sample.astype(np.float32)).cluster_centers_)


def word_shares(film: np.ndarray, vocabulary: np.ndarray) -> np.ndarray:
    closeness = film.astype(np.float32) @ vocabulary.T - (vocabulary**2).sum(axis=1) / 2
    counts = np.bincount(closeness.argmax(axis=1), minlength=WORDS)
    return (counts / max(len(film), 1)).astype(np.float32)


BOVW = FeatureSet(
    "bovw",
    1,
    [f"bovw_word{word}" for word in range(WORDS)],
    descriptors,
    Codebook(learn_vocabulary, word_shares),
    prepare=surf_module,
)
