"""Read the sources, and sort their points into recordings that are in the scene's units."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from trajorg_analysis.data.region import Region
from trajorg_analysis.errors import InputError, blaming
from trajorg_analysis.preparation.regions import moved
from trajorg_analysis.readers import questions, trackers
from trajorg_analysis.readers.earth import Projection
from trajorg_analysis.readers.experiment import Entry
from trajorg_analysis.readers.layout import Columns, NoPositions, find_layout
from trajorg_analysis.readers.points import Points, read_points
from trajorg_analysis.readers.positions import Selection
from trajorg_analysis.readers.recording import join_files, settle_clock
from trajorg_analysis.readers.sources import TrackSource, is_path, tables_of
from trajorg_analysis.readers.table import NoRows
from trajorg_analysis.wording import some


@dataclass
class Recording:
    points: Points
    region: Region | None  # in the unit of the points
    scope: str  # recordings with the same scope are of the same individuals
    place: str  # what an error calls it
    pair: str | None = None  # in the recordings table


def read_source(
    name: str,
    source: TrackSource,
    format: str | None,
    columns: Columns | None,
    selection: Selection,
    region: Region | None,
) -> list[Points]:
    """Its points; for a workbook, those of each sheet that has some."""
    tables, found, skipped = tables_of(source), [], []
    for table in map(trackers.axes_side_by_side, tables):
        try:
            layout = find_layout(table, format, columns)
        except NoPositions:
            skipped.append(f"the sheet {table.sheet} has no positions")
            if len(skipped) == len(tables):
                raise
            continue
        own_name = f"{name}:{table.sheet}" if table.sheet else name
        points = read_points(own_name, table, layout, selection)
        may_be_degrees = not points.length_unit and "x" not in layout.chosen
        if may_be_degrees and layout.name == "plain" and not (region and region.length > 5):
            questions.ask_about_degrees(points.rows["x"].to_numpy(), points.rows["y"].to_numpy())
        if points.video and is_path(source):
            points.video = f"{Path(source).absolute().parent}/{points.video}"
        found.append(points)
    found[0].notes += skipped
    return found


def read_all(
    named: dict[str, TrackSource],
    format: str | None,
    columns: Columns | None,
    selection: Selection,
    region: Region | None,
    left_out: dict[str, str],
) -> dict[str, list[Points]]:
    """The points by source. A file with no rows is added to `left_out`, if others have some."""
    read = {}
    for name, source in named.items():
        try:
            with blaming(source if is_path(source) else name):
                read[name] = read_source(name, source, format, columns, selection, region)
        except NoRows:
            left_out[name] = "it has no rows"
            if len(left_out) == len(named):
                raise
    if len(zones := {zone for own in read.values() for p in own for zone in p.zones}) > 1:
        raise InputError(
            f"The UTM coordinates are in several zones ({some(sorted(zones))}). "
            'Give `columns="lon=location-long,lat=location-lat"` to have them projected anew.'
        )
    return read


def gather(
    read: dict[str, list[Points]],
    entries: list[Entry],
    named: dict[str, TrackSource],
    region: Region | None,
    one_recording: str | None,
) -> list[Recording]:
    """`one_recording` is the name for all files together, if they are one."""
    in_degrees = [p for own in read.values() for p in own if p.length_unit == "degrees"]
    projection = Projection(in_degrees) if in_degrees else None
    parts = []
    for entry in entries:
        source = named[entry.source]
        place = str(source) if is_path(source) else entry.source
        for points in read.get(entry.source, []):
            with blaming(place):
                parts.append(_part(points, entry, entry.region or region, projection, place))
    _check_agreement(parts)
    for name, own in read.items():
        _note_unlisted_pairs(own, [e.pair for e in entries if e.source == name], parts)

    recordings = []
    for name, own_parts in _belonging_together(parts, one_recording):
        first = own_parts[0]
        if len(own_parts) > 1:
            first = replace(first, scope=name, place=name)
        with blaming(first.place):
            if len({part.region for part in own_parts}) > 1:
                raise InputError("its files have different regions in `recordings`.")
            points = settle_clock(join_files(name, [part.points for part in own_parts]))
        recordings.append(replace(first, points=points))
    return recordings


def _part(
    points: Points, entry: Entry, region: Region | None, projection: Projection | None, place: str
) -> Recording:
    """What one entry takes from one file."""
    scope, pair = points.name, entry.pair
    if projection and points.length_unit == "degrees":
        points, region = projection.points(points), region and projection.region(region)
    if pair and "pair" in points.rows:  # it names one of the file's own pairs
        own = {name.casefold(): name for name in points.rows["pair"].cat.categories}
        if pair.casefold() not in own:
            raise InputError(f"has no pair {pair}. It has {some(list(own.values()))}.")
        rows = points.rows[points.rows["pair"] == own[pair.casefold()]].drop(columns="pair")
        scope = f"{points.name}:{own[pair.casefold()]}"
        points, pair = replace(points, name=scope, rows=rows), None
    elif pair:
        scope = pair
    if region and entry.scale:
        region = moved(region, scale=entry.scale)
    return Recording(entry.apply(points), region, scope, place, pair)


def _note_unlisted_pairs(
    own: list[Points], listed: list[str | None], parts: list[Recording]
) -> None:
    for points in own:
        if "pair" in points.rows and all(listed):
            names = {str(name).casefold() for name in listed}
            pairs = points.rows["pair"].cat.categories
            if others := [pair for pair in pairs if pair.casefold() not in names]:
                first = next(part for part in parts if part.scope.startswith(f"{points.name}:"))
                first.points.notes.append(f"no row of `recordings` names {some(others)}")


def _belonging_together(
    parts: list[Recording], one_recording: str | None
) -> list[tuple[str, list[Recording]]]:
    """The parts of each recording, under a name of its own."""
    videos = Counter(part.points.video for part in parts if part.points.video)
    if one_recording and (len(videos) < 2 or max(videos.values()) == 1):
        return [(one_recording, parts)]
    together = defaultdict(list)
    for number, part in enumerate(parts):
        is_alone = part.points.rows["id"].nunique() == 1
        shared = (part.pair or part.points.video) if is_alone else None
        together[shared or number].append(part)
    names = []
    for own in together.values():
        first = own[0]
        common_name = first.pair or Path(first.points.video).name
        names.append(first.points.name if len(own) == 1 else common_name)
    # One file may be listed several times, for its phases.
    uses, seen = Counter(names), Counter[str]()
    for number, name in enumerate(names):
        seen[name] += 1
        names[number] = name if uses[name] == 1 else f"{name} ({seen[name]})"
    return list(zip(names, together.values(), strict=True))


def _check_agreement(parts: list[Recording]) -> None:
    units = {part.points.length_unit: part.points.name for part in parts if part.points.length_unit}
    if len(units) > 1:
        listed = " and ".join(f"{name} is in {unit}" for unit, name in units.items())
        raise InputError(
            f"Files given together must share a unit, but {listed}. "
            "Give each its scale in `recordings`."
        )
    if len({"z" in part.points.rows for part in parts}) > 1:
        raise InputError('Some files are flat, and some have three dimensions. Give `axes="xy"`.')
    if len({part.region is None for part in parts}) > 1:
        bare = next(part.place for part in parts if part.region is None)
        raise InputError(f"{bare} has no region in `recordings`. Fill it in, or give `region`.")
