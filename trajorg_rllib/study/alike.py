"""Refuse a config whose runs would be unlike those that a study already has."""

from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from trajorg_analysis.errors import InputError
from trajorg_analysis.settings.declare import section_of
from trajorg_analysis.settings.overrides import flattened
from trajorg_analysis.studies.record_format import FORMAT_TAG
from trajorg_analysis.studies.stored import DELETED, StoredRun
from trajorg_rllib.study.config import Config, Run, point_label, point_seeds
from trajorg_rllib.study.contents import WEIGHTS_KEYS, Contents
from trajorg_rllib.study.folder import StudyFolder

SWEPT, UNSET = "swept", "not set"
ADVICE = "Unlike runs cannot share a study: change it back, or give another --out."


def refuse_unlike_runs(
    config: Config, folder: StudyFolder, stored: list[StoredRun], contents: Contents
) -> None:
    # A failed run holds nothing to mix with, so the plug-in that broke it may be mended.
    kept = [run for run in stored if run.status not in ("FAILED", DELETED)]
    for key, before, now in _changed_settings(config, folder.about):
        moved = key in WEIGHTS_KEYS and _names_a_path(before) and _names_a_path(now)
        if not moved or not all(_known_weights(run, key, now, contents) for run in kept):
            raise InputError(
                f"{key} is {before} in the study in {folder.path}, but {now} here. {ADVICE}"
            )
    _refuse_if_format_1_trained_otherwise(config, folder, kept)
    wanted = {(key, name) for run in config.runs for key, name in contents.named(run).items()}
    weights = {key: name for key, name in config.fixed_settings().items() if key in WEIGHTS_KEYS}
    for run in kept:
        for key, digest in run.contents.items():
            # What the run's setting goes by in this config, if the config has it at all.
            names = [run.swept.get(key) or weights.get(key), run.settings.get(key)]
            name = next((name for name in names if (key, name) in wanted), None)
            if name and contents.digest(key, name, run.name) != digest:
                what = "weights have" if key in WEIGHTS_KEYS else "code, or what it imports, has"
                raise InputError(
                    f"{key} is {name}, whose {what} changed since the run {run.name} in"
                    f" {folder.path} was made. {ADVICE}"
                )


def under_stored_names(config: Config, stored: list[StoredRun], contents: Contents) -> list[Run]:
    """The config's runs. Swept weights that have moved keep the names and seeds that they had."""
    old_paths = {
        (key, run.contents[key]): run.swept[key]
        for run in stored
        for key in WEIGHTS_KEYS
        if key in run.swept and key in run.contents
    }
    if not old_paths:
        return config.runs
    stored_names = {run.name for run in stored}
    runs = {}
    for run in config.runs:
        digests = contents.of(run)
        swept = {
            key: old_paths.get((key, digests.get(key, "")), value)
            for key, value in run.swept.items()
        }
        if swept != run.swept and run.name not in stored_names:
            seed = next(islice(point_seeds(config.values["seed"], swept), run.index, None))
            run = replace(run, name=f"{point_label(swept)}run={run.index}", swept=swept, seed=seed)
        runs[run.name] = run
    return list(runs.values())


@cache
def default_settings(model: type[BaseModel]) -> dict[str, Any]:
    """By declared key, as JSON values. A setting that has to be given is None."""
    return dict(_defaults(model, None, ""))


def _defaults(model: type[BaseModel], given: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    """`given` is a section that its parent declares with values of its own."""
    for name, field in model.model_fields.items():
        value = getattr(given, name, None)
        if given is None and not field.is_required():
            with suppress(ValueError):  # a section in which some setting has to be given
                value = field.get_default(call_default_factory=True)
        if section := section_of(field):
            own = value if isinstance(value, BaseModel) else None
            yield from _defaults(section, own, f"{prefix}{name}.")
        else:
            yield prefix + name, to_jsonable_python(value)


def _refuse_if_format_1_trained_otherwise(
    config: Config, folder: StudyFolder, kept: list[StoredRun]
) -> None:
    if not any(run.tags.get(FORMAT_TAG) == "1" for run in kept):
        return
    finished = {run.name for run in kept if run.finished}
    for run in {id(r.settings): r for r in config.runs if r.name not in finished}.values():
        settings = config.system.settings.model_validate(run.settings)
        with closing(config.system.start(settings, run.seed, run.name)) as job:
            if job.acts_unlike_format_1():
                raise InputError(
                    f"trajorg 0.1.0 trained the runs in {folder.path} with actions from -1 to 1,"
                    f" and {run.system} is now trained over its whole action space. Unlike runs"
                    " cannot share a study: give another --out. That study can still be analysed."
                )


def _changed_settings(config: Config, about: dict[str, Any]) -> Iterator[tuple[str, Any, Any]]:
    """Each key that the study and the config disagree on, with their two values."""
    before = _leaves(about["settings"]) | dict.fromkeys(about["swept"], SWEPT)
    now = _leaves(config.fixed_settings()) | dict.fromkeys(config.always_swept, SWEPT)
    defaults = default_settings(config.system.settings)
    for setting in ["system", "seed", *defaults]:
        keys = [key for key in now | before if f"{key}.".startswith(f"{setting}.")]
        if not any(key in before for key in keys) and setting not in about["settings"]:
            before |= _leaves({setting: defaults.get(setting)})  # it is newer than the study
        for key in now | before:
            if f"{key}.".startswith(f"{setting}.") and before.get(key, UNSET) != now.get(
                key, UNSET
            ):
                yield key, before.get(key, UNSET), now.get(key, UNSET)


def _leaves(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in flattened(settings).items() if value != {}}


def _names_a_path(value: Any) -> bool:
    return isinstance(value, str) and value not in (SWEPT, UNSET)


def _known_weights(run: StoredRun, key: str, path: str, contents: Contents) -> bool:
    """Whether the run's weights can be compared by content. Format 1 kept only their path."""
    if key in run.contents:
        return True
    with suppress(InputError):
        before = contents.digest(key, run.settings[key], run.name)
        return before == contents.digest(key, path, run.name)
    return False
