"""One film, from its file to its result. Batches and the station both run this, in a worker."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from tbscan.errors import InputError, SkippedInputError
from tbscan.io.film import film_from_array, read_film
from tbscan.io.radiograph import FilmTags, Radiograph
from tbscan.report.film_picture import annotated
from tbscan.report.film_result import FilmResult
from tbscan.xray.assessment import Assessment
from tbscan.xray.screening import Screener
from tbscan.xray.settings import ScreeningSettings

if TYPE_CHECKING:
    import numpy as np

    from tbscan.report.dicom_results import DicomResults


@dataclass(frozen=True)
class Examination:
    """`film` is None if it could not be decoded, and `skipped` if it was no film at all."""

    result: FilmResult
    assessment: Assessment
    film: Radiograph | None
    skipped: bool = False

    def picture(self, longest: int) -> "np.ndarray | None":
        return annotated(self.film.pixels, self.assessment, longest) if self.film else None

    def as_dicom(self, source: Path) -> "DicomResults | None":
        """None if `source` is not DICOM, since there is then no study to join."""
        from tbscan.report.dicom_results import OVERLAY_SIDE, dicom_results
        from tbscan.report.dicom_source import read_header

        if self.skipped or (header := read_header(source)) is None:
            return None
        return dicom_results(header, self.result, self.picture(OVERLAY_SIDE))


@dataclass(frozen=True)
class Examiner:
    settings: ScreeningSettings

    @cached_property
    def screener(self) -> Screener:
        return Screener(self.settings)

    def __call__(
        self, source: "Path | np.ndarray", name: str, *, age: float | None = None
    ) -> Examination:
        """`age` takes the place of the one in the film's header."""
        try:
            film = read_film(source) if isinstance(source, Path) else film_from_array(source)
        except InputError as error:
            refusal = Assessment("review", reason=str(error))
            result = self._result(name, getattr(error, "tags", None) or FilmTags(), refusal)
            return Examination(result, refusal, None, isinstance(error, SkippedInputError))
        if age is not None:
            film = replace(film, tags=replace(film.tags, age=age))
        assessment = self.screener.assess(film)
        return Examination(self._result(name, film.tags, assessment), assessment, film)

    def _result(self, name: str, tags: FilmTags, assessment: Assessment) -> FilmResult:
        return FilmResult(
            file=name,
            patient_id=tags.patient_id,
            score=None if assessment.score is None else float(assessment.score),
            decision=assessment.decision,
            reason=assessment.reason,
            zones=assessment.zones,
            correction=assessment.correction,
            # Rounded down, so that a child just under the limit does not look old enough.
            age=None if tags.age is None else int(tags.age * 10) / 10,
            sex=tags.sex,
            threshold=self.settings.threshold,
            model=self.settings.model_digest,
            min_age=self.settings.min_age,
        )
