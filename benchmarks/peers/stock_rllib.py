"""Stock RLlib on our MultiAgentEnvs. Prints arena steps a second, after a warm-up iteration.

python benchmarks/peers/stock_rllib.py capture|flock
"""

import math
import sys
import time

from ray.rllib.algorithms.dqn import DQNConfig
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module.default_model_config import DefaultModelConfig

from trajorg_rllib import CaptureEnv, FlockEnv, ray_session

ITERATIONS = 2


def capture():
    """2048/64/10 with the paper's networks. 32 envs share each forward pass, as ours do."""
    networks = DefaultModelConfig(fcnet_hiddens=[64, 64], vf_share_layers=False, free_log_std=True)
    return (
        PPOConfig()
        .environment(CaptureEnv, disable_env_checking=True)
        .env_runners(num_env_runners=0, num_envs_per_env_runner=32)
        .multi_agent(policies={"agent_0", "agent_1"}, policy_mapping_fn=lambda agent, _: agent)
        .rl_module(model_config=networks)
        .training(train_batch_size_per_learner=2048, minibatch_size=64, num_epochs=10)
        .training(lr=3e-4, lambda_=0.95, clip_param=0.2, entropy_coeff=0.01, grad_clip=0.5)
        .training(use_kl_loss=False, vf_clip_param=math.inf)
    )


def flock():
    """Our network and 25 minibatches of 500 per simulation, but without the mirror images."""
    network = DefaultModelConfig(
        fcnet_hiddens=[64, 64], fcnet_activation="relu", head_fcnet_hiddens=[]
    )
    return (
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
    )


def steps_after_iteration(algorithm):
    return algorithm.train()["env_runners"]["num_env_steps_sampled_lifetime"]


if __name__ == "__main__":
    config = {"capture": capture, "flock": flock}[sys.argv[1]]()
    with ray_session(cpus=1):
        # Without this, RLlib searches every gradient for NaNs twice.
        algorithm = config.framework(torch_skip_nan_gradients=True).build_algo()
        before, start = steps_after_iteration(algorithm), time.process_time()
        steps = [steps_after_iteration(algorithm) for _ in range(ITERATIONS)][-1] - before
        print(steps / (time.process_time() - start))
        algorithm.stop()
