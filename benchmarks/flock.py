"""Flock training beside stock RLlib's DQN, in steps of the whole flock per CPU second.

Run `python benchmarks/flock.py`. The rate functions need Ray to be running.
"""

import resource
import time
from contextlib import closing
from typing import Any

from threadpoolctl import threadpool_limits

from trajorg_rllib import ray_session
from trajorg_rllib.flock.settings import FLOCK, FlockSettings

VARIANTS: dict[str, dict[str, Any]] = {
    "10 agents": {"arena": {"agents": 10}},
    "1,000 agents": {"arena": {"agents": 1000}},
    "memory 8": {"arena": {"memory": 8}},
    "plain network": {"dqn": {"symmetric": False}},
    "decentralised": {"dqn": {"decentralised": True}},
    "entropy reward": {"arena": {"reward": "entropy"}},
}


def stock_rllib_rate(simulations: int = 3) -> float:
    """The same network and 25 minibatches of 500 per simulation, but no mirror images."""
    from ray.rllib.algorithms.dqn import DQNConfig
    from ray.rllib.core.rl_module.default_model_config import DefaultModelConfig

    from trajorg_rllib import FlockEnv

    network = DefaultModelConfig(
        fcnet_hiddens=[64, 64], fcnet_activation="relu", head_fcnet_hiddens=[]
    )
    stock = (
        DQNConfig()
        .environment(FlockEnv, disable_env_checking=True)
        .env_runners(num_env_runners=0, rollout_fragment_length=250)
        .multi_agent(policies={"flock"}, policy_mapping_fn=lambda *_, **__: "flock")
        .rl_module(model_config=network)
        .training(
            replay_buffer_config={"type": "MultiAgentEpisodeReplayBuffer", "capacity": 250},
            num_steps_sampled_before_learning_starts=0,
            train_batch_size_per_learner=500,
            training_intensity=50,  # transitions trained on per step of the flock
            dueling=False,
            double_q=False,
            gamma=0.9,
        )
        .reporting(min_sample_timesteps_per_iteration=250, min_time_s_per_iteration=0)
        .build_algo()
    )
    stock.train()
    start = time.process_time()
    for _ in range(simulations):
        stock.train()
    seconds = time.process_time() - start
    stock.stop()
    return simulations * 250 / seconds


def flock_rate(seconds: float = 5.0, **sections: Any) -> float:
    """Our training at the default settings, but for `sections`."""
    with closing(FLOCK.start(FlockSettings(**sections), seed=0)) as job:
        tally = job.algorithm.tally
        job.advance()  # loads the compiled code
        start, steps = time.process_time(), tally["env_steps"]
        while (spent := time.process_time() - start) < seconds:
            job.advance()
        return (tally["env_steps"] - steps) / spent


def peak_memory(counts: tuple[int, ...] = (80, 800)) -> list[float]:
    """The process's peak resident memory in MiB (on Linux), after each count of simulations."""
    peaks = []
    with closing(FLOCK.start(FlockSettings(dqn={"simulations": counts[-1]}), seed=0)) as job:
        for count in counts:
            while job.algorithm.tally["episodes"] < count:
                job.advance()
            peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
    return peaks


def main() -> None:
    with ray_session(cpus=1), threadpool_limits(1):
        early, late = peak_memory()  # first, before anything else raises the peak
        print(f"peak memory after 80 and 800 simulations: {early:.0f} and {late:.0f} MiB")
        stock, ours = stock_rllib_rate(), flock_rate()
        print(f"stock RLlib DQN: {stock:.0f} steps/s")
        print(f"trajorg: {ours:.0f} steps/s, {ours / stock:.0f} times stock")
        for name, sections in VARIANTS.items():
            print(f"{name}: {flock_rate(2.0, **sections):.0f} steps/s")


if __name__ == "__main__":
    main()
