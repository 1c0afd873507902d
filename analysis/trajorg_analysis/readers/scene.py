"""From files, DataFrames and arrays to one scene of samples."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import pandas as pd
from numpy.typing import ArrayLike

from trajorg_analysis.data.region import Region
from trajorg_analysis.data.samples import Sample, Scene
from trajorg_analysis.errors import InputError, blaming
from trajorg_analysis.preparation.arenas import Crowd
from trajorg_analysis.preparation.scene import prepare_crowds, refuse_if_empty
from trajorg_analysis.readers import arguments
from trajorg_analysis.readers.cells import value
from trajorg_analysis.readers.experiment import Entry, read_recordings
from trajorg_analysis.readers.gather import Recording, gather, read_all
from trajorg_analysis.readers.grouping import Rule, by_pair, find_candidates, whole_individuals
from trajorg_analysis.readers.groups import GivenGroups
from trajorg_analysis.readers.layout import Columns
from trajorg_analysis.readers.positions import Selection
from trajorg_analysis.readers.recording import find_individuals
from trajorg_analysis.readers.sources import TrackSources, name_sources, scene_name
from trajorg_analysis.wording import some


def read_scene(
    sources: TrackSources = None,
    *,
    recordings: str | Path | pd.DataFrame | None = None,
    members: int | Literal["any"] = 2,
    groups: GivenGroups | Sequence[GivenGroups] | None = None,
    together: int | None = None,
    individuals: str | Sequence[str | int] = (),
    one_recording: bool = False,
    region: Region | str | ArrayLike | None = None,
    periodic: bool = False,
    comoving: bool = False,
    window: float | str | None = None,
    as_recorded: bool = False,
    format: str | None = None,
    columns: Columns | None = None,
    axes: str | None = None,
    body_parts: str | Sequence[str] = (),
    min_confidence: float | None = None,
    missing: float | None = None,
    name: str | None = None,
) -> Scene:
    """Read recordings, mend their faults, and sort their individuals into samples.

    Parameters
    ----------
    sources
        A file, a DataFrame, an xarray from movement, an array (times, individuals, 2 or 3), or an
        array (rows, columns) with `columns`. Give a list for several, or a dict to name them.
    recordings
        A table, or its file, with a row for each source: `file`, and any of `region`, `scale`,
        `fps`, `start`, `end`, `pair` and columns of conditions. With no `sources`, or with their
        folder, the files that it lists are read.
    members
        How many members a sample has, or "any" for two or more.
    groups
        A file with the ids of one sample on each line, or lists of ids; one for each recording.
    together
        Pair all who are present together at this many times.
    individuals
        Use only these ids.
    one_recording
        The sources are one recording, as when each holds one member.
    region
        The arena, in the files' own coordinates: a `Region`, the numbers x0, y0, x1, y1, six
        numbers for a box, "circle:X,Y,R", or the corners of a polygon. By default it is inferred
        from the points, and "circle" infers a round one.
    periodic
        The region is a periodic box.
    comoving
        The group travels through open space, so it is measured about its centre of mass. A given
        `region` is relative to that.
    window
        Cut recordings into episodes of this length, in the unit of their times, or as in "10min".
    as_recorded
        Take the points as they are: repair nothing, and interpolate nothing.
    format
        For a file that is not recognised, such as "juelich", "mot" or "wide".
    columns
        The columns' names in their order, as in "t,id,x,y", or by role, as in "id=fish,t=frame"
        or a dict.
    axes
        For data with a z: "xyz" for three dimensions, or the plane to use, as in "xz".
    body_parts
        The body parts whose mean is the position. By default all, except fixed landmarks.
    min_confidence
        Leave out less certain points. By default 0.6 for DeepLabCut, and otherwise 0.
    missing
        A point whose x and y both have this value is lost.
    name
        What the scene is called; by default after the file or its folder.

    Returns
    -------
    Scene
        Its `notes` say how each file was read, and `left_out` which groups are no samples. Each
        sample lists its `repairs`.

    Raises
    ------
    InputError
        If a file cannot be read, or could be read in two ways. The message names the argument
        that settles it.

    Examples
    --------
    >>> walks = np.random.default_rng(0).normal(size=(100, 5, 2)).cumsum(axis=0)
    >>> read_scene(walks, members="any", region="circle:0,0,40").samples
    [<Sample 'data1': members=5, episodes=1>]
    """
    round_dish = isinstance(region, str) and region.strip().lower() == "circle"
    given = None if round_dish else arguments.region(region, periodic, comoving)
    named = name_sources(sources)
    notes: list[str] = []
    entries = [Entry(each) for each in named]
    if recordings is not None:
        named, entries, notes = read_recordings(recordings, named)
        entries = [
            replace(e, region=arguments.region(e.region, periodic, comoving)) for e in entries
        ]
    if not named:
        raise InputError("No trajectories were given.")
    regions = [entry.region or given for entry in entries]
    arguments.check_regions(regions, periodic, comoving, round_dish)
    name = name or scene_name(named)
    ids = arguments.ids(individuals)
    rule = Rule(arguments.members(members, groups, together), ids, together, None, as_recorded)
    parts, axes = arguments.names(body_parts), arguments.axes(axes, regions)
    selection = Selection(ids, parts, min_confidence, missing, axes, as_recorded)

    left_out: dict[str, str] = {}
    read = read_all(named, format, columns, selection, regions[0], left_out)
    found = gather(read, entries, named, given, name if one_recording else None)
    del read
    crowds = []
    for recording, own in zip(found, arguments.groups_of_each(groups, len(found)), strict=True):
        with blaming(recording.place):
            crowds += _crowds(recording, replace(rule, groups=own), len(found) > 1, left_out)
        notes.append(f"{recording.points.name}: {'; '.join(recording.points.notes)}.")
    for crowd in crowds:
        crowd.own_camera = recordings is not None
    samples = [sample for crowd in crowds for sample in crowd.samples]
    refuse_if_empty(name, samples, left_out)
    arguments.check_dimensions(regions, samples[0])
    _tidy_conditions(samples)

    length_unit = next(filter(None, (each.points.length_unit for each in found)), "")
    time_unit = _time_unit(found, window, notes)
    del found
    first_region = crowds[0].region or Region.rectangle(0, 0, 1, 1)  # until one is inferred
    scene = Scene(name, first_region, [], notes, left_out, length_unit, time_unit)
    return prepare_crowds(
        scene,
        crowds,
        window=window,
        as_recorded=as_recorded,
        round_dish=round_dish,
        comoving=comoving,
    )


def _crowds(
    recording: Recording, rule: Rule, among_others: bool, left_out: dict[str, str]
) -> list[Crowd]:
    """The recording's individuals and samples, by pair or trial. Adds to `left_out`."""
    points = recording.points
    individuals = whole_individuals(find_individuals(points, recording.scope), rule, points.notes)
    candidates = find_candidates(points, individuals, rule)
    # A groups file may join individuals of any pairs.
    scopes = by_pair(individuals) if rule.groups is None else {"": individuals}
    crowds = {
        pair: Crowd([each.mending for each in own], [], recording.region, points.name, own[0].arena)
        for pair, own in scopes.items()
    }
    for candidate in candidates:
        name = candidate.name or points.name
        if candidate.name and among_others:
            name = f"{points.name}:{name}"
        if fault := candidate.fault(rule.members):
            left_out[name] = fault
        else:
            scope = candidate.members[0].pair if rule.groups is None else ""
            crowds[scope].samples.append(candidate.sample(name))
    return list(crowds.values())


def _tidy_conditions(samples: list[Sample]) -> None:
    """In all files, `Dark` and `dark` are one level, and a column of numbers holds numbers."""
    for title in dict.fromkeys(title for sample in samples for title in sample.columns):
        levels: dict[str, str] = {}
        for sample in samples:
            if (level := sample.columns.get(title)) is not None:
                levels.setdefault(str(level).casefold(), str(level))
        values = {folded: value(text) for folded, text in levels.items()}
        tidy = levels if any(isinstance(each, str) for each in values.values()) else values
        for sample in samples:
            level = sample.columns.get(title)
            sample.columns[title] = None if level is None else tidy[str(level).casefold()]


def _time_unit(found: list[Recording], window: float | str | None, notes: list[str]) -> str:
    units = {each.points.time_unit: each.points.name for each in found}
    known = [f"{name} in {unit}" for unit, name in units.items() if unit]
    if len(known) > 1:
        cause = f"The times are in different units: {some(known)}."
        advice = "Give the fps of those in frames in `recordings`."
        if window is not None:
            raise InputError(f"{cause} So `window` has no one meaning. {advice}")
        notes.append(f"{cause} So durations and speeds cannot be compared. {advice}")
    return next(iter(units)) if len(units) == 1 else ""
