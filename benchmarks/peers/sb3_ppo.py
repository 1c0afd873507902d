"""Stable-Baselines3's PPO at 2048/64/10. Prints half its steps a second: it trains one agent.

Its problem has 14 inputs and one action, and costs next to nothing.
"""

import time

import gymnasium
import numpy as np
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env

STEPS = 4 * 2048


class Drift(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (14,))
    action_space = gymnasium.spaces.Box(-1, 1, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state, self.steps = self.np_random.standard_normal(14, np.float32), 0
        return self.state, {}

    def step(self, action):
        self.state, self.steps = self.state + 0.05 * action, self.steps + 1
        return self.state, -abs(float(self.state[0])), self.steps == 100, False, {}


if __name__ == "__main__":
    # Its default networks are the paper's: 64-64 with tanh, for actor and critic apart.
    model = PPO("MlpPolicy", make_vec_env(Drift, 32), n_steps=64, ent_coef=0.01, device="cpu")
    model.learn(2048)
    start = time.process_time()
    model.learn(STEPS)
    print(STEPS / (time.process_time() - start) / 2)
