"""The network and the findings together, on public scans."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from benchmarks.ct_accuracy import implanted_cavities, lung_agreement
from benchmarks.ct_scans import coarsened, public_scan, resliced
from tbscan.api.ct_score import measure
from tbscan.errors import InputError
from tbscan.io.volume import Volume


@pytest.fixture(scope="module")
def measured(data):
    @cache
    def scan(name):
        volume = public_scan(data, name)
        return volume, measure(volume)

    return scan


@pytest.mark.parametrize("name", ["lung1-001", "lung1-002"])
def test_lungs_agree_with_the_readers_and_keep_the_tumour(data, measured, name):
    figures = lung_agreement(data / "ct" / name, *measured(name))
    assert figures["tumour inside"] >= 0.7
    for side in ("right", "left"):
        assert figures[f"{side}, outlined"] >= 0.93
        assert figures[f"{side}, clear"] >= 0.96


@pytest.mark.parametrize("name", ["lidc-0001", "lidc-0028", "lidc-0306"])
def test_near_normal_scans_have_no_cavity_and_no_fluid(measured, name):
    found = measured(name)[1].measurements
    assert found.cavities == ()
    assert found.total.affected_percent < 5
    assert found.total.effusion_ml < 20


@pytest.mark.parametrize(
    ("name", "readers_ml"),
    [
        ("lung1-001", 184),
        ("lung1-002", 108),
        ("lung1-024", 760),
    ],
)
def test_effusions_agree_with_the_readers(measured, name, readers_ml):
    found = measured(name)[1].measurements.total.effusion_ml
    assert found == pytest.approx(readers_ml, rel=0.3, abs=50)


def test_disease_is_on_the_side_where_it_is_seen(measured):
    assert measured("lung1-024")[1].measurements.left.effusion_ml > 500
    assert "right" in [cavity.side for cavity in measured("lung1-001")[1].measurements.cavities]


def test_implanted_cavities_are_found_and_measured(measured):
    outcomes = implanted_cavities(measured("lung1-001")[0], rounds=1, seed=7)
    assert len(outcomes) >= 6
    assert np.mean([abs(air_ml / one.air_ml - 1) <= 0.15 for one, air_ml, _ in outcomes]) >= 0.9


def test_twice_the_slice_thickness_gives_the_same_lungs(measured):
    volume, thin = measured("lidc-0306")
    thick = measure(resliced(volume, len(volume.hu) // 2)).measurements
    assert thick.right.lung_ml == pytest.approx(thin.measurements.right.lung_ml, rel=0.03)
    assert thick.left.lung_ml == pytest.approx(thin.measurements.left.lung_ml, rel=0.03)
    assert thick.cavities == ()


def narrow_field(hu):
    _, y, x = np.indices(hu.shape)
    return np.where(np.hypot(y - hu.shape[1] / 2, x - hu.shape[2] / 2) < 33, hu, -2000)


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda hu: hu[:45], "partly covered.*top"),
        (lambda hu: hu[25:], "partly covered.*bottom"),
        (lambda hu: hu[..., 35:], "partly covered.*field of view"),
        (narrow_field, "partly covered.*field of view"),
        (lambda hu: hu[:7], "No lungs"),
        (lambda hu: hu[::-1], "head and feet"),
        (lambda hu: hu[:, ::-1], "front and back"),
    ],
)
def test_a_scan_that_would_mislead_is_refused(measured, damage, reason):
    volume = coarsened(measured("lidc-0028")[0])
    with pytest.raises(InputError, match=reason):
        measure(Volume.from_array(damage(volume.hu), volume.affine))


def test_a_whole_body_scan_gives_the_chest_s_measurements(measured):
    volume, chest = measured("lidc-0001")
    gassy_abdomen = np.concatenate([volume.hu[:12], volume.hu[11::-1]])
    body = measure(replace(volume, hu=np.concatenate([gassy_abdomen, volume.hu]))).measurements
    assert body.total.lung_ml == pytest.approx(chest.measurements.total.lung_ml, rel=0.01)
    assert body.cavities == ()
