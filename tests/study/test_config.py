import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trajorg_analysis import InputError
from trajorg_rllib.study.config import config_model, load_config
from trajorg_rllib.study.explain import explained_yaml
from trajorg_rllib.study.presets import preset_names

CLEAN = "seeds: 2\nppo:\n  lr: 3e-4\n  episodes: 1000\nsweep:\n  arena.mode: [mixed, competitive]\n"


def from_text(tmp_path, text, encoding="utf-8"):
    (tmp_path / "study.yaml").write_bytes(text.encode(encoding))
    return load_config(tmp_path / "study.yaml")


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("arena.mod=mixed", "unknown setting arena.mod; the nearest valid one is arena.mode"),
        ("areana.layout=dual", "areana.layout; the nearest valid one is arena.layout"),
        ("lr=0.1", "nearest valid one is ppo.lr"),
        ("sweep.arena.lenght=[1]", "sweep: unknown setting arena.lenght"),
        ("analysis.groups={layout: [[dual]]}", "analysis.groups: .* valid one is arena.layout"),
        ("sweep.seed=[1, 2]", "seed cannot be swept"),
        ("sweep.arena.mode=mixed", "should be a list"),
        ("sweep.arena.targets=[1, 0]", "arena.targets: should be greater than or equal to 1"),
        ("arena.mode=friendly", "arena.mode: should be 'cooperative', 'mixed' or 'competitive'"),
        ("arena.layout=ring", "arena.layout: should be uniform, gaussian"),
        ("arena.layout=nowhere:ring", "arena.layout: cannot be imported"),
        ("arena.exit=[0.5, 2]", "arena.exit: should be less than or equal to 1"),
        ("arena=3", "arena: should be a section"),
        ("ppo.lr=-1", "ppo.lr: should be greater than 0"),
        ("ppo.lr=.nan", "ppo.lr"),
        ("ppo.gamma=0,99", "ppo.gamma: should be a valid number"),
        ("ppo.epochs=yes", "ppo.epochs: should not be true or false"),
        ("ppo.epochs=2.5", "ppo.epochs"),
        ("ppo.arenas=5", r"buffer \(2048\) should be a multiple of arenas \(5\)"),
        ("system=flocks", "system: should be capture, flock"),
        ("seeds=1000000000", "at most 20,000"),
        ("seeds", "KEY=VALUE"),
    ],
)
def test_a_bad_setting_is_refused_by_name(override, message):
    with pytest.raises(InputError, match=message):
        load_config("capture", [override])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seeds: 1\narena: {mode: mixed\n", "line 3: broken YAML"),
        ("arena:\n\tmode: mixed\n", "line 2: broken YAML"),
        ("seeds: 1\nSeeds: 2\n", "seeds is given twice"),
        ("- 1\n", "should hold settings"),
        ("seeds: !!python/object/apply:os.getpid []\n", "broken YAML"),
    ],
)
def test_broken_yaml_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        from_text(tmp_path, text)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN.replace("\n", "\r\n"), "utf-8-sig"),
        (CLEAN, "utf-16"),
        (CLEAN.upper(), "utf-8"),
        ("# A title\n\n" + CLEAN.replace("\n", "  \n\n") + "arena:\n", "utf-8"),
        (
            "seeds: 02\nppo.lr: 0.0003\nppo: {episodes: 1e3}\n"
            "sweep: {arena: {mode: [mixed, competitive]}}",
            "utf-8",
        ),
    ],
)
def test_a_config_means_the_same_however_it_was_saved(tmp_path, text, encoding):
    clean = from_text(tmp_path, CLEAN)
    assert clean.values["ppo"]["lr"] == 3e-4
    assert from_text(tmp_path, text, encoding).runs == clean.runs


def test_a_bad_config_is_refused_before_anything_heavy_is_imported(tmp_path):
    command = [
        "-X",
        "importtime",
        "-m",
        "trajorg_rllib",
        "run",
        "capture",
        "ppo.lrr=1",
        "--out",
        "out",
    ]
    result = subprocess.run(
        [sys.executable, *command], cwd=tmp_path, capture_output=True, text=True
    )
    *imports, message = result.stderr.splitlines()
    assert result.returncode == 2
    assert message == "trajorg: unknown setting ppo.lrr; the nearest valid one is ppo.lr"
    assert not {"ray", "torch", "numpy", "mlflow"} & {
        line.split("|")[-1].strip() for line in imports
    }
    assert not (tmp_path / "out").exists()


@given(st.integers(0, 10**9), st.permutations([30, 50, 100]))
def test_a_runs_seed_survives_growing_and_reordering_the_sweep(master, lengths):
    def seeds(seeds, sweep):
        runs = load_config({"seed": master, "seeds": seeds, "sweep": sweep}).runs
        return {run.name: run.seed for run in runs}

    small = seeds(2, {"arena.mode": ["mixed"], "arena.episode_length": [50.0]})
    grown = seeds(3, {"arena.episode_length": lengths, "arena.mode": ["competitive", "mixed"]})
    assert len(grown) == 18 and small.items() < grown.items()


def test_seeds_are_uniform_and_never_repeat_at_a_point():
    seeds = [run.seed for run in load_config({"seeds": 20_000}).runs]
    assert len(set(seeds)) == 20_000 and min(seeds) >= 0 and max(seeds) < 10**6
    assert sum(seeds) / len(seeds) == pytest.approx(500_000, rel=0.02)


def test_overriding_a_swept_key_picks_its_runs():
    whole, part = (
        load_config("quickstart").runs,
        load_config("quickstart", ["arena.mode=mixed"]).runs,
    )
    assert len(whole) == 18
    assert part == [run for run in whole if run.swept["arena.mode"] == "mixed"]


@pytest.mark.parametrize("preset", preset_names())
def test_an_explained_preset_is_the_same_config(preset, tmp_path):
    config = load_config(preset)
    text = "\n".join(explained_yaml(config_model(config.system), config.values))
    assert from_text(tmp_path, text) == config


def test_a_printed_config_is_utf8_in_any_locale():
    command = [sys.executable, "-m", "trajorg_rllib", "configs", "capture"]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "Discount γ." in printed.decode("utf-8")
