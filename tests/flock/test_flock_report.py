import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from trajorg_analysis.flock.report import analyse_flock
from trajorg_analysis.studies.record_format import ERROR_TAG, SETTINGS_FILE, SWEPT_TAG
from trajorg_analysis.studies.store import Run, Study
from trajorg_rllib.arenas.flock.baselines import BASELINES
from trajorg_rllib.arenas.flock.settings import FlockSettings
from trajorg_rllib.systems.flock_tests import play_tests

ODD_NAME = "<b>$x$"


def played(folder, swept, seed, policy="straight", agents=8):
    """A finished run, with its files in a folder of its own."""
    arena = {"agents": agents, "episode_length": 12, "box": 30}
    settings = FlockSettings(arena=arena, test={"simulations": 3, "policy": policy})
    metrics, tables = play_tests(settings, BASELINES[policy], seed)
    tables["curves"] = pd.DataFrame({"step": [1, 2], "reward": [0, seed], "loss": [2, 1]})
    folder = folder / f"run{seed}"
    folder.mkdir()
    (folder / SETTINGS_FILE).write_text(settings.model_dump_json())
    for name, table in tables.items():
        table.to_parquet(folder / f"{name}.parquet")
    params, tags = {"seed": str(seed), "arena.memory": "2"}, {SWEPT_TAG: json.dumps(swept)}
    return Run("", folder.name, "FINISHED", params, metrics, tags, folder.joinpath)


def failed():
    return Run("", "broken", "FAILED", {"seed": "9"}, {}, {ERROR_TAG: "NaN"}, lambda name: None)


def test_variants_are_compared_across_seeds_within_one_test_arena(tmp_path):
    seeds = [played(tmp_path, {"arena.memory": 2}, seed) for seed in range(3)]
    lone = played(tmp_path, {"note": ODD_NAME}, 3, "random")
    larger = played(tmp_path, {"arena.agents": 9}, 4, agents=9)
    out = tmp_path / "out"
    summary = analyse_flock(Study("study", [*seeds, lone, larger, failed()]), out)

    variants = pd.read_csv(out / "variants.csv")
    baselines = ["flying straight", "acting at random"]
    names = ["arena.memory=2", f"note={ODD_NAME}", *baselines, "arena.agents=9", *baselines]
    assert variants["variant"].tolist() == names
    assert variants["across"][:3].tolist() == ["3 seeds", "3 test simulations", "4 seeds"]
    for measure in ("reward", "largest_cluster"):
        values = [run.metrics[measure] for run in seeds]
        assert variants[measure][0] == pytest.approx(np.mean(values), rel=1e-5)
        half = stats.t.ppf(0.975, 2) * stats.sem(values)
        assert variants[f"{measure}_ci95"][0] == pytest.approx(half, rel=1e-4)

    runs = pd.read_csv(out / "runs.csv")
    assert runs["seed"].tolist() == [0, 1, 2, 3, 4, 9]
    assert runs["arena.memory"][3] == 2  # not swept in that run, but known
    assert runs["order"][3] == pytest.approx(lone.metrics["order"])
    assert json.loads((out / "clusters.json").read_text()) == []
    page = summary.report.read_text()
    assert page.count("<img") == 2 * 2 + 3 and ODD_NAME not in page and "failed: NaN" in page
    assert summary.lines[0] == "5 of 6 flock runs finished."


def test_a_study_with_no_finished_run_still_says_why(tmp_path):
    summary = analyse_flock(Study("study", [failed()]), tmp_path)
    assert summary.lines == ["0 of 1 flock run finished.", "broken failed: NaN"]
