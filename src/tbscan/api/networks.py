"""Trains the lung and quality networks, which see no TB label."""

import zlib
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from tbscan.api.paths import PathName, Paths, as_paths
from tbscan.api.progress import log, logged
from tbscan.api.train_extra import needing_torch
from tbscan.api.workers import Workers
from tbscan.errors import TbscanError
from tbscan.io.annotations import Annotations, union_of_masks
from tbscan.io.atomic import refuse_to_replace
from tbscan.io.container import Container, write_container
from tbscan.io.discovery import find_films
from tbscan.io.film import read_film
from tbscan.io.labels import read_labelled_films
from tbscan.xray import lungs, viewer
from tbscan.xray.preparation import enhance, to_square


@dataclass(frozen=True)
class MaskedFilm:
    site: str
    patient: str
    square: np.ndarray
    lungs: np.ndarray

    @property
    def held_out(self) -> bool:
        """One patient in five, whichever other films are there."""
        return zlib.crc32(self.patient.encode()) % 5 == 0


def train_lungs(
    data: Paths,
    output: PathName,
    *,
    backbone: str = "light",
    steps: int = 2400,
    pretrained: bool = True,
    seed: int = 0,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Train DeepLabv3+ on the films that have masks. Returns each site's held-out IoU."""
    refuse_to_replace(Path(output), overwrite=overwrite)
    with needing_torch():
        from tbscan.training.deeplab import BACKBONES
        from tbscan.training.lungs import fit_lungs
    if backbone not in BACKBONES:
        raise TbscanError(f"There is no backbone '{backbone}'. Use {' or '.join(BACKBONES)}.")
    films = masked_films(data)
    training = [film for film in films if not film.held_out] or films
    graph = fit_lungs(
        [film.square for film in training],
        [film.lungs for film in training],
        [film.site for film in training],
        BACKBONES[backbone],
        steps=steps,
        pretrained=pretrained,
        seed=seed,
        progress=partial(logged, what="Training", total=steps),
    )
    finder = lungs.LungFinder(graph, BACKBONES[backbone].side, f"DeepLabv3+ ({backbone})")
    return _save_lungs(finder, films if training is not films else [], Path(output))


def _save_lungs(finder: lungs.LungFinder, films: list[MaskedFilm], path: Path) -> dict[str, Any]:
    overlaps: dict[str, list[float]] = {}
    for film in (film for film in films if film.held_out):
        found = finder(enhance(film.square))
        overlaps.setdefault(film.site, []).append(
            (found & film.lungs).sum() / (found | film.lungs).sum()
        )
    figures = {
        site: {"iou": float(np.mean(each)), "films": len(each)} for site, each in overlaps.items()
    }
    manifest = {**finder.manifest, "held_out": figures}
    write_container(path, Container(lungs.KIND, manifest, graphs={"lungs": finder.graph}))
    return figures


def train_quality(
    data: Paths,
    scans: Paths,
    output: PathName,
    *,
    steps: int = 900,
    pretrained: bool = True,
    seed: int = 0,
    overwrite: bool = False,
) -> None:
    """`scans` are chest CT scans in NIfTI files, from which slices and lateral views are made."""
    refuse_to_replace(Path(output), overwrite=overwrite)
    with needing_torch():
        from tbscan.training.quality import fit_quality
        from tbscan.training.wrong_pictures import Body
    bodies = [Body.read(path) for path in as_paths(scans)]
    films = [(film.square, film.lungs) for film in masked_films(data) if not film.held_out]
    progress = partial(logged, what="Training", total=steps)
    graph = fit_quality(
        films, bodies, steps=steps, pretrained=pretrained, seed=seed, progress=progress
    )
    write_container(Path(output), Container(viewer.KIND, {}, graphs={"quality": graph}))


def masked_films(data: Paths) -> list[MaskedFilm]:
    """TB labels are not needed, but a labels.csv says which films are of one patient."""
    found = []
    for folder in as_paths(data):
        beside, labelled = Annotations(folder), (folder / "labels.csv").is_file()
        known = {film.path: film for film in read_labelled_films([folder] if labelled else [])}
        for path in (file.path for file in find_films([folder]) if not file.skip):
            film = known.get(path)
            site, patient = (film.site, film.patient) if film else (folder.resolve().name, "")
            if masks := beside.lung_masks(path):
                found.append((site, patient or path.stem, path.absolute(), masks))
    if not found:
        raise TbscanError("No film has a lung mask. Put them in masks/, under the films' names.")
    log.info("%d films have lung masks.", len(found))
    return list(Workers().map(_read_pair, found, "Reading films", _stop_at))


def _read_pair(entry: tuple[str, str, Path, tuple[Path, ...]]) -> MaskedFilm:
    site, patient, path, masks = entry
    square, placement = to_square(read_film(path).pixels)
    mask = placement.place(union_of_masks(masks)) > 127
    if mask.mean() < 0.01:
        raise TbscanError(f"The lung mask {masks[0]} is empty. Draw it again, or remove it.")
    return MaskedFilm(site, patient, square, mask)


def _stop_at(entry: tuple[str, str, Path, tuple[Path, ...]], reason: str) -> MaskedFilm:
    raise TbscanError(f"{entry[2]}: {reason}. Replace the film, or remove it.")
