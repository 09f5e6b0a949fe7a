"""Each finding on a phantom, beside the things it must not be confused with."""

import math

import numpy as np
import pytest

from benchmarks.ct_implants import Implant, implant
from tbscan.ct.affected import find_affected
from tbscan.ct.calcification import find_calcification
from tbscan.ct.cavities import find_cavities
from tbscan.ct.effusion import split_fluid
from tbscan.ct.findings import find_all
from tests.ct.phantoms import (
    LEFT_MIDDLE,
    RIGHT_MIDDLE,
    SPACING,
    box_chest,
    box_volume,
    distance_from,
)

VOXEL_ML = math.prod(SPACING) / 1000


def chest_with(*implants):
    volume = box_volume()
    for one in implants:
        implant(volume, one, np.random.default_rng(0))
    return box_chest(volume)


@pytest.mark.parametrize(
    "cavity",
    [
        Implant(RIGHT_MIDDLE, 8, 2),
        Implant(RIGHT_MIDDLE, 8, 2, bronchus=3.5),
        Implant(RIGHT_MIDDLE, 50, 2),
        Implant(RIGHT_MIDDLE, 25, 10, bronchus=6),
        Implant((24, 40, 17), 20, 3),
    ],
    ids=["smallest", "small-on-bronchus", "large-thin", "thick-on-bronchus", "against-pleura"],
)
def test_a_cavity_is_measured(cavity):
    (found,) = find_cavities(chest_with(cavity)).each
    assert found.side == "right"
    assert found.air_ml == pytest.approx(cavity.air_ml, rel=0.15)
    assert found.diameter_mm == pytest.approx(cavity.across, abs=2.5)
    assert found.wall_mm == pytest.approx(cavity.wall, abs=0.7)


def test_a_cavity_with_a_fluid_level_is_found():
    chest = chest_with(Implant(RIGHT_MIDDLE, 30, 4))
    chest.hu[:, 40:][distance_from(RIGHT_MIDDLE)[:, 40:] < 17] = 15
    (found,) = find_cavities(chest).each
    assert found.air_ml == pytest.approx(math.pi / 12 * 3**3, rel=0.15)


def test_bullae_emphysema_bronchi_and_bowel_gas_are_no_cavities():
    chest = chest_with(
        Implant((12, 24, 24), 24, 0.5),
        Implant((34, 58, 18), 24, 0.5),
        Implant((24, 60, 88), 25, 3),
    )
    holes = np.random.default_rng(0).integers((8, 12, 112), (40, 68, 130), (12, 3))
    for centre in holes:
        chest.hu[distance_from(centre) < 6] = -990
    around_axis = distance_from((0, 30, 150), axes=(1, 2))
    chest.hu[around_axis < 6.5], chest.hu[around_axis < 4] = 30, -990
    assert find_cavities(chest).each == ()


def test_spared_lung_inside_consolidation_is_no_cavity():
    chest = chest_with(Implant(RIGHT_MIDDLE, 0, 30))
    chest.hu[distance_from(RIGHT_MIDDLE) < 10] = -830
    assert find_cavities(chest).each == ()


def test_vessels_are_not_affected_lung():
    chest = chest_with()
    for row, width in ((16, 2), (30, 5), (50, 9)):
        chest.hu[distance_from((24, row, 0), axes=(0, 1)) < width / 2] = 40
        chest.hu[distance_from((0, row + 8, 140), axes=(1, 2)) < width / 2] = 40
    assert not find_affected(chest).any()


@pytest.mark.parametrize(("radius", "density"), [(5, 35), (25, 35), (25, -560)])
def test_nodules_masses_and_ground_glass_are_affected_lung(radius, density):
    affected = find_affected(chest_with(Implant(LEFT_MIDDLE, 0, radius, density=density)))
    assert affected.sum() * VOXEL_ML == pytest.approx(4 / 3 * math.pi * radius**3 / 1000, rel=0.2)


@pytest.mark.parametrize(("blood", "noise"), [(40, 15), (350, 15), (40, 80)])
def test_calcium_is_told_from_bone_contrast_metal_and_noise(blood, noise):
    chest = box_chest(box_volume(blood, noise))
    granuloma = distance_from(RIGHT_MIDDLE) < 5
    chest.hu[granuloma] = 800
    chest.hu[distance_from(LEFT_MIDDLE) < 6] = blood + 20
    chest.hu[10:14, 20:60, 2:10] = 900
    chest.hu[distance_from((34, 56, 150)) < 5], chest.hu[34, 56, 150] = 900, 3071
    assert np.array_equal(find_calcification(chest), granuloma)


@pytest.mark.parametrize(("density", "fluid", "solid"), [(8, 1, 0), (60, 0, 1), (-90, 0, 0)])
def test_only_fluid_density_is_an_effusion(density, fluid, solid):
    proposed = distance_from(LEFT_MIDDLE) < 20
    masks = split_fluid(np.where(proposed, density, -800), proposed, SPACING)
    assert [mask.sum() / proposed.sum() for mask in masks] == [fluid, solid]


def test_burden_is_the_percentage_affected_plus_40_for_a_cavity():
    chest = chest_with(Implant(RIGHT_MIDDLE, 20, 5), Implant(LEFT_MIDDLE, 0, 25))
    found = find_all(chest).measurements
    cavity, air, mass = (4 / 3 * math.pi * radius**3 for radius in (1.5, 1, 2.5))
    assert (found.right.lung_ml, found.left.lung_ml) == (480, 480)
    assert (found.right.cavity_count, found.left.cavity_count) == (1, 0)
    assert found.right.cavity_wall_ml == pytest.approx(cavity - air, rel=0.15)
    assert found.burden == pytest.approx(40 + 100 * (cavity + mass) / 960, abs=0.8)
    assert not found.caution


def test_a_lost_lung_is_pointed_out():
    chest = chest_with()
    chest.lungs[:34][chest.lungs[:34] == 2] = 0
    assert "left lung is much smaller" in find_all(chest).measurements.caution
