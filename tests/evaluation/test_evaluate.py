"""`trajorg evaluate`: its tests, its folder, and how its runs are counted."""

import shutil
import subprocess
import sys

import pandas as pd
import pytest

from evaluation.tools import CORRIDOR, findings, make_study, odd_runs_keep_right, trained
from study_tools import ids
from trajorg_analysis import InputError, compare, find_clusters, measure, read_study
from trajorg_analysis.studies.record_format import FORMAT_TAG
from trajorg_rllib import CaptureEnv, evaluate, load_policy, play, run_study
from trajorg_rllib.evaluation import steps

FLOCK = {
    "system": "flock",
    "arena": {"agents": 6, "episode_length": 8, "sensors": 8},
    "dqn": {"simulations": 2, "hidden": [8]},
    "test": {"simulations": 2},
}
TEN_WALKERS = CORRIDOR | {"seeds": 10}
LIGHT_COMMAND = """
import atexit, sys
from trajorg_rllib.cli import main
atexit.register(lambda: print("imported:", *sorted({"ray", "torch"} & sys.modules.keys())))
main()
"""


@pytest.fixture(scope="module")
def corridor(tmp_path_factory):
    return make_study(tmp_path_factory.mktemp("own") / "corridor", TEN_WALKERS, odd_runs_keep_right)


@pytest.fixture(scope="module")
def flock(tmp_path_factory):
    return make_study(tmp_path_factory.mktemp("own") / "flock", FLOCK, trained)


@pytest.fixture(scope="module")
def prizes(corridor, tmp_path_factory):
    """The command itself, on a user's own arena."""
    out = tmp_path_factory.mktemp("evaluated") / "prizes"
    words = ["evaluate", corridor, "sweep.arena.prize=[0.5, 2, 3]", "--out", out]
    command = [sys.executable, "-c", LIGHT_COMMAND, *words]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return out, result.stdout


def assert_repeats(study, evaluation):
    stored, again = (read_study(folder).runs for folder in (study, evaluation))
    assert [run.name for run in again] == [run.name for run in stored]
    for before, after in zip(stored, again, strict=True):
        # Format 1 gives a lone agent of a flock an order, and has narrower types for its tracks.
        is_old = before.tags[FORMAT_TAG] == "1"
        apart = ["env_steps", "train_seconds", "order"] if is_old else ["env_steps"]
        for name in before.metrics.keys() - apart:
            assert after.metrics[name] == before.metrics[name]
        for table in ("trajectories", "targets" if before.kind == "pair" else "time_course"):
            expected, found = (run.table(table) for run in (before, after))
            if is_old:
                expected = expected.drop(columns="order", errors="ignore")
                found = found[expected.columns].astype(expected.dtypes)
            pd.testing.assert_frame_equal(found, expected, check_exact=True)


def test_no_change_repeats_the_stored_test_to_the_last_bit(
    capture_study, flock, tmp_path, no_report
):
    for study in (capture_study, flock):
        files = {path: path.stat().st_mtime_ns for path in study.rglob("*") if path.is_file()}
        evaluate(study, tmp_path / study.name)
        assert_repeats(study, tmp_path / study.name)
        assert files == {path: path.stat().st_mtime_ns for path in files}
    assert len(measure([capture_study, tmp_path / "capture"])) == 6  # the same runs count once


def test_a_changed_test_is_the_policy_played_in_the_changed_arena(
    capture_study, tmp_path, no_report
):
    changes = ["ARENA.Layout=dual", "sweep.arena.mode=[competitive]", "test.episodes=9"]
    evaluate(capture_study, tmp_path / "out", changes)
    analysis = findings(tmp_path / "out")
    row = analysis.table.set_index("run").loc["mode=competitive,trained.arena.mode=mixed,run=1"]
    env = CaptureEnv({"layout": "dual", "mode": "competitive", "episode_length": 25})
    policy = load_policy(capture_study, "mode=mixed,run=1")
    by_hand = measure(play(env, policy, 9, int(row["seed"])))
    results = ["reward", "targets", "coverage", "overlap", "episodes"]
    assert row[results].tolist() == by_hand.loc[0, results].tolist()
    assert (row["trained_run"], row["trained.arena.mode"]) == ("mode=mixed,run=1", "mixed")

    assert analysis.changes.measures[3:] == ["targets", "exit_rate", "capture_asymmetry", "reward"]

    # The trained values are measured by the analysis's own settings.
    stored = measure(capture_study, cell_size=0.25).set_index("run")["coverage"]
    beside = findings(tmp_path / "out", cell_size=0.25).changes.trained["coverage"]
    assert beside.to_dict() == stored.to_dict()


def test_the_command_needs_no_ray_or_torch_and_reports_each_change(prizes):
    out, printed = prizes
    assert printed.splitlines()[-1] == "imported:"
    table = pd.read_csv(out / "changes.csv").set_index(["measure", "change"])
    assert table.loc["reward", "trained"].tolist() == [4, 4, 4]
    assert table.loc["reward", "tested"].tolist() == [2, 8, 12]
    assert (table.loc["overlap", "difference"] == 0).all()
    assert "reward went from 4 to 8" in printed
    assert "reward went from 4 to 8" in (out / "report.html").read_text()
    assert len(pd.read_csv(out / "cross_play.csv")) == 3 * 100


def test_a_run_under_three_changes_counts_as_one_run(corridor, prizes):
    out, _ = prizes
    analysis = findings(corridor, out)
    names = ["as trained", *(f"arena.prize={prize}" for prize in (0.5, 2.0, 3.0))]
    assert {each.name: len(each.table) for each in analysis.findings} == dict.fromkeys(names, 9)
    assert set(analysis.table.dropna(subset="dropped")["trained_run"]) == {"run=9"}  # no plateau

    table = measure(out)
    [trend] = compare(table, "arena.prize", ["reward"]).to_dict("records")
    assert (trend["n_first"], trend["p_raw"], trend["effect"]) == (9, 2 / 2**9, 1)
    hands = table.assign(hand=table["trained_run"].str[-1].astype(int) % 2)
    assert compare(hands, "hand", ["reward"]).loc[0, ["n_first", "n_second"]].tolist() == [5, 4]
    with pytest.raises(InputError, match="one `change` at a time"):
        find_clusters(table)


def test_a_run_that_stops_exiting_under_a_change_is_kept(capture_study, tmp_path, no_report):
    evaluate(capture_study, tmp_path / "out", ["arena.episode_length=2"])
    least = measure(capture_study)["exit_rate"].max()
    assert least > 0
    before, after = (
        measure(each, min_exit_rate=least) for each in (capture_study, tmp_path / "out")
    )
    assert (after["exit_rate"] == 0).all() and after["dropped"].isna().any()
    assert after["dropped"].isna().tolist() == before["dropped"].isna().tolist()


def test_a_tested_change_is_not_taken_for_a_namesake_trained_with_it(tmp_path, no_report):
    config = CORRIDOR | {"seeds": 1}
    plain = make_study(tmp_path / "plain", config, odd_runs_keep_right)
    rich = make_study(tmp_path / "rich", config | {"arena": {"prize": 2}}, odd_runs_keep_right)
    evaluate(plain, tmp_path / "out", ["arena.prize=2"])
    assert measure([rich, tmp_path / "out"])["trained_run"].nunique() == 2
    evaluate([plain, rich], tmp_path / "both", ["arena.prize=3"])
    assert list(ids(tmp_path / "both")) == ["study=plain,run=0", "study=rich,run=0"]


def test_an_evaluation_resumes_grows_and_outlives_its_study(tmp_path, monkeypatch, no_report):
    study = make_study(tmp_path / "study", CORRIDOR | {"seeds": 3}, odd_runs_keep_right)
    out, play_one = tmp_path / "out", steps._play

    def interrupted(retest, system):
        if retest.run.index == 2:
            raise KeyboardInterrupt
        return play_one(retest, system)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(steps, "_play", interrupted)
        evaluate(study, out, ["sweep.arena.prize=[2]"])
    earlier = ids(out)
    read_study(out).runs[0].artifact("trajectories.parquet").unlink()
    evaluate(study, out, ["sweep.arena.prize=[2, 3]"])
    assert len(earlier) == 2 and len(ids(out)) == 6
    assert [name for name in earlier if ids(out)[name] == earlier[name]] == ["prize=2.0,run=1"]

    with pytest.raises(InputError, match=r"but this one has test\.episodes=3"):
        evaluate(study, out, ["sweep.arena.prize=[2]", "test.episodes=3"])
    with pytest.raises(InputError, match="holds an evaluation"):
        run_study(CORRIDOR, out)
    with pytest.raises(InputError, match="holds a study"):
        evaluate(study, study)
    with pytest.raises(InputError, match="is an evaluation"):
        evaluate(out, tmp_path / "again")
    shutil.rmtree(study)
    assert findings(out).changes.trained["reward"].tolist() == [4, 4, 4]


def test_a_flock_is_tested_larger_beside_its_trained_size(flock, tmp_path, no_report):
    evaluate(flock, tmp_path / "out", ["sweep.test.agents=[9, 12]"])
    analysis = findings(tmp_path / "out")
    assert analysis.table["members"].tolist() == [9, 12]
    assert analysis.changes.trained["test.agents"].tolist() == [6]
    assert "(1 run, too few for a test)" in analysis.changes.lines[0]


@pytest.mark.parametrize(
    ("study", "changes", "message"),
    [
        ("capture_study", ["arena.observed_targets=5"], "need arena.observed_targets=3"),
        ("flock", ["sweep.arena.sensors=[8, 20]"], "arena.sensors=20: .* need arena.sensors=8"),
        ("flock", ["arena.sensors=4", "arena.memory=4"], "need arena.sensors=8 arena.memory=2"),
        ("flock", ["arena.reward=entropy"], "arena.reward would change nothing"),
        ("flock", ["arena.agents=9", "test.agents=7"], "test.agents overrules it"),
        ("corridor", ["arena.eyes=3"], "cannot take arena.eyes=3: north sees 3 numbers"),
        ("corridor", ["PPO.lr=0.1"], "ppo.lr is a setting of the training"),
        ("corridor", ["sweep.ppo.epochs=[1, 2]"], "ppo.epochs is a setting of the training"),
        ("corridor", ["seeds=3"], "seeds cannot be changed"),
        ("corridor", ["arena.price=3"], "arena.prize"),
        ("corridor", ["arena.prize=[1, 2]"], "sweep.arena.prize="),
    ],
)
def test_a_change_that_cannot_be_tested_is_refused_by_name(
    study, changes, message, request, tmp_path
):
    with pytest.raises(InputError, match=message):
        evaluate(request.getfixturevalue(study), tmp_path / "out", changes)
    assert not (tmp_path / "out").exists()


def test_a_study_without_policies_is_refused(tmp_path):
    config = {"system": "morse", "seeds": 1, "particles": {"episodes": 1, "duration": 0.1}}
    study = make_study(tmp_path / "morse", config, lambda job, _: job.finish())
    with pytest.raises(InputError, match="no finished run with a trained policy"):
        evaluate(study, tmp_path / "out")
