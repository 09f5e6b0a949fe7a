"""Reasons not to score a film. Each check returns the reason, or "" if it finds nothing."""

import re

import numpy as np
from numpy.typing import NDArray

from tbscan.io.radiograph import FilmTags
from tbscan.xray.thorax import lung_balance
from tbscan.xray.viewer import SUBJECTS, Glance

# Scanned and converted films come as OT, SC or XC.
_FILM_MODALITIES = {"", "CR", "DX", "DR", "RG", "OT", "SC", "XC"}
_LATERAL = re.compile(r"^(LL|RL|LLD|RLD|LLO|RLO|[LR][AP]O)$|LAT|OBL|DECUB")
# Body parts are free text in many languages, so only those known not to be a chest count.
_OTHER_PART = re.compile(
    "ABDOM|ANKLE|ARM|BREAST|CLAVICLE|ELBOW|EXTREMITY|FEMUR|FINGER|FOOT|HAND|HEAD|HIP|HUMERUS|JAW"
    "|KNEE|LEG|NECK|PELVIS|SHOULDER|SKULL|SPINE|THIGH|TIBIA|TOE|WRIST"
)
_SUBJECT_REASONS = {
    "cut off": "the lungs are cut off by the edge of the picture",
    "lateral": "not a frontal chest film: it looks like a lateral view",
    "section": "not a frontal chest film: it looks like a CT or MR slice",
    "other": "not a frontal chest film: it shows another body part, or is no X-ray",
}
LEAST_FRONTAL = 0.5
LEAST_LUNG_SHARE = 0.03
# A picture that needs putting right must look somewhat like a chest even as it lies.
LEAST_FRONTAL_AS_IT_LAY = 0.25
# Of the lungs' width or height, the share that may run off the picture: at all, and to be cleared.
MOST_EDGE_CONTACT, MOST_EDGE_CONTACT_IF_CLEARED = 0.85, 0.6
LEAST_BALANCE = 0.4


def check_age(age: float | None, min_age: float) -> str:
    if age is not None and age < min_age:
        return f"aged {int(age)}: films are scored from the age of {min_age:g}"
    return ""


def check_tags(tags: FilmTags) -> str:
    if tags.modality not in _FILM_MODALITIES:
        return f"not an X-ray film: its modality is {tags.modality}"
    if _LATERAL.search(tags.view):
        return f"not a frontal chest film: its view is {tags.view}"
    if _OTHER_PART.search(tags.body_part) and not re.search("CHEST|THORAX", tags.body_part):
        return f"not a chest film: its body part is {tags.body_part}"
    return ""


def check_subject(as_it_lay: Glance, put_right: Glance) -> str:
    for seen, least in ((as_it_lay, LEAST_FRONTAL_AS_IT_LAY), (put_right, LEAST_FRONTAL)):
        if seen.subjects[0] < least:
            return _SUBJECT_REASONS[SUBJECTS[1 + int(seen.subjects[1:].argmax())]]
    if put_right.turns or put_right.negative:
        return "cannot tell which way up the film is, or whether it is a negative"
    return ""


def check_lungs(lungs: NDArray[np.bool_]) -> str:
    if lungs.mean() < LEAST_LUNG_SHARE:
        return "no lungs were found"
    return _SUBJECT_REASONS["cut off"] if _edge_contact(lungs) > MOST_EDGE_CONTACT else ""


def check_before_clearing(lungs: NDArray[np.bool_]) -> str:
    """For a film that scored low. Disease in what was seen is a result; its absence is none."""
    if lung_balance(lungs) < LEAST_BALANCE:
        return "one lung is mostly hidden or missing, so a low score cannot be trusted"
    if _edge_contact(lungs) > MOST_EDGE_CONTACT_IF_CLEARED:
        return "part of the lungs is cut off, so a low score cannot be trusted"
    return ""


def _edge_contact(lungs: NDArray[np.bool_]) -> float:
    lines = (lungs.sum(axis=axis) for axis in (0, 1))
    return float(max(max(line[2], line[-3]) / line.max() for line in lines))
