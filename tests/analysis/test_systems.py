"""What the analysis knows of the capture arena and the flock, and runs that lack tracks."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.made_up import scene
from trajorg_analysis import measure, sample_from_arrays
from trajorg_analysis.data.tables import table_from_sample
from trajorg_analysis.findings.examine import examine
from trajorg_analysis.sources.opening import open_sources
from trajorg_analysis.studies.record_format import REGION_TAG, SWEPT_TAG
from trajorg_analysis.studies.stored import StoredRun, Study
from trajorg_analysis.systems.flock import MEASURES
from trajorg_analysis.systems.flock_variants import variants_table

FLOCK = {"system": "flock", "arena.agents": 4, "arena.episode_length": 2, "arena.box": "drawn"}
FLOCK |= {"arena.speed": 10, "arena.speed_change": 2, "arena.turn": 0.2, "arena.sensors": 40}
FLOCK |= {"test.link": 25, "test.policy": "learned"}


def stored(folder, params, tables, metrics=(), tags=()):
    folder.mkdir()
    for name, table in tables.items():
        table.to_parquet(folder / f"{name}.parquet")

    def locate(name):
        return folder / name if (folder / name).exists() else None

    params = {key: str(value) for key, value in params.items()}
    return StoredRun(
        folder.name, folder.name, "FINISHED", params, dict(metrics), dict(tags), locate
    )


def tracks(*members):
    return table_from_sample(sample_from_arrays("", *members))


def via(x):
    """From the start to the exit, with a turn at x."""
    return np.vstack([np.linspace((0.5, 0.05), (x, 0.5), 20), np.linspace((x, 0.5), (0.5, 1), 20)])


@pytest.mark.parametrize(
    ("turns", "captures", "exit_rate", "name"),
    [
        ((0.48, 0.52), (0, 0), 1, "Race"),
        ((0.48, 0.52), (0, 0), 0.2, None),
        ((0.25, 0.27), (3, 2), 1, "Following"),
        ((0.1, 0.9), (4, 5), 1, "Territorial Division"),
        ((0.1, 0.9), (33, 1), 1, "Task Division"),
        ((0.1, 0.9), (0, 0), 1, None),
    ],
)
def test_a_run_is_named_from_its_own_behaviour(tmp_path, turns, captures, exit_rate, name):
    tables = {"trajectories": tracks(*map(via, turns))}
    tables["targets"] = pd.DataFrame({"captor": np.repeat([0, 1, -1], [*captures, 1])})
    metrics = {"exit_rate": exit_rate, "targets": sum(captures)}
    params = {"system": "capture", "arena.exit": [0.5, 1.0]}
    run = stored(tmp_path / "run", params, tables, metrics, {REGION_TAG: "[0, 0, 1, 1]"})
    for settings in ({}, {"overlap_radius": 0.5}):
        assert measure(Study("study", [run]), **settings)["strategy"].tolist() == [name]


def flock_run(folder, seed, memory, largest=4):
    rng = np.random.default_rng(seed)
    places = pd.MultiIndex.from_product(
        [["tested", "random"], range(3), range(3)], names=["policy", "simulation", "t"]
    )
    course = pd.DataFrame(rng.random((18, 6)), places, list(MEASURES)).reset_index()
    course["largest_cluster"] = np.where(course["policy"] == "tested", largest, 1)
    last = course.query("policy == 'tested' and t == 2")[list(MEASURES)].mean()
    flight = rng.uniform(0, 10, (4, 1, 2)) + np.arange(3)[:, None] * [1000, 0]
    tables = {"trajectories": tracks(*flight), "time_course": course}
    tags = {"trajorg.kind": "flock", SWEPT_TAG: json.dumps({"arena.memory": memory})}
    params = FLOCK | {"arena.memory": memory, "seed": seed}
    return stored(folder / f"run{seed}", params, tables, last.to_dict(), tags)


def test_a_flocks_variants_are_averaged_over_seeds_and_a_lone_agent_has_no_order(tmp_path):
    runs = [flock_run(tmp_path, seed, 2) for seed in range(3)] + [flock_run(tmp_path, 3, 1, 1)]
    analysis = examine(open_sources(Study("study", runs)))
    variants = variants_table(analysis.variants)
    assert variants["variant"].tolist() == ["arena.memory=2", "arena.memory=1", "acting at random"]
    assert variants["across"].tolist() == ["3 seeds", "3 test simulations", "4 seeds"]
    orders = [run.metrics["order"] for run in runs[:3]]
    assert variants["order"][0] == pytest.approx(np.mean(orders))
    assert variants["order_ci95"][0] == pytest.approx(stats.t.ppf(0.975, 2) * stats.sem(orders))
    assert variants["order"].isna().tolist() == [False, True, True]
    assert analysis.table["order"].isna().tolist() == [False] * 3 + [True]


def test_a_trained_flock_and_a_recording_stand_in_one_table(tmp_path):
    sources = [scene("tank", ["together"]), Study("study", [flock_run(tmp_path, 0, 2)])]
    table = measure(sources, indices=["polarisation", "largest_cluster_size", "coverage"])
    assert table["scene"].tolist() == ["tank", "study"]
    assert table.loc[1, ["polarisation", "largest_cluster_size", "outside"]].tolist() == [1, 4, 0]
    assert table.loc[0, "polarisation"] > 0.9


def test_settings_that_differ_between_studies_become_columns_and_lists_become_text(tmp_path):
    def study(name, hidden):
        params = {"system": "lab:Own", "ppo.hidden": hidden, "ppo.lr": 0.1}
        tables = {"trajectories": tracks(via(0.2), via(0.7))}
        runs = [stored(tmp_path / f"{name}{seed}", params, tables) for seed in range(3)]
        return Study(name, runs)

    analysis = examine(open_sources([study("a", [64, 64]), study("b", [32])], {"clusters": 2}))
    assert analysis.table["ppo.hidden"].tolist() == ["[64,64]"] * 3 + ["[32]"] * 3
    assert "ppo.lr" not in analysis.table
    assert analysis.sources.scenes[0].region.bounds == (0.2, 0.05, 0.7, 1)


def test_an_own_arenas_metrics_are_compared_but_not_its_bookkeeping(tmp_path):
    metrics = dict.fromkeys(["caught", "reward", "reward_prey", "env_steps", "overlap"], 1.0)
    run = stored(tmp_path / "run", {"system": "lab:Own"}, {}, metrics)
    assert open_sources(Study("study", [run])).compared == ["caught", "reward"]


def test_runs_without_positions_keep_their_results(tmp_path):
    runs = [stored(tmp_path / "run", {"system": "pettingzoo"}, {}, {"reward": -3.0})]
    analysis = examine(open_sources(Study("study", runs)))
    assert (analysis.findings, analysis.table["reward"].tolist()) == ([], [-3])
    assert "coverage, overlap and spreading" in analysis.notes[0]
