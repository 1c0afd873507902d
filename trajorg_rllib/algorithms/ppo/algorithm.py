"""PPO for any agents and any sharing of policies, on a batched arena."""

import math
from copy import deepcopy
from typing import Any

import numpy as np
from numpy.typing import NDArray
from ray.rllib.core.columns import Columns
from ray.rllib.policy.sample_batch import MultiAgentBatch, SampleBatch

from trajorg_rllib.algorithms.base import ArenaAlgorithm
from trajorg_rllib.algorithms.ppo.advantages import estimate_advantages
from trajorg_rllib.algorithms.ppo.networks import is_plain
from trajorg_rllib.algorithms.ppo.scaling import Scaling
from trajorg_rllib.algorithms.rollout import Rollout
from trajorg_rllib.arenas.agents import column_labels
from trajorg_rllib.policies.actor import ActorPolicy
from trajorg_rllib.policies.agent import AgentPolicy, describe_spaces
from trajorg_rllib.policies.module import ModulePolicy, load_state
from trajorg_rllib.policies.policy import Policy


class ArenaPPO(ArenaAlgorithm):
    """Built by an ArenaPPOConfig. An iteration is one buffer and its update."""

    @classmethod
    def get_default_config(cls) -> Any:
        from trajorg_rllib.algorithms.ppo.config import ArenaPPOConfig  # which names this class

        return ArenaPPOConfig(cls)

    def prepare(self) -> None:
        self.scalings = {
            module_id: Scaling(self.config.normalise, group.like.features)
            for module_id, group in self.groups.items()
        }

    def learn_once(self) -> Rollout:
        moments = {module_id: own.observations for module_id, own in self.scalings.items()}
        rollout = self.collect(moments=moments)
        batches = {}
        for module_id, group in self.groups.items():
            learns = self._learns_now(module_id) and bool(rollout.acted[:, group.agents].any())
            rewards = np.ascontiguousarray(rollout.rewards[:, group.agents])
            rewards = self.scalings[module_id].scale(
                rewards, rollout.ended, self.config.gamma, learns
            )
            if learns:
                batches[module_id] = self.training_batch(rollout, module_id, rewards)
        self.learner_group.update(
            batch=MultiAgentBatch(batches, rollout.env_steps()),
            timesteps={"episodes": self.progress.episodes},
        )
        return rollout

    def _learns_now(self, module_id: str) -> bool:
        """The turn follows from the episode count, so a restored run takes the same turns."""
        turns = self.config.turns
        if module_id in turns:
            turn = self.progress.episodes // self.config.turn_episodes
            if module_id != turns[turn % len(turns)]:
                return False
        return self.learner.should_module_be_updated(module_id)

    def training_batch(
        self, rollout: Rollout, module_id: str, rewards: NDArray[np.float64]
    ) -> SampleBatch:
        """A row for each step at which one of the module's agents acted, by step, agent and arena.

        `rewards` is (steps, those agents, arenas).
        """
        agents, _, like, bounds = self.groups[module_id]
        scaling, acted = self.scalings[module_id], rollout.acted[:, agents]
        all_acted = acted.all()

        def rows(column: NDArray[Any]) -> NDArray[Any]:
            """From (steps, agents, arenas, ...) to (transitions, ...)."""
            kept = column.reshape(-1, *column.shape[3:]) if all_acted else column[acted]
            return np.ascontiguousarray(kept)

        seen = rows(rollout.observations[:, agents, :, : like.features])
        inputs = scaling.normalise(seen)
        values = np.zeros(acted.shape, np.float32)
        values[acted] = self.learner.values(module_id, inputs)

        bootstrapped = rollout.bootstrapped(agents)
        bootstraps = np.zeros_like(values)
        following = rollout.next_observations[:, agents, :, : like.features][bootstrapped]
        if len(following):
            bootstraps[bootstrapped] = self.learner.values(module_id, scaling.normalise(following))
        scaling.see_observations(seen)  # only now, since the actor acted by the old statistics

        stays = np.ascontiguousarray(rollout.stays[:, agents])
        gamma, gae_lambda = float(self.config.gamma), float(self.config.lambda_)
        advantages = rows(
            estimate_advantages(
                rewards, values, bootstraps, stays, rollout.cuts(), gamma, gae_lambda
            )
        )
        standardised = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        actions = rows(rollout.actions[:, agents, :, : like.action_size])
        return SampleBatch(
            {
                Columns.OBS: inputs,
                Columns.ACTIONS: (
                    actions[:, 0].astype(np.int64) if bounds is None else actions.astype(np.float32)
                ),
                Columns.ADVANTAGES: standardised.astype(np.float32),
                Columns.VALUE_TARGETS: (advantages + rows(values)).astype(np.float32),
                **{name: rows(column) for name, column in rollout.columns[module_id].items()},
            }
        )

    def exploration(self, rollout: Rollout) -> dict[str, float]:
        """σ of a Gaussian policy, in half-widths of its range; the entropy of any other."""
        found = {}
        for label, (module_id, group) in zip(
            column_labels(list(self.groups)), self.groups.items(), strict=True
        ):
            columns, size = rollout.columns[module_id], group.like.action_size
            inputs = columns[Columns.ACTION_DIST_INPUTS]
            if group.bounds is not None and inputs.shape[-1] == 2 * size:
                found[f"action_std_{label}"] = math.exp(inputs[..., size:].mean())
            else:
                found[f"entropy_{label}"] = -float(columns[Columns.ACTION_LOGP].mean())
        return found

    def policies_of(self, module_id: str) -> list[AgentPolicy]:
        module, group = self.learner.module[module_id], self.groups[module_id]
        statistics = self.scalings[module_id].to_arrays()
        about = {name: module.model_config[name] for name in ("hidden", "activation")}
        about["normalise"] = self.config.normalise
        if not is_plain(module):
            about["model_config"] = dict(module.model_config)
            return [ModulePolicy.around(deepcopy(module), statistics, **about)] * group.size
        about |= {"kind": "actor"} | describe_spaces(group.like.features, group.like.action_space)
        return [ActorPolicy(about, module.to_arrays() | statistics)] * group.size

    def start_from(self, policy: Policy) -> None:
        members = policy.members_for(self.roster)
        for module_id, agents in self.agents_of.items():
            module, arrays = self.learner.module[module_id], members[agents[0]].arrays
            if is_plain(module):
                module.load(arrays)
            else:
                load_state(module, arrays)
            self.scalings[module_id].load(arrays)

    def get_state(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        scalings = {
            module_id: scaling.to_arrays() | {"discounted": scaling.discounted.copy()}
            for module_id, scaling in self.scalings.items()
        }
        return super().get_state(*args, **kwargs) | {"scalings": scalings}

    def set_state(self, state: dict[str, Any]) -> None:
        super().set_state(state)
        for module_id, arrays in state.get("scalings", {}).items():
            self.scalings[module_id].load(arrays)
