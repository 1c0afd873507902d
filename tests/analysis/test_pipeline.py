import io
import json
import runpy
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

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
    find_clusters,
    measure,
    pipeline,
    read_scene,
    read_study,
    sample_from_arrays,
)
from trajorg_analysis.data.samples import Repair
from trajorg_analysis.files import write_csv
from trajorg_analysis.findings.examine import examine
from trajorg_analysis.sources.opening import open_sources

INDICES = ["coverage", "overlap", "spreading"]
EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def summary(study, tmp_path_factory):
    return analyse_study(shutil.copytree(study, tmp_path_factory.mktemp("moved") / "study"))


def test_a_study_is_clustered_with_its_own_settings_and_its_sweep_is_compared(summary):
    (found,) = json.loads((summary.report.parent / "clusters.json").read_text())
    assert (found["k"], found["clear"], found["k_chosen_by"]) == (2, True, "set")
    assert (found["groups"], found["confounded_by"], found["dependent"]) == (2, [], False)
    assert [row["share"] for row in found["phases"]["arena.mode"]] == [1, 0, 0, 1]
    comparisons = pd.read_csv(summary.report.parent / "comparisons.csv")
    assert set(comparisons[comparisons["differs"]]["condition"]) == {"arena.mode"}


def test_runs_csv_has_recomputed_indices_and_a_row_for_a_dropped_run(summary):
    runs = pd.read_csv(summary.report.parent / "runs.csv", dtype={"cluster": str}, index_col="run")
    assert len(runs) == 13
    assert runs["coverage"].between(0.1, 0.4).all()  # the store says -1
    assert runs.index[~runs["converged"]].tolist() == ["ramp"]
    assert runs["cluster"].value_counts().to_dict() == {"1": 6, "2": 6}
    assert runs["paper_cluster"].value_counts().to_dict() == {1: 6, 2: 6}
    assert runs.loc["'=1+1", ["seed", "arena.mode", "settled_at"]].tolist() == [102, "apart", 4000]


def test_runs_with_no_row_are_named_with_their_cause(study):
    causes = {name: why.split()[0] for name, why in measure(study).attrs["left_out"].items()}
    assert causes == {"blown up": "failed:", "cut short": "unfinished:", "torn": "Cannot"}


@pytest.mark.parametrize("region", [(0, 0, 20, 10), (-1, -1, 21, 11)])
def test_the_museums_styles_are_found_with_and_without_a_margin(region):
    visitors = runpy.run_path(str(EXAMPLES / "make_visitors.py"))["visitors"]
    table = measure(read_scene(visitors(), region=region))
    found = find_clusters(table)
    assert found.clear
    assert set(zip(found.labels, table["style"], strict=True)) == {
        (1, "apart"),
        (2, "following"),
        (3, "together"),
    }


def test_groups_are_clustered_apart_and_the_caller_overrides_the_study(study):
    groups = {"arena.mode": [["apart"]], "arena.layout": [["dual", "uniform"]]}
    settings = AnalysisSettings(groups=groups, clusters=1, cell_size=0.5)
    analysis = examine(open_sources(study, settings))
    assert [(each.name, len(each.table)) for each in analysis.findings] == [
        ("arena.mode = apart; arena.layout = dual, uniform", 6),
        ("arena.mode = straight; arena.layout = dual, uniform", 6),
    ]
    assert analysis.table["coverage"].min() >= 0.5
    with pytest.raises(InputError, match=r"arena\.layot"):
        examine(open_sources(study, {"groups": {"arena.layot": [["dual"]]}}))


def test_a_study_with_nothing_left_still_gets_a_report(study, tmp_path):
    whole = read_study(study)
    for names in (["ramp", "torn"], ["blown up"], []):
        found = analyse(replace(whole, runs=[r for r in whole.runs if r.name in names]), tmp_path)
        assert found.analyses == [] and found.report.is_file()
        assert len(pd.read_csv(tmp_path / "runs.csv")) == ("ramp" in names)


def test_a_recording_counts_once(tmp_path):
    room = scene("pair", ["together", "apart"])
    analyse(room, tmp_path)
    twice = measure([room, tmp_path])
    assert twice["pair"].tolist() == ["pair0", "pair1"]
    assert twice.attrs["left_out"]["pair0"] == "it is pair0 of pair again"
    copies = measure(replace(room, samples=room.samples * 2))
    assert copies["dropped"].notna().tolist() == [False, False, True, True]


def test_an_analysis_folder_keeps_its_scenes_whole(tmp_path):
    rng = np.random.default_rng(0)
    shoal = sample_from_arrays("shoal", *rng.random((5, 2, 20, 3)), columns={"n": np.int64(5)})
    tracks = tuple(replace(each, weights=rng.random(40), name="a") for each in shoal.members)
    repair = Repair(1, "left out as a jump", 1, np.ones((1, 3)))
    shoal = replace(shoal, members=tracks, repairs=(repair,), windowed=True, dropped="doubtful")
    tank = Scene("tank", Region.box(0, 0, 0, 1, 1, 1, periodic=True), [shoal], length_unit="cm")
    pair = sample_from_arrays("pair", *rng.random((2, 9, 2)), region=Region.circle(0.5, 0.5, 0.6))
    dish = Scene("dish", Region.polygon([(0, 0), (1, 0), (0, 1)]), [pair], ["a note"], {"x": "why"})
    analyse([tank, dish], tmp_path / "out")
    moved = (tmp_path / "out").rename(tmp_path / "moved")

    pd.testing.assert_frame_equal(measure(moved), measure([tank, dish]))
    for stored, given in zip(open_sources(moved).scenes, [tank, dish], strict=True):
        assert replace(stored, samples=[]) == replace(given, samples=[])
    assert open_sources(moved).sample(0).repairs[0].positions.tolist() == [[1, 1, 1]]


def test_an_analysis_folder_of_format_1_opens_and_keeps_its_settings_when_cut_again(tmp_path):
    points = {"episode": 0, "id": np.int8([0, 1] * 2), "t": 0.0, "x": [0, 3.0, 0, 1], "y": 0.0}
    pd.DataFrame(points | {"sample": [0, 0, 1, 1]}).to_parquet(tmp_path / "tracks.parquet")
    samples = [{"name": name, "columns": {"missing_share": 0.5, "sex": "f"}} for name in "ab"]
    room = {"name": "room", "region": [[0, 0], [4, 0], [4, 2], [0, 2]], "inferred": True}
    room |= {"notes": [], "left_out": {}, "samples": samples}
    record = {"written_by": "trajorg", "format": 1, "figures": [], "studies": [], "scenes": [room]}
    record["settings"] = {"cell_size": 0.5, "clusters": None}
    (tmp_path / "analysis.json").write_text(json.dumps(record))

    assert analyse(tmp_path, tmp_path, {"clusters": 2}).analyses[0]["k"] == 2
    table = measure(tmp_path)
    assert table[INDICES].to_numpy().tolist() == [[1, 0, 0.75], [0.5, 0, 0.25]]
    assert table.attrs["conditions"] == ["sex"]
    assert open_sources(tmp_path).settings.clusters == 2


def test_sources_that_disagree_say_so_and_a_folder_never_chooses_code_to_run(study, tmp_path):
    assert "clusters" in open_sources([study, scene("room", ["apart"])]).notes[0]
    whole = read_study(study)
    stranger = replace(whole, config={"analysis": {"indices": ["os:abort"]}})
    with pytest.raises(InputError, match="only run if you name it yourself"):
        measure(stranger)
    assert "speed" in measure(stranger, indices=["speed"])


def test_pairs_that_cannot_be_measured_are_dropped_and_a_given_column_is_not_lost():
    gap, here, away = (np.nan, np.nan), (0.5, 0.5), (7, 7)
    samples = [
        sample_from_arrays("shifts", [here, gap], [gap, here], columns={"cluster": "mine"}),
        sample_from_arrays("elsewhere", [away], [away], columns={"overlap": "much"}),
    ]
    runs = measure(Scene("room", UNIT, samples))
    assert [reason.split()[-1] for reason in runs["dropped"]] == ["time", "region"]
    assert (runs["cluster (given)"][0], runs["overlap (given)"][1]) == ("mine", "much")


def test_an_interrupted_analysis_leaves_the_last_one_whole(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    analyse(scene("pair", ["apart"]), tmp_path)
    before = contents()
    monkeypatch.setattr(pipeline, "write_report", interrupt)
    with pytest.raises(KeyboardInterrupt):
        analyse(scene("other", ["together"]), tmp_path)
    assert contents() == before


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
        (other, tmp_path / "new", "not a study"),
        (pair.samples, tmp_path / "new", "Put samples in a Scene"),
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
