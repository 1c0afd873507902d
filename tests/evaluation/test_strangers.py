import json

import pytest

from trajorg_analysis import InputError
from trajorg_analysis.studies.stored import StoredRun, Study
from trajorg_rllib.evaluation.plan import plan_evaluation


def test_a_folder_alone_cannot_choose_a_function_and_its_arguments(tmp_path):
    made = tmp_path / "made"
    arena = {"env": "os:mkdir", "options": {"path": str(made)}}
    (tmp_path / "settings.json").write_text(json.dumps({"arena": arena}))
    (tmp_path / "weights.npz").touch()
    params = {"system": "pettingzoo", "index": "0", "seed": "1"}
    tags = {"trajorg.region": "[0, 0, 1, 1]"}
    run = StoredRun("id", "run=0", "FINISHED", params, {}, tags, tmp_path.joinpath)
    with pytest.raises(InputError, match=r"add arena\.env=os:mkdir"):
        plan_evaluation([Study("theirs", [run])], [])
    assert not made.exists()
