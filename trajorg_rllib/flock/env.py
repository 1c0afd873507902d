"""The flock for any RLlib algorithm."""

from trajorg_rllib.flock.arena import FlockArena
from trajorg_rllib.rollout.env import ArenaEnv


class FlockEnv(ArenaEnv):
    """Agents `agent_0`, `agent_1`, ... Reset options: `positions` and `headings`."""

    arena_type = FlockArena
