"""The capture arena for any RLlib algorithm."""

from trajorg_rllib.arenas.capture.arena import CaptureArena
from trajorg_rllib.arenas.env import ArenaEnv


class CaptureEnv(ArenaEnv):
    """Agents `agent_0` and `agent_1`. Reset options: `positions`, `headings`, `targets`."""

    arena_type = CaptureArena
