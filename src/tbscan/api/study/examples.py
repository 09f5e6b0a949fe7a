"""Films to show each stage of the method on."""

from collections.abc import Mapping, Sequence

import numpy as np

from tbscan.api.study import published
from tbscan.api.study.experiment import Laboratory, Outcome
from tbscan.api.study.plan import AS_PUBLISHED, Key
from tbscan.io.film import read_film
from tbscan.nets import imagenet
from tbscan.report.study_stages import Stages
from tbscan.xray.preparation import shrink

MOST_FILMS = 4


def stages(laboratory: Laboratory, outcomes: Mapping[Key, Outcome], sets: Sequence[str]) -> Stages:
    """The first test film of each site and label: none is picked for looking good."""
    test = laboratory.splits[0].test
    kinds = list(zip(test.sites, test.labels, strict=True))
    places = [kinds.index(kind) for kind in sorted(set(kinds))][:MOST_FILMS]
    chests = {}
    for film in (test.samples[place].film for place in places):
        intake = test.lungs.take_in(read_film(film.path), film.path, checks=False)
        chests[f"{film.site}, {'TB' if film.label else 'normal'}"] = intake.chest

    maps = []
    if "densenet" in sets:
        picture = shrink([*chests.values()][-1].masked, imagenet.ARCHITECTURES["densenet"].side)
        _, *layers = imagenet.network("densenet")(picture[None, None])
        maps = [np.abs(layer[0]).mean(axis=0) for layer in layers]
    shown = [name for name in published.HYBRID_SETS if name in sets] or sets[:5]
    return Stages(
        chests,
        maps,
        vectors={name: laboratory.blocks(0, name)[1][places[-1]] for name in shown},
        kept={name: outcomes[Key(0, name, AS_PUBLISHED)].kept[name] for name in shown},
    )
