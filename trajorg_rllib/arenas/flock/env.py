"""The flock for any RLlib algorithm."""

from trajorg_rllib.arenas.env import ArenaEnv
from trajorg_rllib.arenas.flock.arena import FlockArena


class FlockEnv(ArenaEnv):
    """Agents `agent_0`, `agent_1`, ... Reset options: `positions` and `headings`."""

    arena_type = FlockArena
