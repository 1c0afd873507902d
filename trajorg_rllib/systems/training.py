"""A study's run that trains an ArenaAlgorithm. Ray and torch are imported only to train."""

import json
import time
from collections.abc import Mapping
from copy import deepcopy
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium.spaces import Box

from trajorg_analysis.errors import InputError
from trajorg_analysis.garbage import long_import
from trajorg_rllib.algorithms.rollout import Rollout
from trajorg_rllib.arenas.batched import ArenaMaker, BatchedArena
from trajorg_rllib.policies.policy import Policy
from trajorg_rllib.policies.stored import read_policy, weights_file
from trajorg_rllib.systems.base import Job, Outcome

SECONDS_AT_A_TIME = 0.5
# The settings that shape each algorithm's networks, which a stored policy's `about` holds too.
NETWORK_SETTINGS = {
    "ppo": ("hidden", "activation", "normalise", "module"),
    "dqn": ("hidden", "symmetric"),
}


class TrainingJob(Job):
    """A subclass says what is trained, what is recorded on the way, and how a policy is tested."""

    make_arena: ArenaMaker
    section: str  # of the settings that hold the algorithm's: ppo or dqn
    planned_episodes: int

    def __init__(self, settings: Any, seed: int) -> None:
        super().__init__(settings, seed)
        self.history: dict[str, Any] = {"curves": []}  # arrays and JSON values, checkpointed

    def algorithm_config(self) -> Any:
        raise NotImplementedError

    def record(self, rollout: Rollout) -> None:
        """Add to `history`, after the update on that rollout."""
        raise NotImplementedError

    def test(self, policy: Policy) -> Outcome:
        """Play the test episodes with any policy that fits. Needs no training, and no Ray."""
        raise NotImplementedError

    def policy_of_each(self) -> dict[str, str]:
        """By agent, the name of the network that it trains."""
        raise NotImplementedError

    def arena_settings_of(self, policy: Policy) -> dict[str, Any]:
        """The arena's settings without which it would not fit that policy's spaces."""
        return {}

    @cached_property
    def one_arena(self) -> BatchedArena:
        """To ask for the agents, their spaces and the region."""
        return self.make_arena(1, np.random.default_rng(0))

    @cached_property
    def algorithm(self) -> Any:
        start = self.starting_policy()
        algorithm = self._new_algorithm()
        if start is not None:
            algorithm.start_from(start)
        return algorithm

    def _new_algorithm(self) -> Any:
        with long_import():  # of RLlib and torch
            config = self.algorithm_config()
        return config.build_algo()

    @property
    def episodes_done(self) -> int:
        return min(self.algorithm.progress.episodes, self.planned_episodes)

    @property
    def progress(self) -> float:
        return self.episodes_done / self.planned_episodes if self.planned_episodes else 1.0

    def advance(self) -> None:
        self.train_towards(self.planned_episodes)

    def train_towards(self, episodes: int) -> None:
        """Train until that many are done, or for a moment if they are far off."""
        deadline = time.monotonic() + SECONDS_AT_A_TIME

        def goes_on(rollout: Rollout) -> bool:
            self.record(rollout)
            return self.episodes_done < episodes and time.monotonic() < deadline

        self.algorithm.train_while(goes_on)

    def curves(self) -> list[dict[str, float]]:
        return self.history["curves"]

    def curve_point_is_due(self, points: int) -> bool:
        """For curves of that many points, evenly spaced over the episodes."""
        planned = self.planned_episodes
        return self.episodes_done * points // planned > self.last_curve_step * points // planned

    @property
    def last_curve_step(self) -> int:
        return int(self.curves()[-1]["step"]) if self.curves() else 0

    def starting_policy(self) -> Policy | None:
        """The stored policy that `weights` names, if it fits the other settings."""
        source = getattr(self.settings, self.section).weights
        if source is None:
            return None
        try:
            policy = read_policy(weights_file(source, self.name))
            self._refuse_other_networks(policy)
        except InputError as error:
            raise InputError(f"{self.section}.weights: {error}") from error
        return policy

    def refuse_other_arena(self, policy: Policy) -> None:
        """Raises, by the settings' names where it can, if `policy` cannot act in this arena."""
        _refuse_unless(self._arena_needs(policy))

    def _arena_needs(self, policy: Policy) -> dict[str, tuple[Any, Any]]:
        return {
            f"arena.{name}": (needed, getattr(self.settings.arena, name))
            for name, needed in self.arena_settings_of(policy).items()
        }

    def _refuse_other_networks(self, policy: Policy) -> None:
        trained_by = "dqn" if policy[0].about["kind"] == "q" else "ppo"
        if trained_by != self.section:
            raise InputError(f"those networks were trained by {trained_by.upper()}")
        own = getattr(self.settings, self.section).model_dump(mode="json")
        needs = self._arena_needs(policy)
        for name in NETWORK_SETTINGS[self.section]:
            needs[f"{self.section}.{name}"] = policy[0].about.get(name), own[name]
        _refuse_unless(needs)
        if policy[0].about.get("format") == 1 and self.acts_unlike_format_1():
            raise InputError("those networks were trained to act between -1 and 1")
        sources: dict[str, Any] = {}
        members = policy.members_for(self.one_arena.roster)
        for name, member in zip(self.policy_of_each().values(), members, strict=True):
            if sources.setdefault(name, member) is not member:
                apart = "dqn.decentralised=true" if self.section == "dqn" else "their ppo.policies"
                raise InputError(f"agents with unlike networks would share one; they need {apart}")

    def get_state(self) -> dict[str, Any]:
        state = self.algorithm.get_state()
        # RLlib's timers and running means play no part in training, and are Python objects.
        for part in (state, state["learner_group"]["learner"]):
            del part["metrics_logger"]
        return {"algorithm": state, "history": deepcopy(self.history)}

    def set_state(self, state: dict[str, Any]) -> None:
        if "tally" in state:
            if self.acts_unlike_format_1():
                return  # those weights would now mean other actions, so the run begins anew
            state = _from_format_1(state)
        if "algorithm" not in vars(self):  # the starting weights are not needed again
            self.algorithm = self._new_algorithm()
        self.algorithm.set_state(state["algorithm"])
        self.history = deepcopy(state["history"])

    def acts_unlike_format_1(self) -> bool:
        """There, PPO's mean action lay in [-1, 1] whatever the action space was."""
        space = self.one_arena.roster[0].action_space
        is_unit_range = isinstance(space, Box) and [*space.low, *space.high] == [-1, 1]
        return self.section == "ppo" and not is_unit_range

    def close(self) -> None:
        if "algorithm" in vars(self):
            self.algorithm.stop()


def _refuse_unless(needs: Mapping[str, tuple[Any, Any]]) -> None:
    """`needs` holds, by key, the value that some networks need and the value that it has."""
    changes = [
        f"{key}={needed if isinstance(needed, str) else json.dumps(needed, separators=(',', ':'))}"
        for key, (needed, given) in needs.items()
        if needed != given
    ]
    if changes:
        raise InputError(f"those networks need {' '.join(changes)}")


def _from_format_1(state: dict[str, Any]) -> dict[str, Any]:
    """There the algorithm's `tally` held its counts and the job's history."""
    algorithm = deepcopy(state)
    history = algorithm.pop("tally")
    algorithm["progress"] = {name: history.pop(name) for name in ("episodes", "env_steps")}
    # Turns were taken by changing this, and now follow from the episode count.
    algorithm["learner_group"]["learner"]["should_module_be_updated"] = None
    for runner in (algorithm["env_runner"], *algorithm["remote_runners"]):
        runner["arena"]["lengths"] = 0
    if algorithm["remote_runners"]:  # the local runner is idle, and now has one arena only
        del algorithm["env_runner"]
    return {"algorithm": algorithm, "history": history}
