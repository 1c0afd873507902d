"""Play each run's first agent with each run's second, and store the results with the study."""

import json
from hashlib import sha256
from itertools import product

import pandas as pd

from trajorg_analysis.data.columns import GIVEN_SUFFIX
from trajorg_analysis.data.tables import sample_from_table
from trajorg_analysis.indices.catalogue import find_index
from trajorg_analysis.indices.motion import Motion
from trajorg_analysis.measuring.rows import measure_indices, scales_of
from trajorg_analysis.plugins import with_file_and_line
from trajorg_analysis.settings.analysis import AnalysisSettings
from trajorg_analysis.studies.pairings import CROSS_PLAY, CROSS_PLAY_TAG, by_point, index_settings
from trajorg_analysis.studies.record_format import TRAJECTORIES
from trajorg_analysis.studies.stored import StoredRun, Study
from trajorg_rllib.policies.policy import Policy
from trajorg_rllib.study.record import Record
from trajorg_rllib.study.system import Outcome, System
from trajorg_rllib.study.trained import (
    has_policy,
    policy_of,
    sections_of,
    testing_job,
    tests_policies,
)
from trajorg_rllib.systems.indices import as_region

# The pairings grow as the square of the runs. Seeds are drawn at random, so the first runs are a
# fair sample of them all.
MAX_PLAYED = 16
FILE = f"{CROSS_PLAY}.parquet"


def add_cross_play(study: Study, record: Record, settings: AnalysisSettings) -> list[str]:
    """At each point of the sweep where it is lacking or out of date. Gives notes for the user."""
    system, notes = record.system, []
    if system.kind != "pair" or system.quick or not tests_policies(system):
        return []
    for point in by_point(study.runs):
        runs = [run for run in point if has_policy(run)][:MAX_PLAYED]
        if len(runs) < 2:
            continue
        ids = sha256(" ".join(run.id for run in runs).encode()).hexdigest()[:16]
        wanted = {"runs": ids, "measured": index_settings(settings)}
        holder = runs[0]
        if holder.json_tag(CROSS_PLAY_TAG) == wanted and holder.locate(FILE):
            continue
        try:
            table = play_pairings(system, runs, settings)
        except Exception as error:  # strangers may break a user's arena, and the report is due
            notes.append(
                f"There is no cross-play for {holder.name} and its other seeds:"
                f" {with_file_and_line(error)}"
            )
            continue
        if table is not None:
            record.add_files(holder.id, {FILE: table.to_parquet(index=False)})
            record.set_tags(holder.id, {CROSS_PLAY_TAG: json.dumps(wanted)})
    return notes


def play_pairings(
    system: System, runs: list[StoredRun], settings: AnalysisSettings
) -> pd.DataFrame | None:
    """All on the first run's test scenes. None if the arena has more than two agents, or one."""
    scene_seed = int(runs[0].params["seed"])
    job = testing_job(system, sections_of(runs[0]), scene_seed)
    roster = job.one_arena.roster
    if len(roster) != 2:
        return None
    members = {run.name: policy_of(run).members_for(roster) for run in runs}
    rows = []
    for first, second in product(members, repeat=2):
        pair = Policy({roster[0].name: members[first][0], roster[1].name: members[second][1]})
        outcome = job.test(pair)
        indices = _indices(outcome, settings)
        metrics = {
            name + GIVEN_SUFFIX if name in indices else name: value  # as in runs.csv
            for name, value in outcome.metrics.items()
        }
        rows.append({"first": first, "second": second} | metrics | indices)
    return pd.DataFrame(rows).assign(scene_seed=scene_seed)


def _indices(outcome: Outcome, settings: AnalysisSettings) -> dict[str, float]:
    region, points = as_region(outcome.region), outcome.tables.get(TRAJECTORIES)
    if region is None or points is None or points["id"].nunique() < 2:
        return {}
    motion = Motion(sample_from_table("pairing", points), region)
    indices = [find_index(wanted) for wanted in settings.indices]
    return measure_indices(motion, indices, scales_of(settings, {}))
