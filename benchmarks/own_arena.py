"""The NumPy arena of examples/my_lab/hunt.py under our PPO and stock RLlib's, on one core.

PYTHONPATH=examples python benchmarks/own_arena.py [ROUNDS]

Both have a policy per role, 32 arenas, and the paper's networks and batches. Rates are arena
steps per CPU second, after a first iteration, as medians of alternating rounds.
"""

import math
import sys
import time

import pandas as pd
import torch
from my_lab.hunt import Hunt
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module.default_model_config import DefaultModelConfig

from trajorg_rllib import ArenaEnv, ArenaPPOConfig, ray_session

SECONDS = 5  # the least that each is timed for in a round


class HuntEnv(ArenaEnv):
    arena_type = Hunt


def stock():
    networks = DefaultModelConfig(fcnet_hiddens=[64, 64], vf_share_layers=False, free_log_std=True)
    config = PPOConfig().rl_module(model_config=networks)
    config.training(use_kl_loss=False, vf_clip_param=math.inf)
    # Without these, RLlib searches every gradient for NaNs twice, and checks each new env.
    return config.framework(torch_skip_nan_gradients=True).environment(disable_env_checking=True)


def build(config):
    config.environment(HuntEnv).env_runners(num_env_runners=0, num_envs_per_env_runner=32)
    config.multi_agent(
        policies={"predator", "prey"}, policy_mapping_fn=lambda agent, _: agent.partition("_")[0]
    )
    config.training(train_batch_size_per_learner=2048, minibatch_size=64, num_epochs=10)
    config.training(lr=3e-4, lambda_=0.95, clip_param=0.2, entropy_coeff=0.01, grad_clip=0.5)
    return config.debugging(seed=0).build_algo()


def steps_after_iteration(algorithm):
    return algorithm.train()["env_runners"]["num_env_steps_sampled_lifetime"]


def main(rounds=3):
    torch.set_num_threads(1)
    algorithms = {"ours": build(ArenaPPOConfig()), "stock": build(stock())}
    steps = {name: steps_after_iteration(algorithm) for name, algorithm in algorithms.items()}
    results = []
    for _ in range(int(rounds)):
        rates = {}
        for name, algorithm in algorithms.items():
            before, start = steps[name], time.process_time()
            while (spent := time.process_time() - start) < SECONDS:
                steps[name] = steps_after_iteration(algorithm)
            rates[name] = (steps[name] - before) / spent
        results.append(rates | {"ours / stock": rates["ours"] / rates["stock"]})
    print(pd.DataFrame(results).agg(["median", "min", "max"]).T.round(1).to_string())


if __name__ == "__main__":
    with ray_session(cpus=1):
        main(*sys.argv[1:])
