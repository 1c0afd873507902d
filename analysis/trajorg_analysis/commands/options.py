"""The options that say where trajectories are and how to read them, declared once.

A command takes them all by having a parameter `reading: Reading`, and the decorator `reads`.
"""

import inspect
import re
import shlex
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, fields, replace
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from trajorg_analysis.errors import InputError

if TYPE_CHECKING:
    from trajorg_analysis.data.samples import Sample, Scene
    from trajorg_analysis.settings.analysis import AnalysisSettings
    from trajorg_analysis.studies.store import Study

LINES_SHOWN = 30  # of a list on standard error


def _option(metavar: str, about: str) -> Any:
    return typer.Option(metavar=metavar, help=about)


def _switch(flag: str, about: str) -> Any:
    return typer.Option(flag, help=about)


@dataclass(frozen=True)
class FileOptions:
    """The arguments of `read_scene`, under the same names."""

    recordings: Annotated[
        Path | None,
        _option("TABLE", "A row per file: file, region, scale, fps, start, end, pair, conditions"),
    ] = None
    members: Annotated[
        str | None, _option("N|any", "How many members a sample has; by default two")
    ] = None
    groups: Annotated[
        list[Path] | None,
        _option("FILE", "The ids of a group on each line; once for each trajectory file"),
    ] = None
    together: Annotated[
        int | None, _option("TIMES", "Pair all who are present together at this many times")
    ] = None
    individuals: Annotated[str | None, _option("A,B", "Use only these ids")] = None
    one_recording: Annotated[
        bool, _switch("--one-recording", "The files are one recording, as with a file each")
    ] = False
    region: Annotated[
        str | None,
        _option(
            "X0,Y0,X1,Y1",
            "The arena: a rectangle, X0,Y0,Z0,X1,Y1,Z1, circle:X,Y,R, or a polygon's corners. "
            "By default it is inferred, and the word circle infers a round one",
        ),
    ] = None
    periodic: Annotated[bool, _switch("--periodic", "The region is a periodic box")] = False
    comoving: Annotated[
        bool, _switch("--comoving", "Measure a travelling group about its centre of mass")
    ] = False
    window: Annotated[
        str | None, _option("LENGTH", "Cut recordings into episodes, as in 60 or 10min")
    ] = None
    as_recorded: Annotated[
        bool, _switch("--as-recorded", "Take the points as they are: no repairs, no interpolation")
    ] = False
    format: Annotated[
        str | None,
        _option("NAME", "For a file that is not recognised: obsmat, juelich, mot, wide, ..."),
    ] = None
    columns: Annotated[
        str | None, _option("NAMES", "In their order, as t,id,x,y, or by role, as id=fish,t=frame")
    ] = None
    axes: Annotated[
        str | None, _option("xyz|xy|xz", "For data with a z: three dimensions, or which plane")
    ] = None
    body_parts: Annotated[
        str | None, _option("A,B", "The body parts whose mean is the position; by default all")
    ] = None
    min_confidence: Annotated[
        float | None, _option("P", "Leave out less certain points; by default 0.6 for DeepLabCut")
    ] = None
    missing: Annotated[
        float | None, _option("VALUE", "A point whose x and y both have this value is lost")
    ] = None


@dataclass(frozen=True)
class Reading(FileOptions):
    """Those, and the options for studies."""

    experiment: Annotated[str | None, _option("NAME", "The experiment at a tracking URI")] = None
    filter: Annotated[
        str | None, _option("QUERY", "Its runs that match, as in \"params.system = 'morse'\"")
    ] = None
    tracking_uri: Annotated[
        str | None, _option("URI", "The MLflow server on which a study folder's runs are")
    ] = None

    def for_files(self) -> dict[str, Any]:
        """The arguments of `read_scene` that were given."""
        own = fields(FileOptions)
        values = {each.name: getattr(self, each.name) for each in own}
        return {name: v for name, v in values.items() if v is not None and v is not False}


SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="An analysis setting, as in cell_size=0.05"),
]


def reads(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command an option for each field of `Reading`, and have its errors name flags."""
    own = dict(inspect.signature(command).parameters)
    del own["reading"]
    shared = inspect.signature(Reading).parameters
    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (own | shared).values()]

    @wraps(command)
    def with_options(**arguments: Any) -> None:
        reading = Reading(**{name: arguments.pop(name) for name in shared})
        try:
            command(**arguments, reading=reading)
        except InputError as error:
            raise InputError(with_flags(str(error), [*own, *shared])) from None

    with_options.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_options.__annotations__ = {each.name: each.annotation for each in parameters}
    return with_options


def with_flags(message: str, arguments: Collection[str] = Reading.__match_args__) -> str:
    """A message names arguments as Python does, in backticks. Here they become flags.

    >>> with_flags('Give `one_recording=True`, `columns="t,id,x,y"` or `groups`.')
    'Give --one-recording, --columns t,id,x,y or --groups.'
    """

    def flag(match: re.Match[str]) -> str:
        name, value = match.groups()
        if name not in arguments:
            return match[0]
        option = "--" + name.replace("_", "-")
        return option if value in (None, "True") else option + " " + shlex.quote(value.strip('"'))

    return re.sub(r"`(\w+)(?:=([^`]+))?`", flag, message)


def open_arguments(sources: list[str] | None, reading: Reading) -> list[Scene | Study | Path]:
    """One scene of all files, studies, and the folders of earlier analyses."""
    from trajorg_analysis.studies.record_format import STUDY_FILE

    sources = sources or []
    uris = [source for source in sources if "://" in source or source.startswith("file:")]
    paths = [Path(source) for source in sources if source not in uris]
    folders = [path for path in paths if path.is_dir()]
    if reading.recordings:  # any other folder is the one that holds the recordings
        from trajorg_analysis.sources.analysis_folder import is_analysis

        folders = [each for each in folders if (each / STUDY_FILE).exists() or is_analysis(each)]
    files = [path for path in paths if path not in folders]
    studies = [folder for folder in folders if (folder / STUDY_FILE).exists()]
    for_files = reading.for_files()
    has_files = bool(files or reading.recordings)
    if not sources and not reading.recordings:
        raise InputError("Give trajectory files, `recordings`, or the folder of a study.")
    if absent := [path for path in files if not path.exists()]:
        raise InputError(f"There is no file or folder {absent[0]}.")
    if for_files and not has_files:
        raise InputError(
            f"`{next(iter(for_files))}` applies to trajectory files, and none is given."
        )
    if uris and not reading.experiment:
        raise InputError("A tracking URI needs --experiment NAME.")
    if not uris and (reading.experiment or reading.filter):
        raise InputError(
            "--experiment and --filter need a tracking URI, such as sqlite:///study/mlflow.db."
        )
    if reading.tracking_uri and not studies:
        raise InputError("`tracking_uri` applies to study folders, and none is given.")
    if len({folder.resolve() for folder in folders}) < len(folders):
        raise InputError("A folder is given twice.")

    opened: list[Scene | Study | Path] = [_read_files(files, for_files)] if has_files else []
    if not studies and not uris:
        return opened + folders

    from trajorg_analysis.studies.store import read_experiment, read_study

    for folder in folders:
        opened.append(read_study(folder, reading.tracking_uri) if folder in studies else folder)
    return opened + [read_experiment(uri, reading.experiment or "", reading.filter) for uri in uris]


def _read_files(files: list[Path], arguments: dict[str, Any]) -> Scene:
    from trajorg_analysis.readers import read_scene

    scene = read_scene(files, **arguments)
    notes = [with_flags(note) for note in scene.notes]
    left_out = {name: with_flags(reason) for name, reason in scene.left_out.items()}
    _echo(notes[:-2])
    _echo(notes[-2:])  # those on the region and the repairs, however many files there are
    _echo([_repairs(sample) for sample in scene.samples if sample.repairs])
    dropped = [sample for sample in scene.samples if sample.dropped]
    _echo([f"{sample.name} takes no part in verdicts: {sample.dropped}." for sample in dropped])
    echo_left_out(left_out)
    return replace(scene, notes=notes, left_out=left_out)


def _repairs(sample: Sample) -> str:
    points: Counter[str] = Counter()
    for repair in sample.repairs:
        points[repair.what] += repair.count
    return f"  {sample.name}: {', '.join(f'{n:,} {what}' for what, n in points.items())}."


def echo_left_out(reasons: dict[str, str]) -> None:
    _echo([f"Left out {name}: {reason}." for name, reason in reasons.items()])


def _echo(lines: list[str]) -> None:
    for line in lines[:LINES_SHOWN]:
        typer.echo(line, err=True)
    if len(lines) > LINES_SHOWN:
        typer.echo(f"And {len(lines) - LINES_SHOWN:,} more like those.", err=True)


def analysis_settings(overrides: list[str] | None, below: dict[str, Any]) -> AnalysisSettings:
    """`--set` on top of `below`. What neither names stays unset, for a study's own to fill."""
    from trajorg_analysis.settings.analysis import AnalysisSettings
    from trajorg_analysis.settings.overrides import parse_overrides
    from trajorg_analysis.settings.validation import validate

    given = parse_overrides(each.removeprefix("analysis.") for each in overrides or [])
    return validate(AnalysisSettings, below | given)
