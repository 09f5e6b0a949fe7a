"""A film's result as DICOM objects in the film's own study."""

import hashlib
import io
import textwrap
import warnings
from dataclasses import dataclass
from typing import Any

import highdicom as hd
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from pydicom.dataset import Dataset
from pydicom.uid import ExplicitVRLittleEndian

from tbscan import __version__
from tbscan.io.radiograph import OUR_NAME
from tbscan.report.dicom_source import UTF_8, Header, derived_uid, valid_source
from tbscan.report.film_picture import Picture
from tbscan.report.film_result import DECISION_WORDS, FilmResult
from tbscan.report.notices import LOW_SCORE, RESEARCH_ONLY

OVERLAY_SIDE = 1024

_SCHEME = "99TBSCAN"
_CONTAINS = hd.sr.RelationshipTypeValues.CONTAINS
_BANNER_WIDTH = 640


@dataclass(frozen=True)
class DicomResults:
    """Two files' content: a Secondary Capture and a Structured Report."""

    overlay: bytes
    report: bytes


def dicom_results(header: Header, result: FilmResult, picture: Picture | None) -> DicomResults:
    """`picture` is the annotated film, or None if the film could not be decoded.

    The same film and result always get the same UIDs, so sending them twice doubles nothing.
    """
    content = hashlib.sha256(b"" if picture is None else picture.tobytes()).hexdigest()
    source = valid_source(header, content)
    seed = repr((header, content, _verdict(result), result.model, result.threshold))

    def identity(kind: str, number: int) -> dict[str, Any]:
        return {
            "series_instance_uid": derived_uid(seed, kind, "series"),
            "sop_instance_uid": derived_uid(seed, kind, "instance"),
            "series_number": number,
            "instance_number": 1,
            "series_description": f"tbscan {kind}",
            "manufacturer": OUR_NAME,
            "manufacturer_model_name": f"model {result.model}",
            "software_versions": __version__,
            "specific_character_set": UTF_8,
            "transfer_syntax_uid": ExplicitVRLittleEndian,
        }

    # The source's values are repeated on purpose, also those that the libraries find unusual.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        overlay = _overlay(source, header, result, picture, identity("overlay", 9001))
        report = _report(source, result, identity("report", 9002))
        return DicomResults(_encode(overlay), _encode(report))


def _verdict(result: FilmResult) -> str:
    words = DECISION_WORDS[result.decision]
    if result.score is None:
        return f"{words}: {result.reason}"
    return f"{words}: score {result.score:.1f} of 100, threshold {result.threshold:g}"


def _overlay(
    source: Dataset,
    header: Header,
    result: FilmResult,
    picture: Picture | None,
    identity: dict[str, Any],
) -> Dataset:
    overlay = hd.sc.SCImage.from_ref_dataset(
        ref_dataset=source,
        pixel_array=_with_banner(picture, [_verdict(result), LOW_SCORE, RESEARCH_ONLY]),
        photometric_interpretation="RGB",
        bits_allocated=8,
        coordinate_system="PATIENT",
        patient_orientation=("L", "F"),
        **identity,
    )
    overlay.copy_patient_and_study_information(source)
    # highdicom insists on an orientation. The film lies as it came, and its own may be unknown.
    sides = header["PatientOrientation"].split("\\")
    known = len(sides) == 2 and all(side and set(side) <= set("APLRHF") for side in sides)
    overlay.PatientOrientation = sides if known else []
    overlay.BodyPartExamined = "CHEST"
    overlay.ImageComments = f"{_verdict(result)}. {LOW_SCORE} {RESEARCH_ONLY}"
    reference = Dataset()
    reference.ReferencedSOPClassUID = source.SOPClassUID
    reference.ReferencedSOPInstanceUID = source.SOPInstanceUID
    overlay.SourceImageSequence = [reference]
    return overlay


def _with_banner(picture: Picture | None, paragraphs: list[str]) -> Picture:
    """The text goes above the film, where it hides no lung."""
    film = Image.new("RGB", (0, 0)) if picture is None else Image.fromarray(picture)
    width = max(film.width, _BANNER_WIDTH)
    size = width // 38
    lines = [line for text in paragraphs for line in textwrap.wrap(text, 68, max_lines=4)]
    top = round(size * (1.35 * len(lines) + 1))
    page = Image.new("RGB", (width, top + film.height))
    page.paste(film, ((width - film.width) // 2, top))
    draw, font = ImageDraw.Draw(page), ImageFont.load_default(size)
    for number, line in enumerate(lines):
        draw.text((size, size * (0.5 + 1.35 * number)), line, "white", font)
    return np.asarray(page)


def _report(source: Dataset, result: FilmResult, identity: dict[str, Any]) -> Dataset:
    def ours(code: str, meaning: str) -> hd.sr.CodedConcept:
        return hd.sr.CodedConcept(code, _SCHEME, meaning)

    decision = ours(result.decision, DECISION_WORDS[result.decision])
    no_units = hd.sr.CodedConcept("1", "UCUM", "no units")
    numbers = [
        (ours("score", "Score (0 to 100)"), result.score),
        (ours("threshold", "Threshold"), result.threshold),
    ]
    texts = [
        (ours("reason", "Reason"), result.reason),
        (ours("zones", "Lung zones"), result.zones),
        (ours("correction", "Correction applied"), result.correction),
        (hd.sr.CodedConcept("111001", "DCM", "Algorithm Name"), OUR_NAME),
        (hd.sr.CodedConcept("111003", "DCM", "Algorithm Version"), __version__),
        (ours("model", "Model"), result.model),
        (hd.sr.CodedConcept("121106", "DCM", "Comment"), f"{LOW_SCORE} {RESEARCH_ONLY}"),
    ]
    root = hd.sr.ContainerContentItem(
        ours("result", "Tuberculosis screening result"), is_content_continuous=False
    )
    root.ContentSequence = hd.sr.ContentSequence(
        [
            hd.sr.CodeContentItem(ours("decision", "Decision"), decision, _CONTAINS),
            *(
                hd.sr.NumContentItem(name, float(number), no_units, relationship_type=_CONTAINS)
                for name, number in numbers
                if number is not None
            ),
            *(hd.sr.TextContentItem(name, text, _CONTAINS) for name, text in texts if text),
            hd.sr.ImageContentItem(
                hd.sr.CodedConcept("121112", "DCM", "Source of Measurement"),
                source.SOPClassUID,
                source.SOPInstanceUID,
                relationship_type=_CONTAINS,
            ),
        ]
    )
    return hd.sr.ComprehensiveSR(
        evidence=[source],
        content=root,
        is_complete=True,
        coding_schemes=[hd.coding_schemes.CodingSchemeIdentificationItem(_SCHEME, "tbscan")],
        **identity,
    )


def _encode(dataset: Dataset) -> bytes:
    saved = io.BytesIO()
    dataset.save_as(saved, enforce_file_format=True)
    return saved.getvalue()
