"""A table of named features, one row a film."""

from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tbscan.api.lung_source import LungSource
from tbscan.api.paths import PathName, Paths, as_paths
from tbscan.api.progress import logged
from tbscan.batch import ResultFile, read_rows, run_batch
from tbscan.errors import TbscanError
from tbscan.io.discovery import find_films
from tbscan.io.film import read_film
from tbscan.xray.features.registry import feature_set
from tbscan.xray.model import XrayModel
from tbscan.xray.scorer import encode

DEFAULT_SETS = ("texture", "lbp", "gist", "hog", "phog")


def features(
    paths: Paths,
    output: PathName,
    *,
    sets: Iterable[str] | None = None,
    model: PathName | None = None,
    lungs: PathName | None = None,
    checks: bool = True,
    jobs: int | None = None,
    scheduler: str | None = None,
    resume: bool = False,
    overwrite: bool = False,
) -> int:
    """Write the table, and return how many films have a `reason` in place of features.

    `model` lends its sets, its lung network and its vocabulary, without which there is no `bovw`.
    """
    trained = XrayModel.load(Path(model)) if model else None
    names = tuple(dict.fromkeys(sets or (trained.scorer.recipe.sets if trained else DEFAULT_SETS)))
    codebooks = trained.scorer.codebooks if trained else {}
    for one in map(feature_set, names):
        if one.codebook and one.name not in codebooks:
            raise TbscanError(
                f"{one.name} needs a vocabulary. Add --model, with a model that uses it."
            )
        one.prepare()
    source = LungSource.of(lungs, trained.lungs if trained else None)
    made_with = {"lungs": source.name, "model": trained.digest if trained else ""}
    job = _FeatureJob(names, codebooks, source, checks, Path.cwd(), made_with)
    columns = [
        "file",
        "reason",
        *made_with,
        *(c for name in names for c in feature_set(name).columns),
    ]
    films = [found.path for found in find_films(as_paths(paths)) if not found.skip]
    if not films:
        raise TbscanError("Found no films. Give PNG, JPEG, TIFF, BMP or DICOM files, or folders.")
    table = ResultFile(
        Path(output), columns, key="file", fixed=made_with, resume=resume, overwrite=overwrite
    )
    with table:
        missing = [film for film in films if str(film) not in table]
        rows = run_batch(job, missing, job.row, jobs=jobs, scheduler=scheduler, ordered=True)
        with closing(rows):
            for row in logged(rows, "Films", len(missing)):
                table.write(row)
    return sum(bool(row["reason"]) for row in read_rows(table.path))


@dataclass(frozen=True)
class _FeatureJob:
    sets: tuple[str, ...]
    codebooks: Mapping[str, np.ndarray]
    lungs: LungSource
    checks: bool
    working_folder: Path
    made_with: Mapping[str, str]

    def row(self, path: Path, reason: str) -> dict[str, Any]:
        return {"file": str(path), "reason": reason, **self.made_with}

    def __call__(self, path: Path) -> dict[str, Any]:
        chest = self.lungs.take_in(read_film(self.working_folder / path), path, self.checks).chest
        row = self.row(path, "")
        for one in map(feature_set, self.sets):
            row |= zip(
                one.columns, encode(one.name, one.extract(chest), self.codebooks), strict=True
            )
        return row
