"""The `plot_*` functions, by what ends up on the axes."""

import inspect

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

import trajorg_analysis as ta
from report import made_up
from trajorg_analysis import InputError, Region, sample_from_arrays
from trajorg_analysis.plots import overlap, style
from trajorg_analysis.plots.paths import Landmarks, member_lines
from trajorg_analysis.report.sketches import sketch

TABLE = pd.DataFrame(
    {
        "dose": [0.01, 0.01, 0.1, 0.1, 10, 10],
        "light": list("ababab"),
        "overlap": [0.1, 0.3, 0.4, 0.6, 0.8, 0.9],
        "spreading": [0.5, 0.4, 0.3, 0.3, 0.1, 0.2],
        "strategy": ["Race", "Race", "Race", None, "Following", "Following"],
    }
)


@pytest.fixture
def ax():
    return Figure().add_subplot()


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_every_plot_gives_back_its_axes_and_writes_nothing(capture, flock, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runs = [ta.sample_from_run(run) for run in capture.runs[:2]]
    clustering = ta.find_clusters(TABLE, {"subsets": 3})
    arguments = {
        "tracks": [runs[0]],
        "overlap_map": [runs],
        "scene": [made_up.shoals(2)],
        "indices": [TABLE, clustering],
        "comparison": [TABLE, "light", "overlap"],
        "sweep": [TABLE, "dose", "overlap"],
        "shares": [TABLE.assign(cluster=[1, 1, 1, 2, 2, 2]), "light"],
        "phase_map": [TABLE, "dose", "light", "overlap"],
        **{name: [clustering] for name in ("cut_scores", "stability")},
        **{name: [runs] for name in ("rewards", "emergence", "settling")},
        **{name: [flock.runs[0]] for name in ("flock", "view")},
        **{name: [flock] for name in ("time_course", "learning")},
    }
    for name, own in arguments.items():
        plot, ax = getattr(ta, f"plot_{name}"), Figure().add_subplot()
        assert plot(*own, ax=ax) is ax and ax.has_data(), name
        assert ">>>" in plot.__doc__
        assert all(parameter in plot.__doc__ for parameter in inspect.signature(plot).parameters)
    assert list(tmp_path.iterdir()) == []


def test_without_axes_a_volume_gets_three_dimensions():
    from matplotlib import pyplot

    ax = ta.plot_tracks(made_up.shoals(1).placed(0))
    assert ax.name == "3d" and ax.get_zlim()[1] > 9
    pyplot.close(ax.figure)


def test_a_run_is_drawn_with_its_targets_and_exit(capture, ax):
    ta.plot_tracks(capture.runs[0], ax, episodes=[1, 3])
    first, _, targets = ax.lines
    assert np.isnan(first.get_xdata()).sum() == 1 and len(first.get_xdata()) == 61
    expected = capture.runs[0].table("targets").query("episode in (1, 3)")
    assert targets.get_ydata().tolist() == expected["y"].tolist()
    assert ax.patches[-1].center == (0.5, 0.95)


@given(st.integers(0, 1000), st.integers(20, 2000))
def test_no_line_crosses_a_periodic_wrap_however_it_is_thinned(seed, points):
    walks = np.random.default_rng(seed).normal(0.05, 0.1, (2, 300, 2)).cumsum(axis=1)
    region = Region.rectangle(-2, 1, 3, 4, periodic=True)
    lines = member_lines(sample_from_arrays("pair", *walks), region, [0], points)
    for walk, line in zip(walks, lines, strict=True):
        images = np.floor((walk - region.low) / (5, 3))
        breaks = np.isnan(line[:, 0])
        assert breaks.sum() == np.diff(images, axis=0).any(axis=1).sum()
        assert (line[~breaks] >= region.low).all() and (line[~breaks] <= region.high).all()


def test_a_comoving_group_is_drawn_about_its_centre(ax):
    flight = np.arange(50.0)[:, None] * [10, 3]
    region = Region.rectangle(-5, -5, 5, 5, comoving=True)
    ta.plot_tracks(sample_from_arrays("pair", flight - 1, flight + 1), ax, region=region)
    assert ax.lines[0].get_xydata() == pytest.approx(np.full((50, 2), -1))


def test_a_sketch_has_the_same_tracks_with_y_upwards():
    pair = sample_from_arrays(
        "pair", [(0, 0), (2, 1)], [(1, 1)], region=Region.rectangle(0, 0, 2, 1)
    )
    picture = sketch(pair, Landmarks(), 100)
    assert 'd="M0 150l300-150"' in picture and 'd="M150 0l0 0"' in picture


def test_an_overlap_map_mixes_the_members_colours_in_any_number_of_pieces(ax, monkeypatch):
    monkeypatch.setattr(overlap, "PIECE", 2)
    pair = sample_from_arrays("pair", [(0.2, 0.2), (0.2, 0.2), (0.7, 0.2)], [(0.7, 0.2)])
    ta.plot_overlap_map(pair, ax, region=Region.rectangle(0, 0, 1, 1), cells=2)
    blue, orange = map(to_rgb, style.MEMBER_COLOURS)
    image = np.asarray(ax.images[0].get_array())
    assert image[0, :, :3] == pytest.approx(np.array([blue, np.mean([blue, orange], axis=0)]))
    assert image[..., 3].tolist() == [[1, 1], [0, 0]]


def test_outliers_are_marked_and_dropped_rows_are_not_drawn(ax):
    ta.plot_indices(TABLE, [1, 1, 2, 2, 0, -1], ax)
    assert legend_of(ax) == ["cluster 1", "cluster 2", "outlier"]
    assert [line.get_xdata().tolist() for line in ax.lines] == [[0.1, 0.3], [0.4, 0.6], [0.8]]


def test_a_sweep_has_a_true_axis_and_students_intervals(ax):
    ta.plot_sweep(TABLE, "dose", "overlap", ax)
    means, _, (bars,) = ax.containers[0]
    assert ax.get_xscale() == "log"
    assert means.get_xydata() == pytest.approx(np.array([[0.01, 0.2], [0.1, 0.5], [10, 0.85]]))
    assert bars.get_segments()[0][:, 1] == pytest.approx([0.2 - 1.27062, 0.2 + 1.27062], abs=1e-4)


def test_a_phase_map_does_not_call_a_tie(ax):
    ta.plot_phase_map(TABLE.assign(light="a"), "dose", "light", ax=ax)
    assert legend_of(ax) == ["Following", "Race", "a tie"]
    assert [text.get_text() for text in ax.texts] == ["2/2", "1/2", "2/2"]


def test_colours_have_one_meaning_and_show_on_white_and_on_black():
    colours = [*style.MEMBER_COLOURS, *style.CLUSTER_COLOURS, *style.LEVEL_COLOURS]
    assert len(set(colours)) == len(colours)
    luminance = np.array([to_rgb(colour) for colour in colours]) ** 2.2 @ [0.2126, 0.7152, 0.0722]
    assert (1.05 / (luminance + 0.05)).min() > 2.5 and ((luminance + 0.05) / 0.06).min() > 2.5


@pytest.mark.parametrize(
    ("draw", "cause"),
    [
        (lambda ax: ta.plot_sweep(TABLE, "light", "overlap", ax), "`key`: light does not hold"),
        (lambda ax: ta.plot_sweep(TABLE, "doze", "overlap", ax), "`key`.*dose"),
        (lambda ax: ta.plot_comparison(TABLE, "light", "strategy", ax), "`measure`: strategy"),
        (lambda ax: ta.plot_indices(TABLE, [1, 2], ax), "2 labels for the table's 6 rows"),
        (lambda ax: ta.plot_indices(TABLE, ax=ax, columns=["overlap"]), "two or three"),
        (lambda ax: ta.plot_tracks(made_up.walkers(["apart"]), ax), "plot_scene"),
        (lambda ax: ta.plot_tracks(made_up.shoals(1).placed(0), ax, episodes=[4]), "`episodes`"),
        (lambda ax: ta.plot_rewards(made_up.shoals(1).samples, ax), "training rewards"),
    ],
)
def test_an_error_names_the_argument(ax, draw, cause):
    with pytest.raises(InputError, match=cause):
        draw(ax)
