"""The shipped model, on one real film in many disguises."""

from pathlib import Path

import cv2
import numpy as np
import pytest
import skimage.data

from tbscan.io.film import film_from_array, read_film
from tbscan.io.radiograph import FilmTags, Radiograph
from tbscan.xray.screening import Screener
from tbscan.xray.settings import ScreeningSettings
from tests.films import with_opacity


@pytest.fixture(scope="module")
def screener():
    return Screener(ScreeningSettings.resolve())


@pytest.fixture(scope="module")
def assess(screener):
    return lambda pixels: screener.assess(film_from_array(pixels))


@pytest.fixture(scope="module")
def clean(assess, chest_film):
    return assess(chest_film)


@pytest.fixture(scope="module")
def normal_films(data):
    """From a hospital whose films no detector has seen."""
    paths = sorted((data / "xray" / "montgomery" / "images").glob("*_0.png"))[:12]
    return [cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in paths]


def with_text(film):
    return cv2.putText(film.copy(), "PA ERECT", (15, 35), cv2.FONT_HERSHEY_SIMPLEX, 0.9, 255, 2)


def as_jpeg(film):
    return cv2.imdecode(cv2.imencode(".jpg", film)[1], cv2.IMREAD_GRAYSCALE)


def overlap(one, other):
    return ((one > 0) & (other > 0)).sum() / ((one > 0) | (other > 0)).sum()


@pytest.mark.parametrize(
    "disguise",
    [
        lambda film: film.astype(np.uint16) * 16,
        lambda film: (film.astype(np.int16) * 100 - 9000).astype(">i2"),
        lambda film: film / 255,
        lambda film: cv2.resize(film, (2560, 3072), interpolation=cv2.INTER_CUBIC),
        lambda film: np.pad(film, ((90, 20), (200, 140))),
        lambda film: np.pad(film, 70, constant_values=255),
        with_text,
        as_jpeg,
    ],
)
def test_the_same_film_scores_the_same(disguise, assess, clean, chest_film):
    pixels = disguise(chest_film)
    found = assess(pixels)
    assert found.score == pytest.approx(clean.score, abs=2)
    assert found.mask().shape == found.heatmap().shape == pixels.shape


def test_a_border_moves_the_mask_with_the_picture(assess, clean, chest_film):
    padding = ((90, 20), (200, 140))
    assert overlap(assess(np.pad(chest_film, padding)).mask(), np.pad(clean.mask(), padding)) > 0.98


@pytest.mark.parametrize("negative", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_a_film_is_put_right(turns, negative, assess, clean, chest_film):
    found = assess(np.rot90(~chest_film if negative else chest_film, turns))
    assert found.score == pytest.approx(clean.score, abs=1)
    assert ("inverted" in found.correction, "turned" in found.correction) == (negative, turns > 0)
    assert overlap(found.mask(), np.rot90(clean.mask(), turns)) > 0.98


@pytest.mark.parametrize(
    "spoil",
    [
        lambda film: film[:400],
        lambda film: film[260:],
        lambda film: film[:, :400],
        lambda film: np.full_like(film, 120),
        lambda film: film[::10, ::10],
        lambda film: np.random.default_rng(0).integers(0, 255, film.shape, np.uint8),
        lambda film: skimage.data.camera(),
        lambda film: skimage.data.astronaut(),
        lambda film: skimage.data.coins(),
        lambda film: skimage.data.page(),
    ],
)
def test_what_is_no_whole_chest_gets_a_reason_and_no_score(spoil, assess, chest_film):
    found = assess(spoil(chest_film))
    assert (found.decision, found.score, bool(found.reason)) == ("review", None, True)


@pytest.mark.parametrize("name", ["RG3_UNCR", "693_UNCR", "MR2_UNCR", "US1_UNCR", "JPEG-LL"])
def test_other_examinations_are_refused_from_their_pixels_alone(name, assess, chest_dicom):
    assert assess(read_film(chest_dicom.with_name(f"{name}.dcm")).pixels).decision == "review"


def test_real_lateral_films_and_ct_slices_are_refused(screener, data):
    paths = list(Path(data / "xray" / "not-frontal").iterdir())
    assert [screener.assess(read_film(path)).decision for path in paths] == ["review"] * 11


@pytest.mark.parametrize(
    ("tags", "reason"),
    [
        (FilmTags(age=14.9), "aged 14"),
        (FilmTags(view="LL"), "view is LL"),
        (FilmTags(modality="CT"), "modality is CT"),
        (FilmTags(body_part="KNEE"), "body part is KNEE"),
        (FilmTags(age=15, view="AP", modality="CR", body_part="CHESTABDOMEN"), ""),
    ],
)
def test_tags(tags, reason, screener, chest_film):
    found = screener.assess(Radiograph(chest_film, tags))
    assert reason in found.reason
    assert (found.score is None) == bool(reason)


def test_heat_is_quiet_on_normal_films(assess, normal_films):
    assert np.median([assess(film).heatmap().max() for film in normal_films]) < 40


@pytest.mark.parametrize(("side", "across"), [("right", 0.25), ("left", 0.75)])
def test_a_synthetic_infiltrate_is_referred_and_placed(side, across, assess, normal_films):
    film = normal_films[0]
    rows, columns = np.nonzero(assess(film).mask())
    x, y = np.quantile(columns, across) / 512, np.quantile(rows, 0.15) / 512
    found = assess(with_opacity(film, (x, y), 0.09))
    peak = np.unravel_index(found.heatmap().argmax(), film.shape)
    assert found.decision == "refer"
    assert f"{side} upper" in found.zones
    assert np.hypot(peak[0] / 512 - y, peak[1] / 512 - x) < 0.09


@pytest.mark.parametrize("lowest_clear", [0, 0.4])
def test_a_synthetic_white_lung_is_referred(lowest_clear, assess, normal_films):
    decisions = []
    for film in normal_films:
        lung = cv2.dilate(assess(film).mask(), np.ones((9, 9)))
        rows, columns = np.nonzero(lung)
        lung[:, : (columns.min() + columns.max()) // 2] = 0
        lung[: int(np.quantile(rows, lowest_clear))] = 0
        fluid = cv2.blur(lung, (15, 15)) / 255 * 0.9
        decisions.append(
            assess((film + fluid * (215 - film.astype(float))).astype(np.uint8)).decision
        )
    assert "no_referral" not in decisions
    assert decisions.count("refer") >= 11
