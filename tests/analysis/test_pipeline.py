import io
import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from analysis.made_up import UNIT, scene
from trajorg_analysis import (
    AnalysisSettings,
    InputError,
    Region,
    Scene,
    analyse,
    analyse_study,
    read_study,
    sample_from_arrays,
)
from trajorg_analysis.files import write_csv

QUICK = {"subsets": 10, "null_draws": 99}
INDICES = ["coverage", "overlap", "spreading"]


def page_text(summary):
    page = summary.report.read_text(encoding="utf-8")
    text = re.sub(r"<style>.*?</style>|<[^>]*>", " ", page, flags=re.DOTALL)
    assert not re.search(r"\b(nan|None|inf)\b", text)
    return " ".join(text.split())


@pytest.fixture(scope="module")
def summary(study, tmp_path_factory):
    return analyse_study(shutil.copytree(study, tmp_path_factory.mktemp("moved") / "study"))


def test_a_study_is_clustered_and_named_with_its_own_settings(summary):
    (found,) = json.loads((summary.report.parent / "clusters.json").read_text())
    assert (found["k"], found["clear"], found["k_chosen_by"]) == (2, True, "set")
    assert [(c["strategy"], c["size"]) for c in found["clusters"]] == [
        ("Territorial Division", 6),
        ("Race", 6),
    ]
    assert [row["share"] for row in found["phases"]["arena.mode"]] == [1, 0, 0, 1]
    assert "k = 2 was set, not found" in page_text(summary)


def test_runs_csv_has_recomputed_indices_and_a_row_for_a_dropped_run(summary):
    runs = pd.read_csv(summary.report.parent / "runs.csv", dtype={"cluster": str}, index_col="run")
    assert len(runs) == 13
    assert runs["coverage"].between(0.1, 0.4).all()  # the store says -1
    assert runs.index[~runs["converged"]].tolist() == ["ramp"]
    assert runs["cluster"].value_counts().to_dict() == {"1": 6, "2": 6}
    assert runs.loc["'=1+1", ["seed", "arena.mode", "settled_at"]].tolist() == [102, "apart", 4000]


def test_bad_runs_are_named_with_their_cause(summary):
    text = page_text(summary)
    for line in [
        "ramp no plateau",
        "blown up failed: the loss is &lt;b&gt;NaN",
        "cut short unfinished",
        "torn Cannot read",
    ]:
        assert line in text


def test_the_page_needs_nothing_else_and_every_figure_is_saved(summary):
    page = summary.report.read_text(encoding="utf-8")
    assert "<script" not in page
    assert "&lt;script&gt;alert(1)" in page
    assert set(re.findall(r'(?:src|href)="(.)', page)) == {"d", "#"}
    saved = list((summary.report.parent / "figures").iterdir())
    assert sorted(re.findall(r">figures/(.*?)<", page)) == sorted(path.name for path in saved)
    assert all(ElementTree.parse(path).getroot().tag.endswith("svg") for path in saved)


def test_groups_are_clustered_apart_and_the_caller_overrides_the_study(study, tmp_path):
    groups = {"arena.mode": [["apart"]], "arena.layout": [["dual", "uniform"]]}
    found = analyse(study, tmp_path, AnalysisSettings(groups=groups, clusters=1, cell_size=0.5))
    assert [(each["name"], each["samples"]) for each in found.analyses] == [
        ("arena.mode = apart; arena.layout = dual, uniform", 6),
        ("arena.mode = straight; arena.layout = dual, uniform", 6),
    ]
    assert found.runs["coverage"].min() >= 0.5
    assert found.runs["strategy"].isna().all()  # the names' limits hold for the paper's cell only
    with pytest.raises(InputError, match=r"arena\.layot"):
        analyse(study, tmp_path, {"groups": {"arena.layot": [["dual"]]}})


def test_a_study_with_nothing_left_still_gets_a_report(study, tmp_path):
    whole = read_study(study)
    for names in (["ramp", "torn"], ["blown up"], []):
        found = analyse(replace(whole, runs=[r for r in whole.runs if r.name in names]), tmp_path)
        assert found.analyses == []
        assert "No sample is left" in page_text(found)
        assert len(pd.read_csv(tmp_path / "runs.csv")) == ("ramp" in names)


@pytest.mark.parametrize(
    ("count", "words"), [(1, "nothing to cluster"), (2, "all alike"), (8, "all alike")]
)
def test_one_or_identical_samples(tmp_path, count, words):
    samples = scene("pair", ["together"]).samples * count
    found = analyse(Scene("room", UNIT, samples), tmp_path)
    assert words in page_text(found)
    assert (found.analyses[0]["k"], found.analyses[0]["clear"]) == (1, False)


def test_scenes_are_combined_from_their_output_folders_each_in_its_own_region(tmp_path):
    street = scene("street $x^", ["straight"] * 7, unit=640)
    street = replace(street, notes=["read as <i>obsmat</i>"], left_out={"1+2+3": "three walkers"})
    corners = [(0, 0), (1, 0), (1, 1), (0.5, 1), (0, 0.5)]
    room = replace(scene("room", ["apart"]), region=Region.polygon(corners, inferred=True))
    alone = [analyse(s, tmp_path / str(n), {"clusters": 1}) for n, s in enumerate([street, room])]
    assert "Overlap is saturated" in page_text(alone[0])
    moved = (tmp_path / "0").rename(tmp_path / "moved")

    both = analyse([moved, tmp_path / "1"], tmp_path / "both", QUICK | {"clusters": 2})
    columns = ["pair", "kind", "duration", "outside", *INDICES]
    expected = pd.concat([each.runs[columns] for each in alone], ignore_index=True)
    pd.testing.assert_frame_equal(both.runs[columns], expected)
    assert both.runs["cluster"].tolist() == [2] * 7 + [1]
    text = page_text(both)
    for words in ["&lt;i&gt;obsmat", "three walkers", "room was inferred", "Outside the region in"]:
        assert words in text


def test_pairs_that_cannot_be_measured_are_dropped_and_a_given_column_is_not_lost(tmp_path):
    gap, here, away = (np.nan, np.nan), (0.5, 0.5), (7, 7)
    samples = [
        sample_from_arrays("shifts", [here, gap], [gap, here], columns={"cluster": "mine"}),
        sample_from_arrays("elsewhere", [away], [away]),
    ]
    runs = analyse(Scene("room", UNIT, samples), tmp_path).runs
    assert [reason.split()[-1] for reason in runs["dropped"]] == ["time", "region"]
    assert runs["cluster (given)"][0] == "mine"


def test_an_output_folder_is_reused_but_nothing_else_is_overwritten(study, tmp_path):
    pair, out, other = scene("pair", ["apart"]), tmp_path / "out", tmp_path / "other"
    analyse(pair, out)
    (out / "figures" / "mine.svg").write_text("mine")
    assert analyse(out, out).runs["pair"].tolist() == ["pair0"]
    assert (out / "figures" / "mine.svg").read_text() == "mine"
    other.mkdir()
    (other / "runs.csv").write_text("mine")
    for sources, target, cause in [
        (pair, other, "holds something else"),
        (pair, other / "runs.csv", "is a file"),
        (pair, study, "holds another study"),
        ([pair, out], out, "one of the sources"),
        ([out, out], tmp_path / "new", "given twice"),
        (other, tmp_path / "new", "neither a study"),
        (replace(pair, samples=pair.samples * 20_001), tmp_path / "new", "at most 20,000"),
    ]:
        with pytest.raises(InputError, match=cause):
            analyse(sources, target)
    assert (other / "runs.csv").read_text() == "mine"
    assert not (tmp_path / "new").exists()


def test_a_spreadsheet_gets_text_as_text_and_numbers_as_numbers():
    written = io.StringIO()
    write_csv(pd.DataFrame({"=a": ["=1+1", " @x", "-2+3", "ok"], "b": [-1.5, "+c", 2, 3]}), written)
    assert written.getvalue().splitlines() == ["'=a,b", "'=1+1,-1.5", "' @x,'+c", "'-2+3,2", "ok,3"]


def test_one_pair_is_reported_without_the_heavy_libraries(tmp_path):
    script = """
import sys, trajorg_analysis as ta
assert not {"numpy", "pydantic"} & set(sys.modules)
pair = ta.sample_from_arrays("pair", [(0, 0)], [(1, 1)])
ta.analyse(ta.Scene("room", ta.Region.rectangle(0, 0, 1, 1), [pair]), sys.argv[1])
print(sorted({"ray", "torch", "mlflow", "sklearn", "scipy.spatial"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True) == "[]\n"
