"""Studies that release 0.1.0 wrote, made here by its own code, can be asked new questions."""

import subprocess

import pandas as pd
import pytest

from evaluation.test_evaluate import assert_repeats
from study.test_first_release import release  # noqa: F401
from study_tools import TRAJORG, ids, run_to_the_end
from trajorg_rllib import evaluate

pytestmark = pytest.mark.long
STUDIES = {
    "capture": ["ppo.episodes=1000", "test.episodes=20", "seeds=2"],
    "flock": ["dqn.simulations=30", "test.simulations=2", "arena.agents=12"],
}


@pytest.mark.parametrize("system", STUDIES)
def test_its_tests_are_repeated_and_its_strangers_meet(system, release, tmp_path):  # noqa: F811
    study, same, noisy = (tmp_path / name for name in ("study", "same", "noisy"))
    subprocess.run(
        [*TRAJORG, "run", system, *STUDIES[system], "--out", study], check=True, **release
    )
    evaluate(study, same)
    assert_repeats(study, same)
    evaluate(study, noisy, ["arena.noise=1"])
    changes = pd.read_csv(noisy / "changes.csv").set_index("measure")
    assert changes.loc["reward", "trained"] == pytest.approx(
        pd.read_csv(study / "runs.csv")["reward"].mean()
    )
    assert changes.loc["spreading", "difference"] != 0
    if system == "capture":
        before = ids(study)
        run_to_the_end(study / "config.yaml", "--out", study)
        assert ids(study) == before and len(pd.read_csv(study / "cross_play.csv")) == 4
        assert (study / "cross_play.csv").read_text() == (same / "cross_play.csv").read_text()
