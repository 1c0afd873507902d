"""PPO for two agents with a policy each, on a batched arena."""

import math
from typing import Any

import numpy as np
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module import MultiRLModuleSpec, RLModuleSpec
from ray.rllib.policy.sample_batch import MultiAgentBatch, SampleBatch
from ray.rllib.utils.metrics import LEARNER_RESULTS

from trajorg_analysis.settings.declare import Settings
from trajorg_rllib.algorithms.base import ArenaAlgorithm, use_arena
from trajorg_rllib.algorithms.ppo.advantages import estimate_advantages
from trajorg_rllib.algorithms.ppo.learner import FusedLearner
from trajorg_rllib.algorithms.ppo.networks import ActorCritic
from trajorg_rllib.algorithms.rollout import Rollout
from trajorg_rllib.arenas.batched import agent_names
from trajorg_rllib.arenas.capture.settings import PPOSettings
from trajorg_rllib.arenas.env import ArenaEnv

AGENTS = agent_names(2)
STEPS_PER_ITERATION = 2**16  # spreads RLlib's cost per iteration over many buffers
CURVE_POINTS = 50


def pair_ppo_config(env: type[ArenaEnv], arena: Settings, ppo: PPOSettings, seed: int) -> PPOConfig:
    config = PPOConfig(algo_class=PairPPO).training(
        train_batch_size_per_learner=ppo.buffer,
        minibatch_size=ppo.minibatch,
        num_epochs=ppo.epochs,
        gamma=ppo.gamma,
        lambda_=ppo.gae_lambda,
        clip_param=ppo.clip,
        lr=ppo.lr,
        entropy_coeff=ppo.entropy,
        grad_clip=ppo.max_gradient_norm,
        grad_clip_by="global_norm",
        use_kl_loss=False,
        vf_clip_param=math.inf,
    )
    config.learners(learner_class=FusedLearner, learner_config_dict=ppo.model_dump())
    config.framework(torch_skip_nan_gradients=True)  # RLlib would hide NaNs; the learner raises
    config.multi_agent(policies=set(AGENTS), policy_mapping_fn=own_policy)
    network = ppo.model_dump(include={"hidden", "hidden_gain", "head_gain", "initial_log_std"})
    modules = {
        name: RLModuleSpec(ActorCritic, model_config=network | {"seed": seed, "agent": agent})
        for agent, name in enumerate(AGENTS)
    }
    config.rl_module(rl_module_spec=MultiRLModuleSpec(rl_module_specs=modules))
    steps = ppo.buffer // ppo.arenas
    return use_arena(
        config, env, arena, seed=seed, arenas=ppo.arenas, steps=steps, runners=ppo.env_runners
    )


def own_policy(agent_id: str, episode: Any = None, **kwargs: Any) -> str:
    return agent_id


class PairPPO(ArenaAlgorithm):
    """An iteration ends after STEPS_PER_ITERATION steps, or once `pause_at` episodes are done."""

    pause_at = math.inf

    @classmethod
    def get_default_config(cls) -> PPOConfig:
        return PPOConfig(algo_class=cls)

    def setup(self, config: Any) -> None:
        super().setup(config)
        self.planned_episodes = self.config.learner_config_dict["episodes"]
        self.tally |= {"returns": np.zeros((self.planned_episodes, 2), np.float32), "curves": []}

    def training_step(self) -> None:
        last_step = self.tally["env_steps"] + STEPS_PER_ITERATION
        while True:
            rollout = self.collect()
            tables = {
                name: self._training_table(rollout, agent)
                for agent, name in enumerate(AGENTS)
                if self.learner.should_module_be_updated(name)
            }
            last = self.tally["env_steps"] >= last_step or self.tally["episodes"] >= self.pause_at
            results = self.learner_group.update(
                batch=MultiAgentBatch(tables, rollout.env_steps()),
                timesteps={"episodes": self.tally["episodes"]},
                report=last,
            )
            self._keep_returns(rollout)
            if last:
                return self.metrics.aggregate(results, key=LEARNER_RESULTS)

    def _training_table(self, rollout: Rollout, agent: int) -> SampleBatch:
        name = AGENTS[agent]

        def rows(column: Any) -> Any:  # (steps, arenas, ...) to (transitions, ...)
            return np.ascontiguousarray(column.reshape(-1, *column.shape[2:]), np.float32)

        observations = rows(rollout.observations[:, agent])
        values = self.learner.values(name, observations).reshape(rollout.ended.shape)
        cut = rollout.ended.copy()
        cut[-1] = True
        goes_on = cut & ~rollout.terminated
        bootstraps = np.zeros_like(values)
        bootstraps[goes_on] = self.learner.values(
            name, rollout.next_observations[:, agent][goes_on]
        )
        rewards = np.ascontiguousarray(rollout.rewards[:, agent])
        advantages = estimate_advantages(
            rewards, values, bootstraps, cut, self.config.gamma, self.config.lambda_
        )
        return SampleBatch(
            {
                Columns.OBS: observations,
                Columns.ACTIONS: rows(rollout.actions[:, agent, :, None]),
                Columns.ADVANTAGES: rows(
                    (advantages - advantages.mean()) / (advantages.std() + 1e-8)
                ),
                Columns.VALUE_TARGETS: rows(advantages + values),
                **{key: rows(column[:, 0]) for key, column in rollout.columns[name].items()},
            }
        )

    def _keep_returns(self, rollout: Rollout) -> None:
        """Store the finished episodes' returns, and add a point to the curves when one is due."""
        tally, curves = self.tally, self.tally["curves"]
        room = tally["returns"][tally["episodes"] - len(rollout.returns) : tally["episodes"]]
        room[...] = rollout.returns[: len(room)]
        done, planned = min(tally["episodes"], self.planned_episodes), self.planned_episodes
        last = curves[-1]["step"] if curves else 0
        if done * CURVE_POINTS // planned > last * CURVE_POINTS // planned:
            point = {"step": done, "env_steps": tally["env_steps"]}
            for agent, name in enumerate(AGENTS):
                log_std = rollout.columns[name][Columns.ACTION_DIST_INPUTS][..., 1]
                point[f"reward_{agent}"] = float(tally["returns"][last:done, agent].mean())
                point[f"action_std_{agent}"] = math.exp(log_std.mean())
            curves.append(point)
