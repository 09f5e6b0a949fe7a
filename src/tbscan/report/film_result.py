"""What screening says about one film, in the form that every output shares."""

from dataclasses import dataclass, fields

from tbscan.xray.assessment import Decision

DECISION_WORDS = {
    "refer": "Refer for testing",
    "review": "Needs reading",
    "no_referral": "No referral",
}


@dataclass(frozen=True, kw_only=True)
class FilmResult:
    """One row. A `review` has a `reason` and no `score`. The last four are the paths written."""

    file: str
    patient_id: str = ""
    score: float | None = None
    decision: Decision
    reason: str = ""
    zones: str = ""
    correction: str = ""
    age: float | None = None
    sex: str = ""
    threshold: float
    model: str
    min_age: float
    mask: str = ""
    heatmap: str = ""
    dicom_overlay: str = ""
    dicom_report: str = ""


COLUMNS = tuple(field.name for field in fields(FilmResult))
