"""Folders that release 0.1.0 wrote, made here by its own code, open whole, grow and resume."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from study_tools import TRAJORG, client_of, ids, run_to_the_end, started, wait_for
from trajorg_analysis import analyse, read_study
from trajorg_rllib import load_policy

pytestmark = pytest.mark.long
RELEASE = "465a872"
INDICES = ["coverage", "overlap", "spreading"]
STUDIES = {
    "capture": ["ppo.episodes=2000", "test.episodes=20", "sweep.arena.mode=[mixed, competitive]"],
    "flock": ["dqn.simulations=200", "test.simulations=2", "arena.agents=12"],
    "morse": ["seeds=1", "sweep.particles.duration=[0.5, 1, 2]"],
}
# The actions of each run's policy for some made-up observations.
ACT = """
import sys, numpy as np
from trajorg_analysis import read_study
from trajorg_rllib import CaptureEnv, FlockEnv, load_policy
folder, target = sys.argv[1:]
actions = {}
for run in read_study(folder).runs:
    env = CaptureEnv() if run.kind == "pair" else FlockEnv({"agents": 12})
    seen, _ = env.reset(seed=0)
    shape = len(seen), 5, len(next(iter(seen.values())))
    observations = np.random.default_rng(0).random(shape, np.float32)
    actions[run.name] = load_policy(folder, run.name)(observations)
    actions["observations"] = observations
np.savez(target, **actions)
"""


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """The options with which Python runs that release, on the packages that are installed."""
    home = tmp_path_factory.mktemp("release")
    git = ["git", "-C", Path(__file__).parents[2], "archive", RELEASE]
    archive = subprocess.run(git, capture_output=True)
    if archive.returncode:
        pytest.skip(f"needs a clone that has commit {RELEASE}")
    subprocess.run(["tar", "-x", "-C", home], input=archive.stdout, check=True)
    (home / "configs").rename(home / "trajorg_presets")
    return {"cwd": home, "env": os.environ | {"PYTHONPATH": f"{home}:{home / 'analysis'}"}}


@pytest.fixture(scope="module")
def old_study(release, tmp_path_factory):
    made = {}

    def copy_of(system, target):
        if system not in made:
            made[system] = tmp_path_factory.mktemp(system) / "study"
            command = [*TRAJORG, "run", system, *STUDIES[system], "--out", made[system]]
            subprocess.run(command, check=True, **release)
            assert '"format": 1' in (made[system] / "study.json").read_text()
        return shutil.copytree(made[system], target)

    return copy_of


def assert_same_indices(old_table, new_table, names=INDICES):
    old_rows, new_rows = (table.set_index(table.columns[0]) for table in (old_table, new_table))
    pd.testing.assert_frame_equal(new_rows.loc[old_rows.index, names], old_rows[names], atol=1e-9)


@pytest.mark.parametrize("system", STUDIES)
def test_a_finished_study_opens_and_grows(system, old_study, tmp_path):
    folder = old_study(system, tmp_path / "moved")
    before, old_table = ids(folder), pd.read_csv(folder / "runs.csv")
    assert len(before) == len(old_table) > 0
    measures = ["order", "reward"] if system == "flock" else INDICES
    measures = [name for name in measures if name in old_table]
    assert measures
    assert_same_indices(old_table, analyse(folder, tmp_path / "again").runs, measures)

    run_to_the_end(system, *STUDIES[system], "seeds=2", "--out", folder)
    assert ids(folder).items() > before.items()
    assert_same_indices(old_table, pd.read_csv(folder / "runs.csv"), measures)
    study = read_study(folder)
    assert len(study.versions) == 2 and "Several versions" in study.notes[0]
    assert "scene" not in pd.read_csv(folder / "runs.csv")  # old and new runs are one scene


@pytest.mark.parametrize("system", ["capture", "flock"])
def test_its_policies_act_as_they_did(system, release, old_study, tmp_path):
    folder = old_study(system, tmp_path / "study")
    subprocess.run([sys.executable, "-c", ACT, folder, tmp_path / "old"], check=True, **release)
    expected = np.load(tmp_path / "old.npz")
    for name in ids(folder):
        actions = load_policy(folder, name)(expected["observations"])
        np.testing.assert_allclose(actions, expected[name], atol=1e-6)


@pytest.mark.parametrize("system", ["capture", "flock"])
def test_a_study_that_was_killed_goes_on_from_its_checkpoint(system, release, old_study, tmp_path):
    folder = tmp_path / "killed"
    arguments = [system, *STUDIES[system], "checkpoint_seconds=0", "--cpus=1", "--out", folder]
    with started(*TRAJORG, "run", *arguments, **release):
        wait_for(lambda: (folder / "mlflow.db").exists() and read_study(folder).runs)
        wait_for(lambda: list(folder.glob("checkpoints/*.even")))
    (interrupted,) = read_study(folder).runs
    assert not interrupted.finished

    run_to_the_end(*arguments)
    left_alone = {run.name: run for run in read_study(old_study(system, tmp_path / "alone")).runs}
    runs = {run.name: run for run in read_study(folder).runs}
    assert runs.keys() == left_alone.keys() == ids(folder).keys()
    resumed = runs[interrupted.name]
    assert resumed.id == interrupted.id and resumed.version.startswith("0.1.0 then ")
    for table in ("trajectories", "curves"):
        found, expected = (run.table(table) for run in (resumed, left_alone[resumed.name]))
        pd.testing.assert_frame_equal(
            found[expected.columns], expected, check_exact=True, check_dtype=False
        )
    history = client_of(folder).get_metric_history(resumed.id, f"train/{expected.columns[1]}")
    assert sorted(point.step for point in history) == list(expected["step"])


def test_an_analysis_folder_is_still_a_source(release, old_study, tmp_path):
    rng = np.random.default_rng(0)
    steps = rng.normal(0, 0.02, (8, 2, 50, 2)).cumsum(axis=2) + 0.5
    pair, member, t = np.indices(steps.shape[:3]).reshape(3, -1)
    x, y = steps.reshape(-1, 2).T
    tracks = pd.DataFrame({"pair": pair, "id": 2 * pair + member, "t": t, "x": x, "y": y})
    tracks.to_csv(tmp_path / "tracks.csv", index=False)
    study = old_study("capture", tmp_path / "study")
    for number, source in enumerate([tmp_path / "tracks.csv", study]):
        old = tmp_path / f"old{number}"
        subprocess.run([*TRAJORG, "analyse", source, "--out", old], check=True, **release)
        old_table = pd.read_csv(old / "runs.csv")
        for out in (tmp_path / f"new{number}", old):  # elsewhere, and in place
            analyse(old, out)
            assert_same_indices(old_table, pd.read_csv(out / "runs.csv"))
