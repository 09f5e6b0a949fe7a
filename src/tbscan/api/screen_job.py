"""What a worker does with one input of a screening batch.

The parent process imports this too, so the readers and reports are imported inside the methods.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from tbscan.errors import TbscanError
from tbscan.io.atomic import write_atomically
from tbscan.report.film_result import FilmResult
from tbscan.xray.model import SHIPPED_MODEL
from tbscan.xray.settings import ScreeningSettings

if TYPE_CHECKING:
    import numpy as np

    from tbscan.api.examine import Examination, Examiner

REPORT_PICTURE_SIDE = 640


@dataclass(frozen=True)
class FilmInput:
    """`name` goes in the row, and `output_name` in file names. One `named` by the user gets a row
    even if it is no film, such as one of our own results.
    """

    source: "Path | np.ndarray"
    name: str
    output_name: str
    named: bool = True


@dataclass(frozen=True)
class Screened:
    result: FilmResult
    picture: bytes | None = None


def unread(settings: ScreeningSettings, name: str, reason: str) -> FilmResult:
    """The row of a film whose worker gave no answer."""
    return FilmResult(
        file=name,
        decision="review",
        reason=reason,
        threshold=settings.threshold,
        model=settings.model_digest,
        min_age=settings.min_age,
    )


@dataclass(frozen=True)
class ScreenJob:
    settings: ScreeningSettings
    masks: Path | None
    heatmaps: Path | None
    dicom: Path | None
    report: bool
    shipped_model: bool

    @cached_property
    def examiner(self) -> "Examiner":
        from tbscan.api.examine import Examiner

        # Another machine of a cluster has its own copy, whose digest the screener checks.
        path = SHIPPED_MODEL if self.shipped_model else self.settings.model_path
        return Examiner(replace(self.settings, model_path=path))

    def __call__(self, film: FilmInput) -> Screened | None:
        """None for a file that turned out to be no film."""
        examination = self.examiner(film.source, film.name)
        if examination.skipped and not film.named:
            return None
        result = self._save_files(film, examination)
        if self.report and (picture := examination.picture(REPORT_PICTURE_SIDE)) is not None:
            from tbscan.report.page import encode_image

            return Screened(result, encode_image(picture))
        return Screened(result)

    def failed(self, film: FilmInput, reason: str) -> Screened:
        return Screened(unread(self.settings, film.name, reason))

    def _save_files(self, film: FilmInput, examination: "Examination") -> FilmResult:
        from tbscan.io.film import encode_result_png

        def save(folder: Path, suffix: str, content: bytes) -> str:
            path = folder / f"{film.output_name}.{suffix}"
            try:
                write_atomically(path, content)
            except OSError as error:
                raise TbscanError(
                    f"Cannot write {path}: {error.strerror}. The rows so far are kept. "
                    "Put that right, then continue with --resume."
                ) from error
            return str(path)

        result = examination.result
        if self.masks and (mask := examination.assessment.mask()) is not None:
            result = replace(result, mask=save(self.masks, "lungs.png", encode_result_png(mask)))
        if self.heatmaps and (heat := examination.assessment.heatmap()) is not None:
            path = save(self.heatmaps, "heat.png", encode_result_png(heat))
            result = replace(result, heatmap=path)
        if self.dicom and isinstance(film.source, Path):  # noqa: SIM102
            if objects := examination.as_dicom(film.source):
                result = replace(
                    result,
                    dicom_overlay=save(self.dicom, "overlay.dcm", objects.overlay),
                    dicom_report=save(self.dicom, "report.dcm", objects.report),
                )
        return result
