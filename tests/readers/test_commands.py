"""`trajorg indices` and `trajorg analyse`, as users call them."""

import io
import json
import runpy
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score
from typer.testing import CliRunner

from analysis.made_up import StudyWriter
from trajorg_analysis import InputError
from trajorg_rllib.cli import app

EXAMPLE = Path(__file__).parents[2] / "examples/make_visitors.py"
HAND_CASE = """pair,id,t,x,y,coverage
=1+1,A,0,0.05,0.05,mine
=1+1,A,1,0.15,0.05,mine
=1+1,A,2,0.25,0.05,mine
=1+1,B,0,0.05,0.12,mine
=1+1,B,1,0.05,0.55,mine
=1+1,B,2,0.05,0.95,mine
alone,A,0,0.5,0.5,mine
"""


def call(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def printed(result):
    return pd.read_csv(io.StringIO(result.stdout))


def test_the_installed_command_prints_the_hand_case_and_says_how_it_read_it(save):
    command = [Path(sys.executable).with_name("trajorg"), "indices", save(HAND_CASE)]
    result = subprocess.run([*command, "--region=0,0,1,1"], capture_output=True, text=True)
    (row,) = printed(result).to_dict("records")
    assert (row["pair"], row["coverage (given)"]) == ("'=1+1", "mine")
    found = [row["coverage"], row["overlap"], row["spreading"]]
    assert found == pytest.approx([0.06, 1 / 3, 0.500619], abs=1e-6)
    assert "format plain, 7 rows" in result.stderr
    assert "Left out alone: has 1 individual" in result.stderr


def test_settings_and_polygons_reach_the_indices(save):
    result = call("indices", save(HAND_CASE), "--region=0,0,1,0,0,1", "--set", "cell_size=0.5")
    assert printed(result).coverage[0] == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("nowhere.csv", "no file or folder nowhere.csv"),
        (".", "not a study folder"),
        (". --region=0,0,1,1", "--region applies to trajectory files"),
        ("sqlite:///mlflow.db", "needs --experiment"),
        ("tracks.csv --filter x", "need a tracking URI"),
        ("tracks.csv --format excel", "no format 'excel'"),
        ("tracks.csv --columns who=id", "no role 'who'"),
        ("tracks.csv --columns x=east", "no column 'east'"),
        ("tracks.csv --groups nowhere.txt --columns pair=", "nowhere.txt cannot be read"),
        ("tracks.csv --individuals A,C", "no individual 'C'"),
        ("tracks.csv --set cell_sise=1", "nearest valid one is cell_size"),
        ("tracks.csv --region=5,5,6,6", "outside the region"),
    ],
)
def test_bad_arguments_are_named(arguments, cause, save, monkeypatch):
    monkeypatch.chdir(save(HAND_CASE).parent)
    with pytest.raises(InputError, match=cause):
        call("indices", *arguments.split())


def test_the_documented_example_gives_its_planted_styles(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["make_visitors.py", "visitors.csv"])
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    result = call("analyse", "visitors.csv", "--region=0,0,20,10", "--out", "museum")
    assert "format plain, 28,800 rows" in result.stderr
    runs = pd.read_csv("museum/runs.csv")
    assert adjusted_rand_score(runs["style"], runs.cluster) > 0.9


def test_studies_experiments_and_earlier_analyses_are_sources(tmp_path, save):
    study = StudyWriter(tmp_path / "study", analysis={"cell_size": 1, "clusters": 2})
    study.add("apart", "first")
    study.add("together", "second")
    study.add("apart", "broken", status="FAILED", error="out of memory")
    result = call("indices", study.folder)
    assert printed(result)[["pair", "coverage"]].to_numpy().tolist() == [
        ["first", 1],
        ["second", 1],
    ]
    assert "Left out broken: failed: out of memory" in result.stderr

    call("analyse", save(HAND_CASE), "--out", tmp_path / "own")
    experiment = [f"sqlite:///{study.folder}/mlflow.db", "--experiment", "made-up"]
    experiment += ["--filter", "params.`arena.mode` = 'together'"]
    call("analyse", tmp_path / "own", *experiment, "--out", tmp_path / "both")
    runs = pd.read_csv(tmp_path / "both/runs.csv")
    assert runs.pair.fillna(runs.run).tolist() == ["'=1+1", "second"]
    assert not json.loads((tmp_path / "both/clusters.json").read_text())[0]["clear"]
