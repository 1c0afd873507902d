"""The options that `analyse` and `indices` share, and the sources and settings that they give."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from trajorg_analysis.errors import InputError

if TYPE_CHECKING:
    from trajorg_analysis.samples import Scene
    from trajorg_analysis.settings import AnalysisSettings
    from trajorg_analysis.store import Study

LEFT_OUT_SHOWN = 30


def _option(metavar: str, about: str, panel: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=about, rich_help_panel=panel)


_FILES, _PAIRS, _MLFLOW = "Reading trajectory files", "Finding pairs", "MLflow"

Groups = Annotated[
    list[Path] | None,
    _option("FILE", "The ids of a group on each line; once for each trajectory file", _PAIRS),
]
Together = Annotated[
    int | None, _option("TIMES", "Pair all who are present together at this many times", _PAIRS)
]
Individuals = Annotated[str | None, _option("A,B", "Use only these ids", _PAIRS)]
OneRecording = Annotated[
    bool,
    _option("", "The files are one recording, as with a file each", _PAIRS, "--one-recording"),
]
Region = Annotated[
    str | None,
    _option(
        "X0,Y0,X1,Y1",
        "A rectangle, or three or more corners of a polygon; by default the box around the points",
        _FILES,
    ),
]
Format = Annotated[
    str | None,
    _option("NAME", "For a file that is not recognised: obsmat, juelich, mot, wide, ...", _FILES),
]
Columns = Annotated[
    str | None,
    _option("NAMES", "In their order, as t,id,x,y, or by role, as id=fish,t=frame", _FILES),
]
BodyParts = Annotated[
    str | None, _option("A,B", "The body parts whose mean is the position; by default all", _FILES)
]
MinConfidence = Annotated[
    float | None,
    _option("P", "Leave out less certain body parts; by default 0.6 for DeepLabCut", _FILES),
]
Missing = Annotated[
    float | None, _option("VALUE", "A point whose x and y both have this value is lost", _FILES)
]
Experiment = Annotated[str | None, _option("NAME", "The experiment at a tracking URI", _MLFLOW)]
Filter = Annotated[
    str | None, _option("QUERY", "Its runs that match, as in \"params.system = 'morse'\"", _MLFLOW)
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
    from trajorg_analysis.record_format import STUDY_FILE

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
        from trajorg_analysis.store import read_experiment, read_study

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


def analysis_settings(
    sources: list["Scene | Study | Path"], overrides: list[str] | None, **changes: Any
) -> "AnalysisSettings":
    """The studies' own settings where they all agree, and then the user's."""
    from trajorg_analysis.settings import AnalysisSettings
    from trajorg_rllib.study.overrides import merged, parse_overrides
    from trajorg_rllib.study.validation import validate

    sections = [getattr(source, "config", {}).get("analysis") or {} for source in sources]
    own = [validate(AnalysisSettings, each, "analysis").model_dump() for each in sections]
    agreed = {key: value for key, value in own[0].items() if all(o[key] == value for o in own)}
    given = parse_overrides(each.removeprefix("analysis.") for each in overrides or [])
    changes = {key: value for key, value in changes.items() if value is not None}
    return validate(AnalysisSettings, agreed | merged(given, changes))
