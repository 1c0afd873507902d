"""Studies that are made in this process: trained, or with policies that are set by hand."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pandas as pd

from study_tools import record_of
from trajorg_rllib import Policy
from trajorg_rllib.policies.actor import ActorPolicy
from trajorg_rllib.study.config import load_config
from trajorg_rllib.study.ray_session import without_ray
from trajorg_rllib.study.results import stored_outcome
from trajorg_rllib.study.shards import Shard

CAPTURE = {
    "seeds": 3,
    "sweep": {"arena.mode": ["cooperative", "mixed"]},
    "arena": {"episode_length": 25},
    "ppo": {"episodes": 200, "hidden": [16], "buffer": 512, "epochs": 2, "lr": 0.01},
    "test": {"episodes": 6, "rounds": 0},
    "analysis": {"min_exit_rate": 0},
}
CORRIDOR = {"system": "evaluation.corridor:Corridor", "seeds": 8, "test": {"episodes": 2}}


def make_study(folder, config, outcome_of, shard="1/1"):
    loaded = load_config(config)
    with record_of(folder, loaded) as record:
        for run in Shard.parse(shard).share(loaded.runs):
            job = loaded.system.start(loaded.system.settings.model_validate(run.settings), run.seed)
            record.finish(run, stored_outcome(run, outcome_of(job, run), [], 0.0))
    return folder


def trained(job, run):
    with without_ray(), closing(job):
        while job.progress < 1:
            job.advance()
        return job.finish()


def keeping_to(hand):
    about = {"kind": "actor", "features": 2, "choices": 2, "activation": "tanh"}
    layer = {"weight0": np.zeros((2, 2), np.float32), "bias0": np.eye(2, dtype=np.float32)[hand]}
    return ActorPolicy(about, {f"actor.{name}": array for name, array in layer.items()})


def odd_runs_keep_right(job, run):
    """Run 9 was still learning when its training ended."""
    walker = keeping_to(run.index % 2)
    outcome = job.test(Policy({agent.name: walker for agent in job.one_arena.roster}))
    course = np.linspace(0, 4, 5000) if run.index == 9 else np.full(5000, 4.0)
    rewards = pd.DataFrame({"reward_0": course, "reward_1": course})
    return replace(outcome, tables=outcome.tables | {"training_rewards": rewards})


def findings(*sources, **settings):
    """An analysis, without its report."""
    from trajorg_analysis.findings.examine import examine
    from trajorg_analysis.sources.opening import open_sources

    return examine(open_sources(sources, settings))
