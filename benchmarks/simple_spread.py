"""Our PPO and stock RLlib's on mpe2's simple_spread, at equal steps and settings.

python benchmarks/simple_spread.py [ours] [stock]

The return is the sum over the three agents, and the mean of the last 400 training episodes.
"""

import math
import sys
import time

from mpe2 import simple_spread_v4
from ray import tune
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module.default_model_config import DefaultModelConfig
from ray.rllib.env.wrappers.pettingzoo_env import ParallelPettingZooEnv

import trajorg_rllib

SEEDS = (0, 1, 2)
BUFFERS = 100


def stock():
    networks = DefaultModelConfig(fcnet_hiddens=[64, 64], vf_share_layers=False)
    config = PPOConfig().rl_module(model_config=networks)
    config.training(use_kl_loss=False, vf_clip_param=math.inf)
    return config.framework(torch_skip_nan_gradients=True).environment(disable_env_checking=True)


def ours():
    return trajorg_rllib.ArenaPPOConfig()


def train(config, seed):
    """The final return, and the steps per CPU second."""
    config.environment("simple_spread").debugging(seed=seed)
    config.env_runners(num_env_runners=0, num_envs_per_env_runner=32)
    config.multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
    config.training(train_batch_size_per_learner=2048, minibatch_size=256, num_epochs=10)
    config.training(gamma=0.9)  # episodes have 25 steps
    config.training(lr=1e-3, lambda_=0.95, clip_param=0.2, entropy_coeff=0.01, grad_clip=0.5)
    algorithm = config.reporting(metrics_num_episodes_for_smoothing=400).build_algo()
    first = algorithm.train()["env_runners"]
    start = time.process_time()
    for _ in range(BUFFERS - 1):
        last = algorithm.train()["env_runners"]
    seconds = time.process_time() - start
    algorithm.stop()
    steps = last["num_env_steps_sampled_lifetime"] - first["num_env_steps_sampled_lifetime"]
    return first["episode_return_mean"], last["episode_return_mean"], steps / seconds


if __name__ == "__main__":
    chosen = [make for make in (ours, stock) if make.__name__ in sys.argv or len(sys.argv) == 1]
    with trajorg_rllib.ray_session(cpus=1):
        tune.register_env(
            "simple_spread", lambda _: ParallelPettingZooEnv(simple_spread_v4.parallel_env())
        )
        for seed in SEEDS:
            for make in chosen:
                before, after, rate = train(make(), seed)
                print(
                    f"{make.__name__}, seed {seed}: the return goes from {before:.1f}"
                    f" to {after:.1f}, at {rate:.0f} steps per CPU second",
                    flush=True,
                )
