"""Which agents share a policy. Light to import."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

from trajorg_analysis.errors import InputError
from trajorg_rllib.arenas.agents import Agent

Roles = Mapping[str, Sequence[str | int]]  # a role's name to its agents: names, patterns, numbers


def policy_of_each(roster: Sequence[Agent], sharing: str | Roles) -> dict[str, str]:
    """Each agent's policy, by name, for `separate`, `shared` or roles."""
    names = [agent.name for agent in roster]
    if isinstance(sharing, str):
        return {name: name if sharing == "separate" else "shared" for name in names}
    known = f"the agents are {', '.join(names[:20])}"
    roles: dict[str, str] = {}
    for role, members in sharing.items():
        for member in members:
            matches = [
                name
                for number, name in enumerate(names)
                if member == number or fnmatchcase(name, str(member))
            ]
            if not matches:
                raise InputError(f"{member} is no agent; {known}")
            for name in matches:
                if roles.setdefault(name, role) != role:
                    raise InputError(f"{name} has two roles, {roles[name]} and {role}")
    for name in names:
        if name not in roles:
            raise InputError(f"{name} has no role; {known}")
    return {name: roles[name] for name in names}


def agents_by_policy(roster: Sequence[Agent], policies: Mapping[str, str]) -> dict[str, list[int]]:
    """Each policy's agents, by their places in the arena's arrays. They must be alike."""
    groups: dict[str, list[int]] = {}
    for number, agent in enumerate(roster):
        group = groups.setdefault(policies[agent.name], [])
        group.append(number)
        if not agent.is_like(first := roster[group[0]]):
            raise InputError(
                f"{first.name} and {agent.name} cannot share a policy: one sees {first.features}"
                f" numbers and acts in {first.action_space}, the other {agent.features} and"
                f" {agent.action_space}"
            )
    return groups


def policy_per_kind(roster: Sequence[Agent], name: str) -> dict[str, str]:
    """Agents with like spaces share a policy. The first is called `name`, the next `name_1`."""
    kinds: list[Agent] = []
    policies = {}
    for agent in roster:
        if not any(map(agent.is_like, kinds)):
            kinds.append(agent)
        kind = [agent.is_like(other) for other in kinds].index(True)
        policies[agent.name] = f"{name}_{kind}" if kind else name
    return policies


def turn_order(
    turns: bool | Sequence[str] | None, policies: Sequence[str], by_default: bool
) -> list[str]:
    """The policies that take turns to learn, in order. All others learn all the time."""
    if turns is None or isinstance(turns, bool):
        return list(policies) if (by_default if turns is None else turns) else []
    for name in turns:
        if name not in policies:
            raise InputError(f"{name} cannot take turns: the policies are {', '.join(policies)}")
    return list(turns)
