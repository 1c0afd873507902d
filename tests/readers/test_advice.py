"""A table with two readings is refused, and each option that the refusal names then works."""

import io
import re
import shlex

import numpy as np
import pandas as pd
import pyproj
import pytest
from typer.testing import CliRunner

from readers.walks import measured, table, walk
from trajorg_analysis import InputError, read_scene
from trajorg_analysis.commands.options import with_flags
from trajorg_rllib.cli import app

RNG = np.random.default_rng(0)
PAIR = np.stack([walk(RNG, 200), walk(RNG, 200)], axis=1)
ROWS = table(PAIR)
TRUE = measured(PAIR, region=None)[0]
WIDE = pd.DataFrame(PAIR.reshape(-1, 4), columns=["x1", "y1", "x2", "y2"])


def in_degrees(rows, lon_0=10):
    lon, lat = pyproj.Proj(proj="aeqd", lon_0=lon_0, lat_0=60)(rows.x, rows.y, inverse=True)
    return rows.assign(x=lon, y=lat)


# Each table, and the advice that gives the true indices.
TWO_READINGS = {
    "rank beside track": (
        ROWS.assign(track=ROWS.id, id=ROWS.groupby("t").x.rank()),
        "--columns id=track",
    ),
    "y is the height": (ROWS.assign(z=ROWS.y, y=RNG.random(400)), "--axes xz"),
    "degrees": (in_degrees(ROWS), "--columns lon=x,lat=y"),
    "unknown counter": (WIDE.assign(image=range(0, 6000, 30)), "--columns t=image"),
    "time since a track's start": (
        ROWS.rename(columns={"t": "frame"})
        .assign(time=ROWS.t - 40 * (ROWS.id == "b"))
        .query("time >= 0"),
        None,
    ),
}


def indices(path, *options):
    result = CliRunner().invoke(app, ["indices", str(path), *options], catch_exceptions=False)
    return pd.read_csv(io.StringIO(result.stdout))[["coverage", "overlap", "spreading"]]


@pytest.mark.parametrize("kind", TWO_READINGS)
def test_every_option_that_a_refusal_names_works(kind, save):
    rows, right = TWO_READINGS[kind]
    path = save(rows.to_csv(index=False))
    with pytest.raises(InputError) as refusal:
        indices(path)
    advice = re.findall(r"--[a-z-]+ [\w=,]*[\w=]", str(refusal.value))
    found = {each: indices(path, *shlex.split(each)).iloc[0] for each in advice}
    assert len(found) >= 2
    if right:
        assert found[right].tolist() == pytest.approx(TRUE, abs=0.011)


def test_wraps_are_asked_about():
    x = np.arange(60) * 0.4
    positions = np.stack([np.c_[x, x * 0 + 5], np.c_[x + 0.6, x * 0 + 5]], axis=1) % 10
    with pytest.raises(InputError, match=r"`periodic=True`.*`as_recorded=True`"):
        read_scene(positions, region="0,0,10,10")
    assert measured(positions, region="0,0,10,10", periodic=True)[0, 1:] == pytest.approx([1, 0.06])
    assert measured(positions, region="0,0,10,10", as_recorded=True)[0, 2] > 0.08


def test_a_group_column_is_asked_about():
    four = table(np.concatenate([PAIR, PAIR + 1], axis=1), group=[1, 1, 2, 2] * 200)
    with pytest.raises(InputError, match=r'`columns="pair=group"`.*`columns="pair="`'):
        read_scene(four, members="any")
    for columns, sizes in [("pair=group", [2, 2]), ("pair=", [4])]:
        samples = read_scene(four, members="any", columns=columns).samples
        assert [len(sample.members) for sample in samples] == sizes


def test_a_height_that_each_keeps_needs_no_question():
    assert measured(ROWS.assign(z=[1.7, 1.8] * 200), region=None)[0] == pytest.approx(TRUE)


@pytest.mark.parametrize("lon_0", [10, 179.9995])
def test_longitude_and_latitude_are_projected(lon_0):
    rows = in_degrees(ROWS, lon_0).rename(columns={"x": "Longitude", "y": "Latitude"})
    scene = read_scene(rows)
    assert scene.length_unit == "m"
    assert scene.region.length == pytest.approx(read_scene(ROWS).region.length, rel=1e-3)


def test_a_region_for_degrees_is_in_degrees():
    rows = in_degrees(ROWS).rename(columns={"x": "lon", "y": "lat"})
    corners = in_degrees(pd.DataFrame({"x": [0, 100], "y": [0, 100]})).to_numpy().ravel()
    assert measured(rows, region=corners) == pytest.approx(measured(ROWS), abs=0.011)


def test_only_arguments_become_flags():
    message = 'Give `one_recording=True`, `columns="t=Zeit (s)"` or `groups`, not `mine`.'
    flags = "Give --one-recording, --columns 't=Zeit (s)' or --groups, not `mine`."
    assert with_flags(message) == flags
