"""A study's run that trains an ArenaAlgorithm."""

from typing import Any

from ray.rllib.core import COMPONENT_LEARNER, COMPONENT_LEARNER_GROUP, COMPONENT_METRICS_LOGGER

from trajorg_rllib.study.system import Job


class TrainingJob(Job):
    """A subclass gives `algorithm_config`, `progress` and `finish`."""

    def __init__(self, settings: Any, seed: int) -> None:
        super().__init__(settings, seed)
        self.algorithm = self.algorithm_config().build_algo()

    def algorithm_config(self) -> Any:
        raise NotImplementedError

    def advance(self) -> None:
        self.algorithm.train()

    def curves(self) -> list[dict[str, float]]:
        return self.algorithm.tally.get("curves", [])

    def get_state(self) -> dict[str, Any]:
        state = self.algorithm.get_state()
        # RLlib's timers and running means play no part in training, and are Python objects.
        for part in (state, state[COMPONENT_LEARNER_GROUP][COMPONENT_LEARNER]):
            del part[COMPONENT_METRICS_LOGGER]
        return state

    def set_state(self, state: dict[str, Any]) -> None:
        self.algorithm.set_state(state)

    def close(self) -> None:
        self.algorithm.stop()
