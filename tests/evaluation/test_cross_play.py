"""Cross-play in studies: what is played, what is stored, and what is said."""

import shutil

import numpy as np
import pyarrow.csv
import pytest

from evaluation.tools import CORRIDOR, findings, make_study, odd_runs_keep_right
from study_tools import client_of
from trajorg_analysis import analyse, measure, read_study
from trajorg_rllib import CaptureEnv, evaluate, load_policy, play, run_study
from trajorg_rllib.arenas.capture.arena import CaptureArena
from trajorg_rllib.arenas.capture.settings import ArenaSettings
from trajorg_rllib.streams import stream
from trajorg_rllib.study import cross_play

RESULTS = ["reward", "exit_rate", "targets", "coverage", "overlap", "spreading"]
MIXED = {"mode": "mixed", "episode_length": 25}


def read_csv(path):
    """To the last bit, which pandas does not promise."""
    return pyarrow.csv.read_csv(path).to_pandas()


@pytest.fixture(scope="module")
def pairings(capture_study):
    return read_csv(capture_study / "cross_play.csv").set_index(["first", "second"])


def test_runs_meet_within_their_point_of_the_sweep_under_the_names_of_runs_csv(
    capture_study, pairings
):
    modes, numbers = ["cooperative", "mixed"], range(3)
    expected = {
        (f"mode={mode},run={i}", f"mode={mode},run={j}")
        for mode in modes
        for i in numbers
        for j in numbers
    }
    assert len(pairings) == 18 and set(pairings.index) == expected
    columns = set(pairings.columns) - {"scene_seed", "point"}
    assert set(RESULTS) <= columns <= set(read_csv(capture_study / "runs.csv").columns)


def test_the_diagonal_is_each_runs_own_test_on_those_scenes(capture_study, pairings):
    runs = read_csv(capture_study / "runs.csv").set_index("run")
    first = "mode=mixed,run=0"
    assert pairings.loc[(first, first), RESULTS].tolist() == runs.loc[first, RESULTS].tolist()
    for name in (f"mode=mixed,run={index}" for index in range(3)):
        entry = pairings.loc[name, name]
        assert entry["scene_seed"] == runs.loc[first, "seed"]
        policy = load_policy(capture_study, name)
        own = measure(play(CaptureEnv(MIXED), policy, 6, int(entry["scene_seed"])))
        assert entry[RESULTS].tolist() == own.loc[0, RESULTS].tolist()


def test_an_entry_is_two_loaded_policies_stepped_by_hand(capture_study, pairings):
    names = "mode=mixed,run=2", "mode=mixed,run=1"
    ours, theirs = (load_policy(capture_study, name) for name in names)
    entry = pairings.loc[names]
    arena = CaptureArena(ArenaSettings(**MIXED), 6, stream(int(entry["scene_seed"]), "test"))
    running, returns, targets = np.ones(6, bool), np.zeros((2, 6)), np.zeros(6)
    arena.restart(running)
    while running.any():
        seen = arena.observations
        arena.step(np.stack([ours["agent_0"](seen[0]), theirs["agent_1"](seen[1])]))
        returns += arena.rewards * running
        targets[running] = arena.metrics()["targets"][running]
        running &= ~(arena.terminated | arena.truncated)
    assert [entry["reward_0"], entry["reward_1"]] == returns.mean(axis=1).tolist()
    assert entry["targets"] == targets.mean()
    assert entry["reward"] != pairings.loc[names[::-1], "reward"]


def test_an_analysis_elsewhere_has_it_without_the_policies(capture_study, tmp_path):
    copy = shutil.copytree(capture_study, tmp_path / "copy")
    for weights in copy.rglob("weights.npz"):
        weights.unlink()
    summary = analyse(copy, tmp_path / "other", {"cell_size": 0.2})
    written = (tmp_path / "other" / "cross_play.csv").read_bytes()
    assert written == (capture_study / "cross_play.csv").read_bytes()
    assert any("the indices are those of the study's own" in line for line in summary.lines)
    assert [each.conventions for each in summary.cross_play] == [None, None]  # three seeds


def test_two_conventions_show_as_two_blocks_and_a_dropped_run_takes_no_part(tmp_path):
    config = CORRIDOR | {"seeds": 11}
    folder = make_study(tmp_path / "study", config, odd_runs_keep_right)
    lines = run_study(config, folder).lines
    [point] = findings(folder).cross_play
    assert len(read_csv(folder / "cross_play.csv")) == 121 and "run=9" not in point.runs

    hands = np.array([int(name.removeprefix("run=")) % 2 for name in point.runs])
    assert np.count_nonzero(np.diff(hands)) == 1
    assert (point.matrix().to_numpy() == 4 * (hands[:, None] == hands)).all()
    # Six keep left and four right, so 48 of the 90 pairs of strangers collide.
    loss = point.losses.set_index("measure").loc["reward"]
    assert loss["loss"] == pytest.approx(4 * 48 / 90) and 0 < loss["low"] < loss["loss"]
    assert point.p_value == pytest.approx(1 / 210, abs=0.003) and point.conventions
    assert point.sentence.startswith(
        "Cross-play of 10 of the 11 runs shows conventions: agents earn 4 with their own partners"
        " and 1.87 with strangers (a loss of 2.1,"
    )
    assert any(point.sentence in line for line in lines)
    assert "shows conventions" in (folder / "report.html").read_text()


def test_many_seeds_are_sampled_and_nothing_is_played_twice(tmp_path, monkeypatch, no_report):
    monkeypatch.setattr(cross_play, "MAX_PLAYED", 4)
    config = CORRIDOR | {"seeds": 6}
    folder = make_study(tmp_path / "study", config, odd_runs_keep_right)
    run_study(config, folder)
    [point] = findings(folder).cross_play
    assert len(point.table) == 16 and "of 4 of the 6 runs" in point.sentence

    monkeypatch.setattr(cross_play, "play_pairings", None)
    assert run_study(config, folder).lines == []  # it would say that cross-play has failed
    client_of(folder).delete_run(read_study(folder).runs[1].id)
    assert sorted(findings(folder).cross_play[0].runs) == ["run=0", "run=2", "run=3"]


def test_shards_have_none_until_they_are_evaluated_together(tmp_path, no_report):
    config, shards = CORRIDOR | {"seeds": 4}, {part: tmp_path / part for part in "12"}
    for part, folder in shards.items():
        make_study(folder, config, odd_runs_keep_right, f"{part}/2")
        run_study(config, folder, shard=f"{part}/2")
    assert findings(*shards.values()).cross_play == []
    evaluate(shards.values(), tmp_path / "all")
    [point] = findings(tmp_path / "all").cross_play
    assert sorted(point.runs) == [f"run={index}" for index in range(4)]


def test_a_trio_has_none_and_an_arena_that_strangers_break_is_named(tmp_path, no_report):
    trio, fragile = ({"seeds": 2, "arena": each} for each in ({"walkers": 3}, {"fragile": True}))
    make_study(tmp_path / "trio", CORRIDOR | trio, odd_runs_keep_right)
    assert run_study(CORRIDOR | trio, tmp_path / "trio").lines == []
    assert findings(tmp_path / "trio").cross_play == []
    make_study(tmp_path / "fragile", CORRIDOR | fragile, odd_runs_keep_right)
    [line] = evaluate(tmp_path / "fragile", tmp_path / "out").lines
    assert "no cross-play" in line and "they collided" in line and "corridor.py" in line


def test_an_arenas_metric_is_kept_beside_the_index_of_its_name(tmp_path, no_report):
    config = CORRIDOR | {"seeds": 2, "analysis": {"indices": ["spreading", "speed"]}}
    folder = make_study(tmp_path / "study", config, odd_runs_keep_right)
    run_study(config, folder)
    analysis = findings(folder)
    for table in (analysis.table, analysis.cross_play[0].table):
        assert (table["speed (given)"] == 7).all() and np.allclose(table["speed"], 0.05)
