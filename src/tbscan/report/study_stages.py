"""Pictures of each stage of the paper's method."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from skimage.segmentation import find_boundaries

from tbscan.report.page import figure_uri, image_uri, new_figure
from tbscan.report.study_plots import OURS
from tbscan.xray.chest import Chest
from tbscan.xray.preparation import shrink

PICTURE_SIDE = 256


@dataclass(frozen=True)
class Stages:
    """DenseNet's `maps` and the feature `vectors` are those of the last of `chests`."""

    chests: Mapping[str, Chest]
    maps: Sequence[np.ndarray]
    vectors: Mapping[str, np.ndarray]
    kept: Mapping[str, Sequence[int]]


def preparation_pictures(chest: Chest) -> dict[str, str]:
    resized, enhanced, lungs, masked = (
        shrink(picture.astype(np.uint8), PICTURE_SIDE)
        for picture in (chest.pixels, chest.enhanced, chest.lungs, chest.masked)
    )
    outlined = np.dstack([enhanced] * 3)
    outlined[find_boundaries(lungs)] = (0, 200, 255)
    pictures = {"resized": resized, "CLAHE": enhanced, "lungs": outlined, "masked": masked}
    return {stage: image_uri(picture) for stage, picture in pictures.items()}


def maps_plot(maps: Sequence[np.ndarray]) -> str:
    figure = new_figure(7.5, 2.7)
    for axes, one in zip(figure.subplots(1, len(maps)), maps, strict=True):
        axes.imshow(one, cmap="magma")
        axes.set_title(f"{len(one)} x {len(one)} cells", fontsize=10)
        axes.set_axis_off()
    return figure_uri(figure)


def features_plot(stages: Stages) -> str:
    figure = new_figure(10, 0.5 + 1.1 * len(stages.vectors))
    panels = figure.subplots(len(stages.vectors), squeeze=False).ravel()
    for axes, (name, vector) in zip(panels, stages.vectors.items(), strict=True):
        places = np.arange(len(vector))
        colours = np.where(np.isin(places, stages.kept[name]), OURS, "#c3cad3")
        axes.scatter(places, vector, 4 if len(vector) <= 1000 else 1, colours, linewidths=0)
        axes.set(ylabel=name, xlim=(0, len(vector)), yticks=[])
    return figure_uri(figure)
