"""A run's weights file, which is the same for all algorithms, and the way to a stored policy.

It is a NumPy .npz without pickles. `description` is JSON text: `format`, `seed`, `policies` (each
one's `about`, by name) and `agents` (each agent's policy). The other entries are
`<policy>.<array>`.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from trajorg_analysis.errors import InputError
from trajorg_analysis.studies.record_format import STUDY_FILE, WEIGHTS_FILE
from trajorg_rllib.arenas.agents import agent_names
from trajorg_rllib.policies.actor import ActorPolicy
from trajorg_rllib.policies.agent import AgentPolicy, Arrays
from trajorg_rllib.policies.policy import Policy
from trajorg_rllib.policies.q_network import QPolicy

FORMAT = 2
DESCRIPTION = "description"


def load_policy(study: str | Path, run: str | None = None) -> Policy:
    """A finished run's policy, which acts as in its test episodes.

    This starts no Ray, and imports torch only for a run with a `ppo.module`.

    Parameters
    ----------
    study
        A study's folder, FOLDER/RUN, or a run's weights.npz.
    run
        The run's name in runs.csv, or its MLflow id. A study of one run needs none.

    Examples
    --------
    >>> policy = load_policy("out/capture")  # doctest: +SKIP
    >>> env.step(policy(observations))  # doctest: +SKIP
    >>> policy["agent_0"](observations["agent_0"])  # doctest: +SKIP
    """
    if Path(study).is_file() and run is None:
        return read_policy(Path(study))
    from trajorg_analysis.studies.lookup import find_run

    found = find_run(Path(study), run)
    policy = read_policy(found.artifact(WEIGHTS_FILE))
    if found.kind == "flock":  # format 1 does not list the agents that share its network
        names = agent_names(int(found.params["arena.agents"]))
        policy = Policy(dict(zip(names, policy.members(names), strict=True)))
    return Policy(policy, int(found.params["seed"]))


def weights_file(source: str, run_name: str | None = None) -> Path:
    """The file that a `weights` setting names: in a study of several runs, that of the namesake."""
    path = Path(source)
    if path.is_file():
        return path
    from trajorg_analysis.studies.lookup import find_run

    if run_name and (path / STUDY_FILE).is_file():
        try:
            return find_run(path, run_name).artifact(WEIGHTS_FILE)
        except InputError as no_namesake:
            try:
                return find_run(path).artifact(WEIGHTS_FILE)  # a lone run serves all
            except InputError:
                raise no_namesake from None
    return find_run(path).artifact(WEIGHTS_FILE)


def read_policy(file: Path) -> Policy:
    """From a weights file of any format so far."""
    try:
        with np.load(file, allow_pickle=False) as stored:
            return policy_from_arrays(dict(stored))
    except InputError:
        raise
    except (OSError, LookupError, TypeError, ValueError, EOFError, BadZipFile) as error:
        raise InputError(f"{file} holds no trained policy") from error


def policy_to_arrays(policy: Policy) -> dict[str, NDArray[Any]]:
    """The entries of its weights file. A shared network goes by the name of its first agent."""
    names: dict[AgentPolicy, str] = {}
    for agent, member in policy.items():
        names.setdefault(member, agent)
    description = {
        "format": FORMAT,
        "seed": policy.seed,
        "policies": {name: member.about for member, name in names.items()},
        "agents": {agent: names[member] for agent, member in policy.items()},
    }
    arrays = {DESCRIPTION: np.array(json.dumps(description))}
    for member, name in names.items():
        arrays |= {f"{name}.{key}": array for key, array in member.arrays.items()}
    return arrays


def policy_from_arrays(arrays: Arrays) -> Policy:
    """The inverse of `policy_to_arrays`."""
    if DESCRIPTION not in arrays:
        return _format_1_flock(arrays) if "sensors" in arrays else _format_1_pair(arrays)
    description = json.loads(arrays[DESCRIPTION].item())
    if description["format"] > FORMAT:
        raise InputError("These weights are from a later release: upgrade trajorg to read them.")
    members = {
        name: _member(about, _arrays_of(name, arrays))
        for name, about in description["policies"].items()
    }
    by_agent = {agent: members[name] for agent, name in description["agents"].items()}
    return Policy(by_agent, description["seed"])


def _member(about: Mapping[str, Any], arrays: Arrays) -> AgentPolicy:
    if about["kind"] == "module":
        from trajorg_rllib.policies.module import ModulePolicy

        return ModulePolicy(about, arrays)
    kinds = {"actor": ActorPolicy, "q": QPolicy}
    return kinds[about["kind"]](about, arrays)


def _arrays_of(policy: str, arrays: Arrays) -> Arrays:
    prefix = f"{policy}."
    return {key.removeprefix(prefix): arrays[key] for key in arrays if key.startswith(prefix)}


def _hidden_widths(arrays: Arrays, network: str) -> list[int]:
    depth = sum(name.startswith(f"{network}.bias") for name in arrays)
    return [len(arrays[f"{network}.bias{layer}"]) for layer in range(depth - 1)]


def _format_1_pair(arrays: Arrays) -> Policy:
    """Two tanh actors with one action in [-1, 1], under today's names."""
    by_agent = {}
    for agent in agent_names(2):
        own = _arrays_of(agent, arrays)
        about = {"kind": "actor", "features": len(own["actor.weight0"]), "low": [-1], "high": [1]}
        about |= {"hidden": _hidden_widths(own, "actor"), "activation": "tanh", "normalise": False}
        by_agent[agent] = ActorPolicy(about | {"format": 1}, own)
    return Policy(by_agent)


def _format_1_flock(arrays: Arrays) -> Policy:
    """`weight0`, `bias0`, ... each with a first axis over the networks."""
    networks, features, _ = arrays["weight0"].shape
    layers = [name for name in arrays if name.startswith(("weight", "bias"))]
    by_agent = {}
    for network, agent in enumerate(agent_names(networks)):
        own = {f"q.{name}": arrays[name][network] for name in layers}
        about = {"kind": "q", "features": features, "choices": 5}
        about |= {"hidden": _hidden_widths(own, "q"), "symmetric": bool(arrays["symmetric"])}
        about["mirror"] = [int(arrays["sensors"]), [0, 1, 2, 4, 3]]
        by_agent[agent] = QPolicy(about, own)
    return Policy(by_agent)
