"""What a worker process does with one of the station's films."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from tbscan.api.screen_job import unread
from tbscan.report.film_result import FilmResult
from tbscan.station.store import DICOM_RESULTS, PICTURES
from tbscan.xray.settings import ScreeningSettings

if TYPE_CHECKING:
    from tbscan.api.examine import Examination, Examiner

_FILM_SIDE = 3072
_LAYER_SIDES = {"lungs": 1024, "heat": 512}


@dataclass(frozen=True)
class Request:
    original: Path
    age: float | None


@dataclass(frozen=True)
class Outcome:
    """`files` maps names in the film's folder to their content."""

    result: FilmResult
    pixel_digest: str = ""
    files: dict[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class StationJob:
    settings: ScreeningSettings
    with_dicom: bool

    @cached_property
    def examiner(self) -> "Examiner":
        from tbscan.api.examine import Examiner

        return Examiner(self.settings)

    def __call__(self, request: Request | None) -> Outcome | None:
        """None only loads the model and the libraries, so that the first film need not wait."""
        if request is None:
            self._warm_up()
            return None
        examination = self.examiner(request.original, "", age=request.age)
        files = _pictures(examination)
        if self.with_dicom and (objects := examination.as_dicom(request.original)):
            files |= zip(DICOM_RESULTS, (objects.overlay, objects.report), strict=True)
        if examination.film is None:
            return Outcome(examination.result, files=files)
        pixels = examination.film.pixels
        digest = hashlib.sha256(repr(pixels.shape).encode())
        digest.update(pixels.tobytes())
        return Outcome(examination.result, digest.hexdigest(), files)

    def _warm_up(self) -> None:
        import tbscan.io.film_dicom
        import tbscan.report.page  # noqa: F401

        _ = self.examiner.screener
        if self.with_dicom:
            from tbscan.report.dicom_results import dicom_results

            # highdicom reads the standard's tables when it writes its first object.
            dicom_results(defaultdict(str), unread(self.settings, "", "no film"), None)


def _pictures(examination: "Examination") -> dict[str, bytes]:
    from tbscan.report.film_picture import fitted, heat_layer, outline_layer, viewable
    from tbscan.report.page import encode_image

    if examination.film is None:
        return {}
    pixels = examination.film.pixels
    files = {PICTURES["film"]: encode_image(viewable(pixels, _FILM_SIDE))}
    for name, draw in (("lungs", outline_layer), ("heat", heat_layer)):
        layer = draw(examination.assessment, fitted(pixels.shape, _LAYER_SIDES[name]))
        if layer is not None:
            files[PICTURES[name]] = encode_image(layer, lossless=True)
    return files
