"""Regions as users give them, and as the points show them."""

import numpy as np
import pandas as pd
import pytest

from readers.walks import ARENA, measured, table, walk
from trajorg_analysis import InputError, Region, read_scene
from trajorg_analysis.preparation.regions import parse_region

RNG = np.random.default_rng(0)
PAIR = np.stack([walk(RNG, 600), walk(RNG, 600)], axis=1)
CORNERS = [(0, 0), (110, 0), (220, 0), (0, 110), (110, 110), (220, 110)]


def dish(turns=12, frames=3000):
    """A spiral that fills the circle of radius 50 about the origin, and its mirror image."""
    share = np.linspace(0, 1, frames)
    spiral = 50 * np.minimum(1.1 * share, 1) * np.exp(2j * np.pi * turns * share)
    return np.stack([np.c_[spiral.real, spiral.imag], -np.c_[spiral.real, spiral.imag]], axis=1)


@pytest.mark.parametrize(
    ("typed", "region"),
    [
        ("-1, -2, 3, 4", Region.rectangle(-1, -2, 3, 4)),
        ("0,0,0,1,2,3", Region.box(0, 0, 0, 1, 2, 3)),
        ("0 0 0 1 2 3", Region.box(0, 0, 0, 1, 2, 3)),
        ((0, 0, 0, 1, 2, 3), Region.box(0, 0, 0, 1, 2, 3)),
        ("0,0 0,1 2,3", Region.polygon([(0, 0), (0, 1), (2, 3)])),
        ("(0, 0), (0, 1), (2, 3)", Region.polygon([(0, 0), (0, 1), (2, 3)])),
        ([(0, 0), (0, 1), (2, 3)], Region.polygon([(0, 0), (0, 1), (2, 3)])),
        ("0,0,1,0,0,1", Region.polygon([(0, 0), (1, 0), (0, 1)])),
        ("Circle: 1, 2, 4.5", Region.circle(1, 2, 4.5)),
    ],
)
def test_regions_as_typed(typed, region):
    assert parse_region(typed) == region


@pytest.mark.parametrize(
    "typed", ["0,0,1", "a,b,c,d", "1,1,0,0", "0,0,1,1,1,0,0,1", "0,0,nan,1", "circle:1,2,3,4"]
)
def test_a_region_that_is_none_is_refused(typed):
    with pytest.raises(InputError, match="region"):
        parse_region(typed)


@pytest.mark.parametrize("column", ["pair", "well"])
def test_arenas_in_one_picture_get_a_region_each(column):
    plate = pd.concat(table(PAIR + corner, **{column: n}) for n, corner in enumerate(CORNERS))
    for region in (None, ARENA):
        expected = measured(PAIR, region=region).repeat(6, axis=0)
        np.testing.assert_allclose(measured(plate, region=region), expected)


def test_a_pair_in_one_corner_of_its_well_does_not_look_well_travelled():
    plate = pd.concat([table(PAIR, well="A1"), table(PAIR / 10 + [200, 0], well="A2")])
    roaming, resting = measured(plate, region=None)
    assert resting[2] == pytest.approx(roaming[2] / 10)
    assert resting[0] <= 0.04


def test_pairs_that_rest_at_different_spots_of_a_room_share_it():
    room = pd.concat(table(PAIR / 20 + corner, pair=n) for n, corner in enumerate(CORNERS))
    assert all(sample.region is None for sample in read_scene(room).samples)


def test_a_round_dish_is_found_wherever_it_lay():
    scene = read_scene([dish() + np.array([300, 200]), dish() * 2 + np.array([310, 190])])
    first, second = (scene.placed(n).region for n in (0, 1))
    assert first.shape == second.shape == "circle"
    assert first.bounds == pytest.approx((250, 150, 350, 250), abs=0.1)
    assert second.length == pytest.approx(200, abs=0.2)
    assert measured(dish(), region=None)[0, 0] == 1
    assert measured(dish(), region=None, as_recorded=True)[0, 0] < 0.9


def test_a_square_is_no_dish_unless_one_is_asked_for():
    assert read_scene(PAIR).region.shape == "rectangle"
    region = read_scene(PAIR, region="circle").region
    assert region.shape == "circle"
    assert region.contains(PAIR.reshape(-1, 2)).all()


def test_a_travelling_group_is_measured_about_its_centre():
    formation = np.array([(-3, 0), (3, 0), (0, 1), (0, -1)])
    flight = formation + np.arange(50)[:, None, None] * np.array([10, 2])
    scene = read_scene(flight, members="any", comoving=True)
    assert (scene.region.bounds, scene.region.comoving) == ((-3, -3, 3, 3), True)
    spreading = (6 + 2 + 4 * np.sqrt(10)) / 6
    found = measured(flight, members="any", comoving=True, region="-5,-5,5,5")
    assert found[0] == pytest.approx([0.04, 0, spreading / 10])


def test_a_box_or_three_coordinates_mean_three_dimensions():
    stacked = np.array([[(1, 1, 1), (1, 1, 6)], [(1, 1, 2), (1, 1, 7)]])
    assert measured(table(stacked), region="0,0,0,10,10,10")[0] == pytest.approx([0.004, 0, 0.5])
    assert read_scene(stacked).region.shape == "box"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"periodic": True}, "needs the sides"),
        ({"periodic": True, "region": "circle:0,0,9"}, "not a circle"),
        ({"periodic": True, "comoving": True}, "no centre of mass"),
        ({"comoving": True, "region": "circle"}, "neither with `comoving`"),
        ({"region": "0,0,0,1,1,1"}, "has no z"),
        ({"axes": "xx"}, "`axes` is"),
        ({"members": 1}, "`members` is"),
        ({"members": "any", "together": 5}, "makes pairs"),
        ({"min_confidence": 0.5}, "no confidence"),
        ({"body_parts": "nose"}, "no body part"),
    ],
)
def test_an_argument_that_could_have_no_effect_is_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        read_scene(table(PAIR), **options)
