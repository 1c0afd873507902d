import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from study_tools import QUICK, contents, ids
from trajorg_analysis import InputError, analyse, read_study
from trajorg_analysis.studies.merge import merge_studies
from trajorg_rllib import run_study
from trajorg_rllib.study.config import load_config
from trajorg_rllib.study.shards import Shard

CONFIG = QUICK | {"seeds": 2, "sweep": [{"toy.steps": [2, 3]}, {"toy.options.N": [1]}]}


@given(st.integers(1, 9), st.integers(1, 5))
def test_shards_share_the_runs_evenly_and_keep_them_when_seeds_are_added(count, seeds):
    runs, grown = (load_config(CONFIG | {"seeds": n}).runs for n in (seeds, seeds + 2))
    shards = [Shard(number, count) for number in range(1, count + 1)]
    shares = [shard.share(runs) for shard in shards]
    assert sorted(run.name for share in shares for run in share) == sorted(r.name for r in runs)
    assert max(map(len, shares)) - min(map(len, shares)) <= 1
    for shard, share in zip(shards, shares, strict=True):
        assert shard.share(grown)[: len(share)] == share


@pytest.mark.parametrize("text", ["0/4", "5/4", "2", "1/0", "a/b", "", "1/99999999"])
def test_a_bad_shard_is_refused_before_anything_is_written(text, tmp_path):
    with pytest.raises(InputError, match="--shard should be I/N"):
        run_study(CONFIG, tmp_path / "out", shard=text)
    assert not list(tmp_path.iterdir())


def test_shards_together_are_the_unsharded_study(tmp_path, no_report):
    whole, folders = tmp_path / "whole", [tmp_path / "array" / str(i) for i in (1, 2, 3)]
    run_study(CONFIG, whole)
    for folder in folders:
        run_study(CONFIG, folder, shard=f"{folder.name}/3")
    together = {name: run for folder in folders for name, run in contents(folder).items()}
    np.testing.assert_equal(together, contents(whole))

    (merged,) = merge_studies(map(read_study, folders[::-1]))
    assert [run.name for run in merged.runs] == list(ids(whole))
    assert (merged.name, merged.notes) == ("array", [])
    (partial,) = merge_studies(map(read_study, folders[::2]))
    assert partial.notes == [
        "array has 4 of its 6 runs: of its 3 shards, these are not among the sources: 2."
    ]

    expected, found = analyse(whole, tmp_path / "a"), analyse(folders, tmp_path / "b")
    tables = [summary.runs.drop(columns="train_seconds") for summary in (expected, found)]
    pd.testing.assert_frame_equal(*tables)


def test_a_shard_beyond_the_last_run_is_an_empty_part(tmp_path, no_report):
    assert "has no runs" in run_study(QUICK, tmp_path / "2", shard="2/2").lines[0]
    run_study(QUICK, tmp_path / "1", shard="1/2")
    (merged,) = merge_studies([read_study(tmp_path / "2"), read_study(tmp_path / "1")])
    assert len(merged.runs) == 1 and not merged.notes
