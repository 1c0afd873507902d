"""rejax's PPO at 2048/64/10. Prints half its steps per CPU second: it trains one agent.

The rate is the better of one seed and 16 at once, without compiling and without evaluation. Its
problem has 14 inputs and one action, and costs next to nothing.
"""

import time
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from gymnax.environments import environment, spaces
from rejax import PPO

STEPS = 128 * 2048  # of one training, over all its seeds
REPEATS = 4  # so that it lasts about as long as `trajorg run capture`, with which it takes turns


class Drift(environment.Environment):
    def reset(self, key, params):
        state = jax.random.normal(key, (14,))
        return state, (state, 0)

    def step(self, key, state, action, params):
        """The five values that rejax expects. gymnax's own `step` gives six."""
        moved, steps = state[0] + 0.05 * action, state[1] + 1
        done = steps == 100
        observation, state = jax.tree.map(
            partial(jax.lax.select, done), self.reset(key, params), (moved, (moved, steps))
        )
        return observation, state, -jnp.abs(moved[0]), done, {}

    def action_space(self, params=None):
        return spaces.Box(-1, 1, (1,))

    def observation_space(self, params=None):
        return spaces.Box(-jnp.inf, jnp.inf, (14,))


def compiled_training(seeds):
    steps = STEPS // seeds
    ppo = PPO.create(
        env=Drift(),
        agent_kwargs={"activation": "tanh", "hidden_layer_sizes": (64, 64)},
        num_envs=32,
        num_steps=64,
        num_minibatches=32,
        num_epochs=10,
        max_grad_norm=0.5,
        total_timesteps=steps,
        eval_freq=steps,
        skip_initial_evaluation=True,
    ).replace(eval_callback=lambda *_: ())

    def train(key):
        state, _ = ppo.train(key)
        return state.actor_ts.params, state.critic_ts.params

    keys = jax.random.split(jax.random.PRNGKey(0), seeds)
    function, argument = (train, keys[0]) if seeds == 1 else (jax.vmap(train), keys)
    return partial(jax.jit(function).lower(argument).compile(), argument)


def cpu_seconds(training):
    start = time.process_time()
    jax.block_until_ready(training())
    return time.process_time() - start


if __name__ == "__main__":
    trainings = [compiled_training(seeds) for seeds in (1, 16)]
    seconds = np.array([[cpu_seconds(training) for training in trainings] for _ in range(REPEATS)])
    print(STEPS / seconds.mean(axis=0).min() / 2)
