"""Keeps each experiment's outcome on disk, so that an interrupted study repeats none."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TypeVar

from tbscan import __version__
from tbscan.api.study.experiment import Experiment, Laboratory, Outcome
from tbscan.api.workers import Workers
from tbscan.io.atomic import write_atomically

Key = TypeVar("Key")


@dataclass(frozen=True)
class Notebook:
    folder: Path
    laboratory: Laboratory
    workers: Workers

    def outcomes(self, experiments: Mapping[Key, Experiment], what: str) -> dict[Key, Outcome]:
        paths = {key: self._path(experiment) for key, experiment in experiments.items()}
        missing = {paths[key]: one for key, one in experiments.items() if not paths[key].exists()}
        found = self.workers.map(self.laboratory, list(missing.values()), what)
        for path, outcome in zip(missing, found, strict=True):
            write_atomically(path, json.dumps(asdict(outcome)).encode())
        return {key: Outcome(**json.loads(path.read_bytes())) for key, path in paths.items()}

    def _path(self, experiment: Experiment) -> Path:
        """Named after all that the outcome depends on, so that a stale one is never found."""
        split, sets = self.laboratory.splits[experiment.split], experiment.recipe.sets
        # In the feature cache, these two names stand for the extractor, the pixels and the lungs.
        films = [
            [
                (one.film.label, one.film.patient, [one.stored[name].parts[-2:] for name in sets])
                for one in part.samples
            ]
            for part in (split.training, split.test)
        ]
        facts = repr((__version__, split.seed, experiment, films))
        return self.folder / f"{hashlib.sha256(facts.encode()).hexdigest()[:32]}.json"
