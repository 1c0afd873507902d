"""The options that `analyse` and `indices` share, and the sources and settings that they give."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from trajorg_analysis.errors import InputError

if TYPE_CHECKING:
    from trajorg_analysis.data.samples import Scene
    from trajorg_analysis.settings.analysis import AnalysisSettings
    from trajorg_analysis.studies.store import Study

LEFT_OUT_SHOWN = 30


def _option(metavar: str, about: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=about)


Groups = Annotated[
    list[Path] | None,
    _option("FILE", "The ids of a group on each line; once for each trajectory file"),
]
Together = Annotated[
    int | None, _option("TIMES", "Pair all who are present together at this many times")
]
Individuals = Annotated[str | None, _option("A,B", "Use only these ids")]
OneRecording = Annotated[
    bool,
    _option("", "The files are one recording, as with a file each", "--one-recording"),
]
Region = Annotated[
    str | None,
    _option(
        "X0,Y0,X1,Y1",
        "A rectangle, or three or more corners of a polygon; by default the box around the points",
    ),
]
Format = Annotated[
    str | None,
    _option("NAME", "For a file that is not recognised: obsmat, juelich, mot, wide, ..."),
]
Columns = Annotated[
    str | None,
    _option("NAMES", "In their order, as t,id,x,y, or by role, as id=fish,t=frame"),
]
BodyParts = Annotated[
    str | None, _option("A,B", "The body parts whose mean is the position; by default all")
]
MinConfidence = Annotated[
    float | None,
    _option("P", "Leave out less certain body parts; by default 0.6 for DeepLabCut"),
]
Missing = Annotated[
    float | None, _option("VALUE", "A point whose x and y both have this value is lost")
]
Experiment = Annotated[str | None, _option("NAME", "The experiment at a tracking URI")]
Filter = Annotated[
    str | None, _option("QUERY", "Its runs that match, as in \"params.system = 'morse'\"")
]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="An analysis setting, as in cell_size=0.05"),
]

_READING = [
    *("groups", "together", "individuals", "one_recording", "region", "format", "columns"),
    *("body_parts", "min_confidence", "missing"),
]


def open_sources(sources: list[str], options: dict[str, Any]) -> list["Scene | Study | Path"]:
    """Studies, earlier analyses' folders, and one scene of all files. `options` are by name."""
    from trajorg_analysis.studies.record_format import STUDY_FILE

    uris = [source for source in sources if "://" in source or source.startswith("file:")]
    paths = [Path(source) for source in sources if source not in uris]
    folders = [path for path in paths if path.is_dir()]
    files = [path for path in paths if path not in folders]
    reading = {name: options[name] for name in _READING if options[name] is not None}
    reading = {name: value for name, value in reading.items() if value is not False}
    if absent := [path for path in files if not path.exists()]:
        raise InputError(f"There is no file or folder {absent[0]}.")
    if reading and not files:
        option = next(iter(reading)).replace("_", "-")
        raise InputError(f"--{option} applies to trajectory files, and none is given.")
    if uris and not options["experiment"]:
        raise InputError("A tracking URI needs --experiment NAME.")
    if not uris and (options["experiment"] or options["filter"]):
        raise InputError(
            "--experiment and --filter need a tracking URI, such as sqlite:///study/mlflow.db."
        )
    if len({folder.resolve() for folder in folders}) < len(folders):
        raise InputError("A folder is given twice.")

    opened: list[Scene | Study | Path] = [_read_files(files, reading)] if files else []
    if folders or uris:
        from trajorg_analysis.studies.store import read_experiment, read_study

        opened += [read_study(each) if (each / STUDY_FILE).exists() else each for each in folders]
        opened += [read_experiment(uri, options["experiment"], options["filter"]) for uri in uris]
    return opened


def _read_files(files: list[Path], reading: dict[str, Any]) -> "Scene":
    from trajorg_analysis.readers import read_scene

    for name in {"individuals", "body_parts"} & reading.keys():
        reading[name] = [item.strip() for item in reading[name].split(",") if item.strip()]
    scene = read_scene(files, **reading)
    for note in scene.notes:
        typer.echo(note, err=True)
    echo_left_out(scene.left_out)
    return scene


def echo_left_out(reasons: dict[str, str]) -> None:
    for name, reason in list(reasons.items())[:LEFT_OUT_SHOWN]:
        typer.echo(f"Left out {name}: {reason}.", err=True)
    if len(reasons) > LEFT_OUT_SHOWN:
        typer.echo(f"Left out {len(reasons) - LEFT_OUT_SHOWN} more.", err=True)


def analysis_settings(overrides: list[str] | None, below: dict[str, Any]) -> "AnalysisSettings":
    """`--set` on top of `below`. What neither names stays unset, for a study's own to fill."""
    from trajorg_analysis.settings.analysis import AnalysisSettings
    from trajorg_analysis.settings.overrides import parse_overrides
    from trajorg_analysis.settings.validation import validate

    given = parse_overrides(each.removeprefix("analysis.") for each in overrides or [])
    return validate(AnalysisSettings, below | given)
