"""One run in the capture arena."""

from typing import Any

from trajorg_rllib.arenas.capture.arena import CaptureArena
from trajorg_rllib.arenas.capture.settings import LAYOUTS
from trajorg_rllib.policies.policy import Policy
from trajorg_rllib.systems.arena_job import ArenaJob


class CaptureJob(ArenaJob):
    arena_type = CaptureArena

    def runs_users_code(self) -> bool:
        return self.settings.arena.layout not in LAYOUTS

    def arena_settings_of(self, policy: Policy) -> dict[str, Any]:
        return {"observed_targets": (policy[0].features - 8) // 2}
