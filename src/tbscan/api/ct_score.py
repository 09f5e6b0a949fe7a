"""Measure CT scans, and score their severity."""

import os
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from tbscan.api.ct_job import ScanJob, examine
from tbscan.api.ct_lungs import LungSource
from tbscan.api.ct_result import FEATURE_COLUMNS, SCORE_COLUMNS, ScanResult
from tbscan.api.paths import PathName, absolute
from tbscan.batch import ResultFile, read_rows, run_batch
from tbscan.batch.rows import Row
from tbscan.ct.severity.model import ModelFile
from tbscan.errors import TbscanError
from tbscan.io.atomic import refuse_to_replace
from tbscan.io.ct_labels import ScanTable
from tbscan.io.ct_sources import FoundScans, ScanSource, find_scans
from tbscan.io.spool import Spool
from tbscan.io.volume import Volume
from tbscan.report.ct_run_file import write_run_file

if TYPE_CHECKING:
    from tbscan.ct.findings import Findings

__all__ = ["ScanResult", "ScoringRun", "Volume", "features", "measure", "score"]

Scan: TypeAlias = PathName | Volume


def score(scans: Scan | Iterable[Scan], **options: Any) -> list[ScanResult]:
    """One result a scan, for files, folders or volumes. The options are `ScoringRun`'s fields."""
    return list(ScoringRun(scans, **options))


def features(scans: Scan | Iterable[Scan], **options: Any) -> list[ScanResult]:
    """As `score`, with each result's `paper_features` filled in."""
    return score(scans, paper_features=True, **options)


def measure(volume: Volume) -> "Findings":
    """One scan, in this process, with its masks. Raises InputError if it cannot be measured."""
    return examine(volume, LungSource())


@dataclass
class ScoringRun:
    """A batch. Iterate over it, once, to run it. The options are those of `tbscan ct score`.

    Volumes come after the files, named `volume-0` and so on. With `resume`, only new results are
    yielded, while `measured` and `unmeasured` count the earlier ones as well.
    """

    scans: Scan | Iterable[Scan]
    output: PathName | None = None
    model: PathName | None = None
    lungs: PathName | None = None
    clinical: PathName | None = None
    masks: PathName | None = None
    report: PathName | None = None
    run_file: PathName | None = None
    paper_features: bool = False
    jobs: int | None = None
    scheduler: str | None = None
    resume: bool = False
    overwrite: bool = False
    timeout: float = 600

    measured: int = field(default=0, init=False)
    unmeasured: int = field(default=0, init=False)

    @property
    def columns(self) -> tuple[str, ...]:
        return FEATURE_COLUMNS if self.paper_features else SCORE_COLUMNS

    @cached_property
    def _given(self) -> list[Scan]:
        return [self.scans] if isinstance(self.scans, str | os.PathLike | Volume) else [*self.scans]

    @cached_property
    def found(self) -> FoundScans:
        """The scans among the files."""
        paths = [Path(scan) for scan in self._given if not isinstance(scan, Volume)]
        found = find_scans(paths, exclude=absolute(self.lungs))
        if not found.scans and len(paths) == len(self._given):
            raise TbscanError(
                f"Found no CT scans (other files skipped: {found.skipped_files}). "
                "Give NIfTI files, or folders that hold an axial DICOM series."
            )
        return found

    def _sources(self) -> Iterator[ScanSource]:
        yield from self.found.scans
        for number, volume in enumerate(one for one in self._given if isinstance(one, Volume)):
            name = f"volume-{number}"
            yield ScanSource(name, Path(name).absolute(), volume=volume)

    def __iter__(self) -> Generator[ScanResult, None, None]:
        if self.resume and self.output is None:
            raise TbscanError("Only a run with -o can be resumed: name its results file.")
        job, run_file = self._job(), absolute(self.run_file)
        index = job.report and job.report / "index.html"
        refuse_to_replace(*filter(None, (index, run_file)), overwrite=self.overwrite or self.resume)
        rows = Spool[Row]()
        with ExitStack() as stack:
            results = self.output and stack.enter_context(self._result_file(Path(self.output), job))
            for row in read_rows(results.path) if results else ():
                self._note(row, rows)
            batch = run_batch(
                job,
                (scan for scan in self._sources() if not (results and scan.name in results)),
                job.failed,
                jobs=self.jobs,
                scheduler=self.scheduler,
                timeout=self.timeout,
                ordered=not results,
            )
            for result in stack.enter_context(closing(batch)):
                self._note(result.row(), rows)
                if results:
                    results.write(result.row())
                yield result
        if index:
            from tbscan.report.ct_scan import write_index

            write_index(index, rows)
        if run_file:
            write_run_file(run_file, rows)

    def _note(self, row: Row, rows: Spool[Row]) -> None:
        rows.add(row["scan"], row)
        self.measured += not row["reason"]
        self.unmeasured += bool(row["reason"])

    def _job(self) -> ScanJob:
        lungs = LungSource.resolve(absolute(self.lungs))
        lungs.check_masks(self._sources())
        model, clinical = None, None
        if self.model:
            model = ModelFile.load(Path(self.model))
            lungs.check_model(model)
            clinical = self._clinical_values(model)
        elif self.run_file or self.clinical:
            raise TbscanError("--run-file and --clinical need a severity model: add --model.")
        masks, report = absolute(self.masks), absolute(self.report)
        return ScanJob(lungs, self.paper_features, model, clinical, masks, report)

    def _clinical_values(self, model: ModelFile) -> dict[str, dict[str, float]] | None:
        if not (needed := model.model.clinical):
            return None
        if not self.clinical:
            raise TbscanError(f"The model needs {', '.join(needed)}. Give a table with --clinical.")
        table = ScanTable.read(Path(self.clinical), self._sources(), complete=False)
        return table.clinical(table.clinical_columns(needed))

    def _result_file(self, path: Path, job: ScanJob) -> ResultFile:
        fixed = {"lungs": job.lungs.kind, "model": job.model.digest if job.model else ""}
        fixed = {column: value for column, value in fixed.items() if column in self.columns}
        return ResultFile(
            path,
            self.columns,
            key="scan",
            fixed=fixed,
            resume=self.resume,
            overwrite=self.overwrite,
        )
