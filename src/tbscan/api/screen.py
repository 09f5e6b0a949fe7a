"""Screen chest films for tuberculosis."""

from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass, field
from itertools import chain, groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from tbscan.api.paths import PathName, absolute, is_path
from tbscan.api.screen_job import FilmInput, ScreenJob
from tbscan.batch import ResultFile, read_rows, run_batch
from tbscan.errors import TbscanError
from tbscan.io.discovery import find_films
from tbscan.report.film_result import COLUMNS, FilmResult
from tbscan.xray.settings import ADULT_AGE, ScreeningSettings

if TYPE_CHECKING:
    import numpy as np

    from tbscan.report.screening import ScreeningReport

__all__ = ["COLUMNS", "FilmResult", "ScreeningRun", "screen"]

Film: TypeAlias = "PathName | np.ndarray"


def screen(films: "Film | Iterable[Film]", **options: Any) -> list[FilmResult]:
    """Screen files, folders or arrays, and return one result a film, in their order.

    The options are the fields of `ScreeningRun`, which also suits batches too long for a list.
    """
    return list(ScreeningRun(films, ordered=True, **options))


@dataclass
class ScreeningRun:
    """A batch. Iterate over it, once, to run it and get each result as it finishes.

    The options are those of `tbscan screen`. An array is one film with bone bright, and is named
    by its place among `films`, as in `array-0`. With `resume`, only new results are yielded, while
    `decisions` counts the earlier ones as well. `skipped` counts files that are not films.
    """

    films: "Film | Iterable[Film]"
    output: PathName | None = None
    model: PathName | None = None
    calibration: PathName | None = None
    min_age: float = ADULT_AGE
    masks: PathName | None = None
    heatmaps: PathName | None = None
    report: PathName | None = None
    dicom: PathName | None = None
    jobs: int | None = None
    scheduler: str | None = None
    resume: bool = False
    overwrite: bool = False
    timeout: float = 120
    ordered: bool = False

    decisions: Counter[str] = field(default_factory=Counter, init=False)
    skipped: int = field(default=0, init=False)
    resumed: int = field(default=0, init=False)

    def __iter__(self) -> Generator[FilmResult, None, None]:
        if self.resume and self.output is None:
            raise TbscanError("--resume needs -o, naming the file of the interrupted run.")
        settings = ScreeningSettings.resolve(
            absolute(self.model), absolute(self.calibration), float(self.min_age)
        )
        results, report = self._result_file(settings), self._report()
        films = self._inputs()
        # Before anything is written, so that a mistyped folder replaces no earlier results.
        first = next(films, None)
        if first is None:
            raise self._nothing_found()
        masks, heatmaps, dicom = map(absolute, (self.masks, self.heatmaps, self.dicom))
        job = ScreenJob(
            settings,
            masks,
            heatmaps,
            dicom,
            report=report is not None,
            shipped_model=self.model is None,
        )
        with ExitStack() as stack:
            if results:
                stack.enter_context(results)
                self.decisions.update(row["decision"] for row in read_rows(results.path))
                self.resumed = self.decisions.total()
            if report:
                stack.enter_context(report.collecting())
                report.start_from(read_rows(results.path) if results else ())
            batch = run_batch(
                job,
                (film for film in chain([first], films) if film.name not in (results or ())),
                job.failed,
                jobs=self.jobs,
                scheduler=self.scheduler,
                timeout=self.timeout,
                ordered=self.ordered,
            )
            for screened in stack.enter_context(closing(batch)):
                if screened is None:
                    self.skipped += 1
                    continue
                row = asdict(screened.result)
                # The row goes last: once it is there, a resumed run leaves this film alone.
                if report:
                    report.add(row, screened.picture)
                if results:
                    results.write(row)
                self.decisions[screened.result.decision] += 1
                yield screened.result
            if not self.decisions:
                raise self._nothing_found()

    def _inputs(self) -> Iterator[FilmInput]:
        is_one = is_path(self.films) or hasattr(self.films, "__array_interface__")
        films: Iterable[Any] = [self.films] if is_one else self.films  # type: ignore[assignment]
        # Neighbouring paths are searched together, so that a film given twice gets one row.
        for are_paths, group in groupby(enumerate(films), lambda film: is_path(film[1])):
            if not are_paths:
                yield from (FilmInput(array, f"array-{n}", f"array-{n}") for n, array in group)
                continue
            given = dict.fromkeys(Path(path) for _, path in group)
            for found in find_films(given):
                if found.skip:
                    self.skipped += 1
                else:
                    path = found.path
                    yield FilmInput(path.absolute(), str(path), found.output_name, path in given)

    def _result_file(self, settings: ScreeningSettings) -> ResultFile | None:
        if self.output is None:
            return None
        return ResultFile(
            Path(self.output),
            COLUMNS,
            key="file",
            fixed={
                "model": settings.model_digest,
                "threshold": settings.threshold,
                "min_age": settings.min_age,
            },
            resume=self.resume,
            overwrite=self.overwrite,
        )

    def _report(self) -> "ScreeningReport | None":
        if self.report is None:
            return None
        from tbscan.report.screening import ScreeningReport

        # A report is continued only together with the rows that it shows.
        resume = self.resume and self.output is not None and Path(self.output).exists()
        return ScreeningReport(Path(self.report), resume=resume, overwrite=self.overwrite)

    def _nothing_found(self) -> TbscanError:
        return TbscanError(
            f"Found no films to screen (other files skipped: {self.skipped}). "
            "Give PNG, JPEG, TIFF, BMP or DICOM files, or folders that hold them."
        )
