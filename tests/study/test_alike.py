"""A study never mixes unlike runs, and never counts one twice."""

import importlib
import json
import shutil
import sys

import pytest

from study_tools import QUICK, client_of, ids
from toy_system import ToyJob
from trajorg_analysis import InputError, read_study
from trajorg_analysis.studies.merge import differing_settings, merge_studies
from trajorg_rllib import run_study
from trajorg_rllib.study.config import load_config
from trajorg_rllib.study.contents import code_digest

pytestmark = pytest.mark.usefixtures("no_report")
RULE = "from . import numbers\ndef bonus():\n    return numbers.BONUS\n"
WITH_RULE = QUICK | {"toy": {"rule": "own_lab.rules:bonus"}}


@pytest.fixture
def edit(tmp_path, monkeypatch):
    """Writes a module of the user's package, as if between two commands."""
    package = tmp_path / "code" / "own_lab"
    package.mkdir(parents=True)
    monkeypatch.syspath_prepend(package.parent)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def forget():
        for name in [name for name in sys.modules if name.startswith("own_lab")]:
            del sys.modules[name]
        importlib.invalidate_caches()

    def write(module, code):
        (package / f"{module}.py").write_text(code)
        forget()

    write("rules", RULE)
    write("numbers", "BONUS = 1")
    yield write
    forget()


def test_only_a_change_to_what_a_plug_in_runs_changes_its_digest(edit):
    before = code_digest("own_lab.rules:bonus")
    edit("rules", '"""Why."""\n\n' + RULE.replace("numbers.BONUS", "(numbers.BONUS)  # as agreed"))
    edit("plots", "import matplotlib")
    assert code_digest("own_lab.rules:bonus") == before
    edit("numbers", "BONUS = 0")
    assert code_digest("own_lab.rules:bonus") != before
    assert code_digest("no_such_package:name") is None


def test_changed_code_is_refused_by_name_and_is_another_study(edit, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    run_study(WITH_RULE, first)
    edit("numbers", "BONUS = 2")
    with pytest.raises(InputError, match=r"toy\.rule is own_lab\.rules:bonus, whose code"):
        run_study(WITH_RULE | {"seeds": 2}, first)
    run_study(WITH_RULE, second)
    studies = merge_studies([read_study(first), read_study(second)])
    differing = differing_settings([run for study in studies for run in study.runs])
    assert len(studies) == len(set(differing.pop("toy.rule"))) == 2 and not differing
    edit("numbers", "BONUS = 1")
    assert not run_study(WITH_RULE | {"seeds": 2}, first).failures


def test_code_that_only_failed_may_be_mended(edit, tmp_path):
    edit("numbers", "")
    assert run_study(WITH_RULE, tmp_path / "out").failures
    edit("numbers", "BONUS = 1")
    assert not run_study(WITH_RULE, tmp_path / "out").failures
    assert [run.finished for run in read_study(tmp_path / "out").runs] == [True]


@pytest.mark.parametrize("how", ["file", "swept files", "run", "namesakes"])
def test_weights_may_move_but_not_change(how, tmp_path):
    here, there = tmp_path / "here", tmp_path / "there"
    run_study(QUICK | {"seeds": 3}, here / "source")
    for run in read_study(here / "source").runs:
        shutil.copy(run.artifact("weights.npz"), here / f"{run.name}.npz")

    def config(project, seeds):
        if how == "swept files":
            files = [str(project / f"run={index}.npz") for index in (0, 1)]
            return QUICK | {"seeds": seeds, "sweep": {"ppo.weights": files}}
        source = {"file": "run=0.npz", "run": "source/run=0", "namesakes": "source"}[how]
        return QUICK | {"seeds": seeds, "ppo": {"weights": str(project / source)}}

    run_study(config(here, 1), here / "out")
    before = ids(here / "out")
    here.rename(there)
    run_study(config(there, 2), there / "out")
    after = ids(there / "out")
    assert after.items() > before.items() and len(after) == 2 * len(before)
    assert bool(differing_settings(read_study(there / "out").runs)) == (how == "swept files")

    (there / "run=0.npz").write_bytes(b"other weights")
    find = read_study(there / "source").runs[0].artifact
    find("weights.npz").write_bytes(b"other weights")
    with pytest.raises(InputError, match=r"ppo\.weights is .*, whose weights have changed"):
        run_study(config(there, 3), there / "out")


def test_a_setting_that_is_newer_than_a_study_was_at_its_default(tmp_path):
    run_study(QUICK, tmp_path)
    about = json.loads((tmp_path / "study.json").read_text())
    for key in ("toy.options", "toy.steps", "ppo.weights"):
        del about["settings"][key]
    (tmp_path / "study.json").write_text(json.dumps(about))
    for change, message in [
        ("toy.steps=5", "toy.steps is 4 in"),
        ("toy.options.N=5", "toy.options.N is not set in"),
        ("sweep.toy.options.N=[5]", "toy.options.N is not set .* but swept"),
    ]:
        with pytest.raises(InputError, match=message):
            run_study(QUICK, tmp_path, [change])
    run_study(QUICK, tmp_path, ["seeds=2"])
    assert len(ids(tmp_path)) == 2


def test_a_study_that_the_first_release_trained_otherwise_opens_but_does_not_grow(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(ToyJob, "acts_unlike_format_1", lambda self: True)
    run_study(QUICK, tmp_path)
    run_study(QUICK, tmp_path, ["seeds=2"])
    client_of(tmp_path).set_tag(ids(tmp_path)["run=0"], "trajorg.format", "1")
    run_study(QUICK, tmp_path, ["seeds=2"])
    with pytest.raises(InputError, match="actions from -1 to 1"):
        run_study(QUICK, tmp_path, ["seeds=3"])


def test_settings_that_differ_are_given_typed_and_with_their_defaults(tmp_path):
    run_study(QUICK | {"sweep": {"toy.steps": [2, 3]}}, tmp_path / "a")
    run_study(QUICK | {"toy": {"pause": 1e-9, "options": {"N": 7}}}, tmp_path / "b")
    runs = read_study(tmp_path / "a").runs + read_study(tmp_path / "b").runs
    del runs[0].params["toy.pause"]  # as if the run were older than that setting
    assert differing_settings(runs) == {
        "toy.steps": [2, 3, 4],
        "toy.pause": [0.0, 0.0, 1e-9],
        "toy.options.N": [None, None, 7],
    }


def test_config_yaml_describes_all_runs_and_keeps_comments(tmp_path):
    config, file = QUICK | {"seeds": 2, "sweep": {"toy.steps": [2, 3]}}, tmp_path / "config.yaml"
    run_study(config, tmp_path)
    text = "# For figure 3.\n" + file.read_text().replace("seeds: 2", "seeds: 2  # so far")
    file.write_text(text)
    run_study(config, tmp_path, ["seeds=1", "toy.steps=3"])
    assert file.read_text() == text
    run_study(config, tmp_path, ["toy.steps=5", "analysis.clusters=3"])
    assert "# For figure 3." in file.read_text() and "# so far" in file.read_text()
    described = load_config(file)
    assert {run.name for run in described.runs} == set(ids(tmp_path)) and len(described.runs) == 6
    assert described.values["analysis"]["clusters"] == 3


def test_a_pilot_and_a_copy_count_once_but_another_master_seed_is_another_study(tmp_path):
    config = QUICK | {"seeds": 2, "sweep": {"toy.steps": [2, 3]}}
    run_study(config, tmp_path / "pilot", ["seeds=1", "toy.steps=3"])
    run_study(config, tmp_path / "grown")
    run_study(config, tmp_path / "reseeded", ["seed=1"])
    run_study(config, tmp_path / "changed", ["toy.pause=1e-9"])
    shutil.copytree(tmp_path / "grown", tmp_path / "copy")
    names = ["pilot", "reseeded", "grown", "changed", "copy"]
    merged, reseeded, changed = merge_studies(read_study(tmp_path / name) for name in names)
    assert {run.name: run.id for run in merged.runs} == ids(tmp_path / "grown")
    assert [folder.name for folder in merged.folders] == ["pilot", "grown", "copy"]
    assert merged.notes == ["Each run counts once. Repeats that were left out: 5."]
    assert (reseeded.name, changed.name) == ("reseeded", "changed")
