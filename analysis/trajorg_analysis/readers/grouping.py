"""Which individuals of a recording make samples, and why others do not."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from trajorg_analysis.arrays import Ints
from trajorg_analysis.data.samples import Sample, Track
from trajorg_analysis.errors import InputError
from trajorg_analysis.preparation import fragments
from trajorg_analysis.preparation.faults import Mending
from trajorg_analysis.readers.formats import GROUP, key
from trajorg_analysis.readers.groups import GivenGroups, read_groups
from trajorg_analysis.readers.points import Points
from trajorg_analysis.readers.recording import Individual
from trajorg_analysis.wording import counted, some

MAX_PAIRS_TOGETHER = 100_000
JOINED = "joined from a later track"


@dataclass(frozen=True)
class Rule:
    """How samples are made. The fields are arguments of `read_scene`."""

    members: int | None = 2  # None is any number from two
    individuals: tuple[str, ...] = ()
    together: int | None = None
    groups: GivenGroups | None = None
    as_recorded: bool = False


@dataclass
class Candidate:
    """A group that is a sample, unless `fault` says otherwise."""

    name: str  # empty: the recording's
    members: list[Individual]
    absent: list[str] = field(default_factory=list)
    columns: dict[str, Any] = field(default_factory=dict)

    def fault(self, wanted: int | None) -> str | None:
        ids = [member.id for member in self.members] + self.absent
        if len(ids) < 2 or wanted not in (None, len(ids)):
            advice = '; `members="any"` would take it' if len(ids) >= 2 else ""
            needed = {None: "two or more", 2: "two"}.get(wanted, wanted)
            return f"has {counted(len(ids), 'individual')} ({some(ids, 6)}), not {needed}{advice}"
        if self.absent:
            return f"the recording has no id {' or '.join(self.absent)}"
        for member in self.members:
            if member.fault or not len(member.track.t):
                return f"id {member.id} {member.fault or 'has no usable point'}"
        return None

    def sample(self, name: str) -> Sample:
        tracks = tuple(member.track for member in self.members)
        missing = sum(member.missing for member in self.members)
        results = {"missing_share": missing / (missing + sum(len(track.t) for track in tracks))}
        columns: dict[str, Any] = {}
        for title in self.members[0].columns:
            values = {member.columns[title] for member in self.members} - {None}
            columns[title] = "+".join(sorted(values)) or None
        return Sample(name, tracks, columns | self.columns, results)


def by_pair(individuals: list[Individual]) -> dict[str, list[Individual]]:
    scopes = defaultdict(list)
    for individual in individuals:
        scopes[individual.pair].append(individual)
    return scopes


def whole_individuals(
    individuals: list[Individual], rule: Rule, notes: list[str]
) -> list[Individual]:
    """Without ids that have no point, and with the fragments of one animal's track joined."""
    if rule.groups is not None or rule.together is not None:
        return individuals
    found = []
    for scope in by_pair(individuals).values():
        seen = [each for each in scope if len(each.track.t) or each.id in rule.individuals]
        if 2 <= len(seen) < len(scope):
            empty = [each.id for each in scope if not len(each.track.t)]
            notes.append(f"left out {some(empty, 6)}, with no usable point")
            scope = seen
        can_join = len(scope) > 2 and all(len(each.track.t) for each in scope)
        chains = None
        if can_join and not rule.as_recorded:
            chains = fragments.chain_fragments([each.track for each in scope])
        if chains is None:
            found += scope
        else:
            found += [_joined([scope[n] for n in chain], rule, notes) for chain in chains]
    return found


def _joined(parts: list[Individual], rule: Rule, notes: list[str]) -> Individual:
    if len(parts) == 1:
        return parts[0]
    ids = [part.id for part in parts]
    notes.append(f"{some(ids, 6)} follow each other, and were joined as one individual")
    mending = Mending(fragments.join([part.track for part in parts]))
    mending.record(JOINED, mending.track.positions[len(parts[0].track.t) :])
    name = next((id for id in ids if id in rule.individuals), ids[0])
    return replace(parts[0], id=name, mending=mending, missing=0)


def find_candidates(points: Points, individuals: list[Individual], rule: Rule) -> list[Candidate]:
    if rule.individuals:
        ids = list(dict.fromkeys(each.id for each in individuals))
        if absent := [id for id in rule.individuals if id not in ids]:
            raise InputError(f"has no individual {absent[0]!r}. It has {some(ids)}.")
        individuals = [each for each in individuals if each.id in rule.individuals]
    scopes = by_pair(individuals)
    if rule.groups is not None:
        found, origin = _from_groups(individuals, rule.groups), "the groups"
    elif rule.together is not None:
        found = [pair for scope in scopes.values() for pair in _together(scope, rule)]
        origin = f"all who are present together at {counted(rule.together, 'time')} or more"
        if not found:
            raise InputError(f"has no two individuals present together at {rule.together} times.")
    elif len(scopes) > 1 or (individuals[0].pair and rule.members in (None, len(individuals))):
        found = [Candidate(name, members) for name, members in scopes.items()]
        origin = "its pairs, trials or arenas"
    else:
        _check_whole_file(points, individuals, rule)
        found, origin = [Candidate("", individuals)], f"its {len(individuals)} individuals"
    points.notes.append(f"samples come from {origin}")
    taken = [each for each in found if rule.members in (None, len(each.members))]
    uses = Counter(member.track.name for each in taken for member in each.members)
    if shared := sum(number > 1 for number in uses.values()):
        points.notes.append(
            f"{counted(shared, 'individual')} in several samples, which are so not independent"
        )
    return found


def _check_whole_file(points: Points, individuals: list[Individual], rule: Rule) -> None:
    if len(individuals) == 1:
        raise InputError(
            f"holds one individual, and a sample needs two.{points.hint} If each file holds one "
            "member, give them with `one_recording=True`, or pair them in `recordings`."
        )
    if rule.members not in (None, len(individuals)):
        raise InputError(
            f"holds {len(individuals)} individuals ({some([each.id for each in individuals], 6)}) "
            'and does not say who belongs together. Give `groups`, `individuals="A,B"`, '
            '`together=TIMES`, `columns="pair=NAME"`, or `members="any"` for one group of all.'
        )
    for title in individuals[0].columns:
        levels = {each.columns[title] for each in individuals}
        could_divide = 1 < len(levels) <= len(individuals) / 2 and not points.pairs_are_given
        if could_divide and GROUP.fullmatch(key(title)):
            raise InputError(
                f'has a column {title}. Give `columns="pair={title}"` if it names the samples, '
                'or `columns="pair="` if all individuals are one sample.'
            )


def _from_groups(individuals: list[Individual], groups: GivenGroups) -> list[Candidate]:
    by_id = {individual.id: individual for individual in individuals}
    if len(by_id) < len(individuals):
        raise InputError("has pairs or trials in which ids repeat, so `groups` cannot name them.")
    found: dict[tuple[str, ...], Candidate] = {}
    for group in read_groups(groups, by_id):
        ids = sorted(set(group.ids), key=_id_order)
        members = [by_id[id] for id in ids if id in by_id]
        absent = [id for id in ids if id not in by_id]
        candidate = Candidate(group.name or "+".join(ids), members, absent, group.columns)
        found.setdefault(tuple(ids), candidate)
    if not found:
        raise InputError(f"the groups file {groups} lists no group.")
    return list(found.values())


def _id_order(id: str) -> tuple[int, str]:
    return len(id), id  # 9 before 10


def _moments(tracks: list[Track], as_recorded: bool) -> Ints:
    """(all points,): a number for each moment. Where clocks differ, close times are one moment."""
    t = np.concatenate([track.t for track in tracks])
    episode = np.concatenate([track.episode for track in tracks])
    times, moment = np.unique_inverse(t)
    intervals = np.diff(t)[np.diff(t) > 0]
    if len(intervals) and not as_recorded:
        turns = t / np.median(intervals)
        phase = np.angle(np.exp(2j * np.pi * turns).mean()) / (2 * np.pi)
        ticks, tick = np.unique_inverse(np.round(turns - phase))
        if len(t) - len(ticks) > 2 * (len(t) - len(times)):  # far more points meet
            moment = tick
    return np.unique_inverse(episode * len(times) + moment)[1]


def _together(individuals: list[Individual], rule: Rule) -> list[Candidate]:
    from scipy.sparse import csr_array

    least = rule.together or 1
    individuals = [each for each in individuals if len(each.track.t) >= least]
    individuals.sort(key=lambda each: _id_order(each.id))
    if len(individuals) < 2:
        return []
    moments = _moments([each.track for each in individuals], rule.as_recorded)
    starts = np.cumsum([0, *(len(each.track.t) for each in individuals)])
    present = csr_array((np.ones(len(moments), np.int32), moments, starts))  # individual × moment
    present.sum_duplicates()
    present.data[:] = 1
    at_moment = present.T.tocsr()
    found: list[Candidate] = []
    for start in range(0, len(individuals), 64):  # in blocks, to refuse a crowd before it is paired
        shared = (present[start : start + 64] @ at_moment).sorted_indices().tocoo()
        wanted = (shared.data >= least) & (shared.row + start < shared.col)
        if len(found) + wanted.sum() > MAX_PAIRS_TOGETHER:
            raise InputError(
                f"has over {MAX_PAIRS_TOGETHER:,} pairs together at {least} times. "
                "Raise `together`, or give `groups`."
            )
        for a, b in zip(shared.row[wanted] + start, shared.col[wanted], strict=True):
            first, second = individuals[a], individuals[b]
            name = ":".join(filter(None, [first.pair, f"{first.id}+{second.id}"]))
            found.append(Candidate(name, [first, second]))
    return found
