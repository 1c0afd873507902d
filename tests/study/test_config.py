import os
import re
import subprocess
import sys
from collections import Counter
from typing import Any, Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trajorg_analysis import InputError
from trajorg_analysis.settings.analysis import AnalysisSettings
from trajorg_analysis.settings.declare import Settings, setting
from trajorg_analysis.settings.overrides import flattened, parse_overrides
from trajorg_analysis.settings.validation import validate
from trajorg_rllib.study.config import config_model, load_config
from trajorg_rllib.study.explain import explained_yaml
from trajorg_rllib.study.presets import preset_names
from trajorg_rllib.study.system import System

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
        ("analysis.compare=[arena.mode]", "arena.mode is not a key that this config sweeps"),
        ("sweep.seed=[1, 2]", "seed cannot be swept"),
        ("sweep.arena.mode=mixed", "should be a list"),
        ("sweep.arena.targets=[1, 0]", "arena.targets: should be greater than or equal to 1"),
        ("arena.mode=friendly", "arena.mode: should be 'cooperative', 'mixed' or 'competitive'"),
        ("arena.layout=ring", "arena.layout: should be uniform, gaussian"),
        ("arena.layout=nowhere:ring", "arena.layout: nowhere:ring cannot .* to PYTHONPATH$"),
        ("arena.exit=[0.5, 2]", "arena.exit: should be less than or equal to 1"),
        ("arena=3", "arena: should be a section"),
        ("ppo.lr=-1", "ppo.lr: should be greater than 0"),
        ("ppo.lr=.nan", "ppo.lr"),
        ("ppo.gamma=0,99", "ppo.gamma: should be a valid number"),
        ("ppo.epochs=true", "ppo.epochs: should not be true or false"),
        ("ppo.epochs=yes", "ppo.epochs: should be a whole number, but is 'yes'"),
        ("ppo.hidden=32", "ppo.hidden: should be a list, but is 32"),
        ("ppo.hidden=[]", r"ppo.hidden: should have at least 1 item, but is \[\]"),
        ("ppo.learning_rate=1", "unknown setting ppo.learning_rate; ppo has .*lr, "),
        ("arena.agents=3", "unknown setting arena.agents; arena has mode, "),
        ("colour=red", "unknown setting colour; the choices are system, seed, "),
        ("arena.lenght=3", "the nearest valid one is arena.episode_length"),
        ("sweep.ppo.hidden=[32,64]", r"is itself a list.* write \[\[32,64\]\]"),
        ("seeds=[1,2]", "seeds: should be a whole number"),
        ("system=my_lab/hunt.py:Hunt", "system: should name a module and not a file"),
        ("system=json.py:Hunt", "leave out the .py"),
        ("system=json.hunt:Hunt", "the package json has no module hunt"),
        ("system=json:Hunt", "__init__.py has no Hunt"),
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
        ("seeds: 1\nseeds: 2\n", 'line 2: .*duplicate key "seeds"'),
        ("ppo.lr: 1\nppo: {LR: 2}\n", "ppo.lr is given twice"),
        ("sweep: {ppo.lr: [1], ppo: {lr: [2]}}\n", "sweep.ppo.lr is given twice"),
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
    assert 0 < len(part) < len(whole)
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


def test_names_and_seeds_are_those_of_release_0_1_0():
    sweep = {"arena.mode": ["MIXED"], "ppo.lr": [1e-4], "ppo.hidden": [[32, 8]], "arena.speed": [2]}
    runs = load_config({"seed": 7, "seeds": 2, "sweep": sweep}).runs
    label = "mode=mixed,speed=2.0,ppo.hidden=[32,8],ppo.lr=0.0001"
    assert [(run.name, run.seed) for run in runs] == [
        (f"{label},run=0", 993503),
        (f"{label},run=1", 764051),
    ]


@pytest.mark.parametrize(
    "override",
    ["arena.targets=[5, 20]", "arena.mode=[Mixed, competitive]", "ppo.hidden=[[8], [4]]"],
)
def test_the_advice_for_a_list_without_sweep_works(override):
    with pytest.raises(InputError, match="takes one value") as refusal:
        load_config("capture", [override])
    advice = re.search(r"'(sweep.*)'", str(refusal.value))[1]
    assert len(load_config("capture", [advice]).runs) == 2


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("import json\n\njson.loads('{')\n", r"JSONDecodeError: .*\(.*broken_lab.py, line 3\)$"),
        ("x = 1\ndef (\n", r"SyntaxError: .*\(.*broken_lab.py, line 2\)$"),
        ("import absent_package\n", r"named 'absent_package' \(.*broken_lab.py, line 1\)$"),
    ],
)
@pytest.mark.parametrize("key", ["system", "arena.layout"])
def test_an_error_in_a_users_module_names_its_line(key, code, message, tmp_path, monkeypatch):
    (tmp_path / "broken_lab.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InputError, match=f"^{key}: .*{message}"):
        load_config("capture", [f"{key}=broken_lab:thing"])


def test_a_module_in_the_working_folder_gets_its_pythonpath(tmp_path, monkeypatch):
    (tmp_path / "nearby_lab.py").touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [folder for folder in sys.path if folder])
    with pytest.raises(InputError, match=re.escape(f"PYTHONPATH={tmp_path}")):
        load_config("capture", ["system=nearby_lab:HUNT"])


class Wrapped(Settings):
    T: float = setting(1.0, "A temperature.")
    t: float = setting(0.0, "A time.")
    options: dict[str, Any] = setting({}, "Passed on as they are.")
    roles: Literal["shared"] | dict[str, list[int]] = setting("shared", "Who shares.")


class WrappedSettings(Settings):
    arena: Wrapped = Wrapped()


@pytest.fixture
def wrapped(monkeypatch):
    """The start of a config whose system has settings that are dicts."""
    module = type(sys)("wrapped")
    module.SYSTEM = System(WrappedSettings, "wrapped:Job")
    monkeypatch.setitem(sys.modules, "wrapped", module)
    return {"system": "wrapped:SYSTEM"}


def test_users_names_keep_their_case_and_settings_take_any(wrapped):
    given = parse_overrides(["GROUPS={Treatment: [[A]]}", "groups.Day.1=[[no]]", "Cell_Size=.5"])
    analysis = validate(AnalysisSettings, given)
    assert analysis.groups == {"Treatment": [["A"]], "Day.1": [["no"]]}
    assert analysis.cell_size == 0.5
    config = load_config(wrapped, ["Arena.OPTIONS={N: 3, n: 4}", "arena.T=2", "arena.t=3"])
    assert config.runs[0].settings["arena"] == {
        "T": 2,
        "t": 3,
        "options": {"N": 3, "n": 4},
        "roles": "shared",
    }
    grouped = load_config("paper", ["analysis.groups={ARENA.Layout: [[dual]]}"])
    assert grouped.values["analysis"]["groups"] == {"arena.layout": [["dual"]]}


def test_a_dict_is_replaced_whole_or_changed_by_entry(wrapped):
    source = wrapped | {"arena": {"options": {"N": 3, "walls": {"Top": True}}}}

    def options(*overrides):
        return load_config(source, overrides).fixed_settings()["arena.options"]

    assert options("arena.options.N=5") == {"N": 5, "walls": {"Top": True}}
    assert options("arena.options={N: .inf}") == {"N": float("inf")}
    assert options("arena.options={}") == {}
    assert flattened({"arena": {"options": {}}}) == {"arena.options": {}}


@pytest.mark.parametrize(
    "sweep", [{"arena.options.N": [3, 4]}, {"arena": {"options": {"N": [3, 4]}}}]
)
def test_an_entry_of_a_dict_can_be_swept(wrapped, sweep):
    source = wrapped | {"arena": {"options": {"steps": 9}}, "sweep": sweep}
    config = load_config(source)
    assert [run.name for run in config.runs] == ["options.N=3,run=0", "options.N=4,run=0"]
    assert config.runs[1].settings["arena"]["options"] == {"steps": 9, "N": 4}
    assert config.always_swept == ["arena.options.N"]
    assert config.fixed_settings()["arena.options"] == {"steps": 9}
    for override in ("arena.options.N=4", "arena.options={steps: 9, N: 4}"):
        assert load_config(source, [override]).runs == config.runs[1:]


def test_whole_dicts_can_be_swept_and_printed(wrapped, tmp_path):
    overrides = ["sweep.arena.roles=[shared, {B: [1], A: [0]}]", "arena.options={N: .inf, s: 'é,'}"]
    config = load_config(wrapped, overrides)
    assert config.runs[1].name == 'roles={"A":[0],"B":[1]},run=0'
    assert "arena.roles" not in config.fixed_settings()
    text = "\n".join(explained_yaml(config_model(config.system), config.values))
    assert from_text(tmp_path, text) == config


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("arena.roles=each", "arena.roles: should be 'shared', or a dict .*, but is 'each'"),
        ("arena.roles={A: [x]}", "arena.roles: should be a whole number, but is 'x'"),
    ],
)
def test_a_setting_with_two_forms_is_refused_for_the_one_that_was_meant(wrapped, override, message):
    with pytest.raises(InputError, match=message):
        load_config(wrapped, [override])


@pytest.mark.parametrize(
    ("preset", "key", "word"),
    [
        ("capture", "arena.mode", "mixed"),
        ("capture", "ppo.normalise", "rewards"),
        ("capture", "analysis.linkage", "average"),
        ("flock", "test.policy", "planner"),
        ("flock", "test.box", "drawn"),
        ("yukawa", "particles.force", "repulsive"),
    ],
)
def test_every_choice_takes_any_letter_case(preset, key, word):
    assert flattened(load_config(preset, [f"{key}={word.upper()}"]).values)[key] == word


def test_a_swept_entry_with_capitals_can_be_compared(wrapped):
    changes = ["sweep.arena.options.N=[3, 4]", "analysis.compare=arena.options.N"]
    assert len(load_config(wrapped, changes).runs) == 2
    with pytest.raises(InputError, match="two or more"):
        load_config(wrapped, [*changes, "arena.options.N=3"])


def test_the_readings_change_one_thing_at_a_time_in_every_mode():
    points = [run.swept for run in load_config("readings").runs if run.index == 0]
    changes = Counter(tuple(point.keys() - {"arena.mode"}) for point in points)
    assert set(changes.values()) == {3}
    assert sorted(map(len, changes)) == [0, 1, 1, 1, 1, 1]
