"""Train CaptureEnv with one of RLlib's own algorithms, at RLlib's own speed.

python examples/stock_sac.py [ITERATIONS]
"""

import sys

from ray.rllib.algorithms.sac import SACConfig

from trajorg_rllib import CaptureEnv, ray_session


def train(iterations=10):
    config = (
        SACConfig()
        .environment(CaptureEnv, env_config={"layout": "dual", "episode_length": 30})
        .multi_agent(policies={"agent_0", "agent_1"}, policy_mapping_fn=lambda agent, _: agent)
        .training(
            replay_buffer_config={"type": "MultiAgentEpisodeReplayBuffer", "capacity": 100_000},
            num_steps_sampled_before_learning_starts=90,
        )
        .reporting(min_sample_timesteps_per_iteration=100, min_time_s_per_iteration=0)
    )
    with ray_session():  # or RLlib would start a Ray that is open to the network
        algorithm = config.build_algo()
        for _ in range(int(iterations)):
            result = algorithm.train()
            print("mean returns:", result["env_runners"]["agent_episode_returns_mean"])
        algorithm.stop()
    return result


if __name__ == "__main__":
    train(*sys.argv[1:])
