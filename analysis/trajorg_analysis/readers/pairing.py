"""Which individuals of a recording make pairs, and why others do not."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from trajorg_analysis.data.samples import Sample
from trajorg_analysis.errors import InputError
from trajorg_analysis.readers.groups import Groups, read_groups
from trajorg_analysis.readers.recording import Individual, Recording
from trajorg_analysis.readers.wording import count, some

MAX_PAIRS_TOGETHER = 100_000


@dataclass
class Candidate:
    """A group that is a pair, unless `fault` says otherwise."""

    name: str  # empty: the recording's
    members: list[Individual]
    absent: list[str] = field(default_factory=list)
    columns: dict[str, Any] = field(default_factory=dict)

    def fault(self) -> str | None:
        ids = [member.id for member in self.members] + self.absent
        if len(ids) != 2:
            return f"has {count(len(ids), 'individual')} ({some(ids, 6)}), not two"
        if self.absent:
            return f"the recording has no id {' or '.join(self.absent)}"
        for member in self.members:
            if member.fault or not len(member.moments):
                return f"id {member.id} {member.fault or 'has no usable point'}"
        first, second = (member.moments for member in self.members)
        if not (second.take(second.searchsorted(first), mode="clip") == first).any():
            return "its members are never recorded at the same time"
        return None

    def sample(self, name: str) -> Sample:
        first, second = self.members
        missing = first.missing + second.missing
        listed = missing + len(first.moments) + len(second.moments)
        columns: dict[str, Any] = {"missing_share": missing / listed}
        for title in first.columns:
            values = {member.columns[title] for member in self.members} - {None}
            joined = "+".join(sorted(map(str, values)))
            columns[title] = joined if len(values) > 1 else next(iter(values), None)
        return Sample(name, (first.track, second.track), columns | self.columns)


def find_candidates(
    recording: Recording, groups: Groups | None, chosen: tuple[str, ...], together: int | None
) -> list[Candidate]:
    individuals = recording.individuals
    if chosen:
        ids = list(dict.fromkeys(each.id for each in individuals))
        if absent := [id for id in chosen if id not in ids]:
            raise InputError(f"has no individual {absent[0]!r}. It has {some(ids)}.")
        individuals = [each for each in individuals if each.id in chosen]
    by_pair = defaultdict(list)
    for individual in individuals:
        by_pair[individual.pair or ""].append(individual)
    if groups is not None:
        found, origin = _from_groups(individuals, groups), "the groups"
    elif together is not None:
        found = [pair for scope in by_pair.values() for pair in _together(scope, together)]
        origin = f"all who are present together at {count(together, 'time')} or more"
        if not found:
            raise InputError(f"has no two individuals present together at {together} times.")
    elif len(by_pair) > 1 or (len(individuals) == 2 and individuals[0].pair):
        found = [Candidate(name, members) for name, members in by_pair.items()]
        origin = "the pair column"
    elif len(individuals) == 2:
        found, origin = [Candidate("", individuals)], "its two individuals"
    elif len(individuals) == 1:
        hint = recording.hint or " If each file holds one member, give them with --one-recording."
        raise InputError(f"holds one individual, and a pair needs two.{hint}")
    else:
        raise InputError(
            f"holds {len(individuals)} individuals ({some([each.id for each in individuals], 6)}) "
            "and does not say who is paired. Give --groups FILE, --individuals A,B, "
            "--together TIMES, or a pair column."
        )
    recording.notes.append(f"pairs come from {origin}")
    uses = Counter(id(each) for pair in found if len(pair.members) == 2 for each in pair.members)
    if shared := sum(number > 1 for number in uses.values()):
        recording.notes.append(
            f"{count(shared, 'individual')} in several pairs, so the pairs are not independent"
        )
    return found


def _from_groups(individuals: list[Individual], groups: Groups) -> list[Candidate]:
    by_id = {individual.id: individual for individual in individuals}
    if len(by_id) < len(individuals):
        raise InputError("has a pair column within which ids repeat, so --groups cannot name them.")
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


def _together(individuals: list[Individual], least: int) -> list[Candidate]:
    from scipy.sparse import csr_array

    individuals = [each for each in individuals if len(each.moments) >= least]
    individuals.sort(key=lambda each: _id_order(each.id))
    if len(individuals) < 2:
        return []
    moments = np.unique_inverse(np.concatenate([each.moments for each in individuals]))[1]
    starts = np.cumsum([0, *(len(each.moments) for each in individuals)])
    present = csr_array(
        (np.ones(len(moments), np.int32), moments, starts)
    )  # (individuals, moments)
    at_moment = present.T.tocsr()
    found: list[Candidate] = []
    for start in range(0, len(individuals), 64):  # in blocks, to refuse a crowd before it is paired
        shared = (present[start : start + 64] @ at_moment).sorted_indices().tocoo()
        wanted = (shared.data >= least) & (shared.row + start < shared.col)
        if len(found) + wanted.sum() > MAX_PAIRS_TOGETHER:
            raise InputError(
                f"has over {MAX_PAIRS_TOGETHER:,} pairs together at {least} times. "
                "Raise --together, or give --groups."
            )
        for a, b in zip(shared.row[wanted] + start, shared.col[wanted], strict=True):
            first, second = individuals[a], individuals[b]
            name = f"{first.pair}:" * bool(first.pair) + f"{first.id}+{second.id}"
            found.append(Candidate(name, [first, second]))
    return found
