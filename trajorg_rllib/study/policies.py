"""Load a finished run's policy, without Ray or torch."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from trajorg_analysis.studies.lookup import find_run
from trajorg_analysis.studies.record_format import WEIGHTS_FILE
from trajorg_rllib.arenas.batched import agent_names
from trajorg_rllib.policies.greedy import FlockPolicy
from trajorg_rllib.policies.stochastic import PairPolicy


def load_policy(study: str | Path, run: str | None = None) -> Callable[[Any], Any]:
    """The policy of the run with that name or MLflow id, acting as in its test episodes.

    It maps an env's dict of observations to its dict of actions, or a batched arena's
    observations (agents, arenas, features) to actions (agents, arenas).
    """
    found = find_run(Path(study), run)
    with np.load(found.artifact(WEIGHTS_FILE), allow_pickle=False) as stored:
        weights, seed = dict(stored), int(found.params["seed"])
    batched = PairPolicy(weights) if found.kind == "pair" else FlockPolicy(weights, seed)

    def policy(observations: Mapping[str, ArrayLike] | ArrayLike) -> Any:
        if not isinstance(observations, Mapping):
            return batched(np.asarray(observations))
        agents = agent_names(len(observations))
        actions = batched(np.array([observations[agent] for agent in agents])[:, None])
        return dict(zip(agents, actions if found.kind == "pair" else actions[:, 0], strict=True))

    return policy
