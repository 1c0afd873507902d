"""Sequential training: the two agents take turns to learn."""

from typing import Any

from ray.rllib.callbacks.callbacks import RLlibCallback

from trajorg_rllib.arenas.batched import agent_names


class TakeTurns(RLlibCallback):
    """After each buffer, freeze all but agent (episodes done // `turn_episodes`) mod 2.

    It keeps no state of its own, so a restored run takes the same turns.
    """

    def on_sample_end(self, *, algorithm: Any, **kwargs: Any) -> None:
        turn = algorithm.tally["episodes"] // algorithm.config.learner_config_dict["turn_episodes"]
        # The learner reads its own copy of the config; the algorithm's is frozen.
        algorithm.learner.config.multi_agent(policies_to_train=[agent_names(2)[turn % 2]])
