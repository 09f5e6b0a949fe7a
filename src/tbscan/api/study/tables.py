"""Turns the experiments' outcomes into the study's tables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tbscan.api.study import published
from tbscan.api.study.experiment import Outcome
from tbscan.api.study.intervals import across_splits
from tbscan.api.study.plan import AS_PUBLISHED, SHARES, Key
from tbscan.api.study.split import Split
from tbscan.learn.metrics import Estimate, kappa_grade, mean_by_patient, measure
from tbscan.report.study_rows import ALL_SITES, Ablation, Parameters, Result, SweepPoint


@dataclass(frozen=True)
class Tables:
    splits: Sequence[Split]
    outcomes: Mapping[Key, Outcome]

    def sweep(self) -> list[SweepPoint]:
        return [
            SweepPoint(
                name,
                share,
                len(self.outcomes[Key(0, name, share)].kept[name]),
                float(np.mean([one.validation or 0 for _, one in self._each(name, share)])),
                float(np.mean([_right(*pair).mean() for pair in self._each(name, share)])),
            )
            for name in self._classifiers(SHARES[0])
            for share in SHARES
        ]

    def parameters(self) -> list[Parameters]:
        return [
            Parameters(
                name,
                split.seed,
                " ".join(outcome.kept),
                _count(outcome),
                outcome.kernel,
                outcome.C,
                None if outcome.kernel == "linear" else outcome.scale,
                outcome.validation,
                *published.PARAMETERS.get(name, (None, None, None)),
            )
            for name in self._classifiers(AS_PUBLISHED)
            for split, outcome in self._each(name, AS_PUBLISHED)
        ]

    def results(self) -> list[Result]:
        sites = sorted({site for split in self.splits for site in split.test.sites.tolist()})
        groups = [*sites, ALL_SITES] if len(sites) > 1 else sites
        return [
            self._result(name, AS_PUBLISHED, site)
            for site in groups
            for name in self._classifiers(AS_PUBLISHED)
        ]

    def variants(self) -> list[Result]:
        return [
            self._result(name, variant, ALL_SITES)
            for name in self._classifiers(self._changes()[0])
            for variant in (AS_PUBLISHED, *self._changes())
        ]

    def ablations(self) -> list[Ablation]:
        return [self._ablation(variant) for variant in self._changes()]

    def predictions(self) -> list[dict[str, object]]:
        """One row for each film in each split. Training films have no decision values."""
        rows: list[dict[str, object]] = []
        names = self._classifiers(AS_PUBLISHED)
        for number, split in enumerate(self.splits):
            values = {name: self.outcomes[Key(number, name, AS_PUBLISHED)] for name in names}
            for part, films in (("training", split.training), ("test", split.test)):
                for place, film in enumerate(sample.film for sample in films.samples):
                    row = {"seed": split.seed, "part": part, "file": str(film.path)}
                    row |= {"site": film.site, "patient": film.patient, "label": film.label}
                    row |= {
                        name: outcome.decisions[place] if part == "test" else None
                        for name, outcome in values.items()
                    }
                    rows.append(row)
        return rows

    def _result(self, name: str, variant: str, site: str) -> Result:
        each = []
        for split, outcome in self._each(name, variant):
            here = (split.test.sites == site) | (site == ALL_SITES)
            values, test = np.array(outcome.decisions)[here], split.test.subset(here)
            each.append(measure(test.labels, values, values > 0, test.patients, split.seed))
        kappa = across_splits([one.kappa for one in each], lowest=-1)
        paper = published.reported(name, site)
        return Result(
            classifier=name,
            variant=variant,
            site=site,
            films=round(np.mean([one.positives + one.negatives for one in each])),
            features=round(np.mean([_count(one) for _, one in self._each(name, variant)])),
            f1=across_splits([one.f1 for one in each]),
            accuracy=across_splits([one.accuracy for one in each]),
            auc=across_splits([one.auc for one in each]),
            kappa=kappa,
            kappa_grade=None if kappa.value is None else kappa_grade(kappa.value),
            paper_f1=paper.get("f1"),
            paper_accuracy=paper.get("accuracy"),
            paper_auc=paper.get("auc"),
        )

    def _ablation(self, variant: str) -> Ablation:
        names = self._classifiers(variant)
        changes: list[Estimate] = []
        by_classifier = np.zeros(len(names))
        for number, split in enumerate(self.splits):
            changed, paper = (
                np.array([_right(split, self.outcomes[Key(number, name, one)]) for name in names])
                for one in (variant, AS_PUBLISHED)
            )
            gain = changed.astype(int) - paper
            changes.append(mean_by_patient(gain.mean(axis=0), split.test.patients, split.seed))
            by_classifier += gain.sum(axis=1)
        better, worse = int((by_classifier > 0).sum()), int((by_classifier < 0).sum())
        change = across_splits(changes, lowest=-1)
        return Ablation(variant, change, better, len(names) - better - worse, worse)

    def _each(self, name: str, variant: str | float) -> Iterator[tuple[Split, Outcome]]:
        for number, split in enumerate(self.splits):
            yield split, self.outcomes[Key(number, name, variant)]

    def _classifiers(self, variant: str | float) -> list[str]:
        return [key.classifier for key in self.outcomes if key[::2] == (0, variant)]

    def _changes(self) -> list[str]:
        named = dict.fromkeys(key.variant for key in self.outcomes)
        return [one for one in named if isinstance(one, str) and one != AS_PUBLISHED]


def _right(split: Split, outcome: Outcome) -> np.ndarray:
    return np.asarray((np.array(outcome.decisions) > 0) == split.test.labels)


def _count(outcome: Outcome) -> int:
    return sum(map(len, outcome.kept.values()))
