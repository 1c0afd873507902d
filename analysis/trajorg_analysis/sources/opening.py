"""Open whatever is given for an analysis, and settle its settings."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from trajorg_analysis.data.samples import Sample, Scene
from trajorg_analysis.errors import InputError
from trajorg_analysis.settings.analysis import AnalysisSettings, as_settings
from trajorg_analysis.settings.validation import validate
from trajorg_analysis.sources.analysis_folder import is_analysis, read_analysis
from trajorg_analysis.sources.study_scenes import RunSamples, scenes_from_studies, tracks_of_run
from trajorg_analysis.studies.merge import merge_studies
from trajorg_analysis.studies.record_format import STUDY_FILE
from trajorg_analysis.studies.store import read_study
from trajorg_analysis.studies.stored import StoredRun, Study
from trajorg_analysis.systems.known import traits_of
from trajorg_analysis.wording import listed

Source = str | PathLike[str] | Study | Scene
Overrides = AnalysisSettings | Mapping[str, Any] | None


@dataclass(frozen=True, repr=False)
class Sources:
    """All scenes of one analysis. Their samples are numbered through, and those are the rows."""

    scenes: list[Scene]  # with unique names
    studies: list[Study]  # some of the scenes are of these
    whole_scenes: list[Scene]  # the others, which an analysis folder has to store
    settings: AnalysisSettings
    notes: list[str] = field(default_factory=list)

    @cached_property
    def places(self) -> list[tuple[Scene, int]]:
        """For each row, its scene and its number there."""
        return [(scene, number) for scene in self.scenes for number in range(len(scene.samples))]

    @cached_property
    def compared(self) -> list[str]:
        """The runs' results that stand beside their indices."""
        names: list[str] = []
        for scene in self.scenes:
            if isinstance(scene.samples, RunSamples):
                names += traits_of(scene.system).main_results(scene.samples.runs[0])
        return list(dict.fromkeys(names))

    def sample(self, row: int) -> Sample:
        """With its region. A run is read from its files each time."""
        scene, number = self.places[row]
        return scene.placed(number)

    def tracks(self, row: int) -> Sample:
        """The same, but a run comes without its results and its training, which is quicker."""
        run, (scene, _) = self.run(row), self.places[row]
        sample = tracks_of_run(run) if run else self.sample(row)
        return replace(sample, region=sample.region or scene.region)

    def run(self, row: int) -> StoredRun | None:
        scene, number = self.places[row]
        return scene.samples.runs[number] if isinstance(scene.samples, RunSamples) else None


def as_list(sources: Source | Iterable[Source]) -> list[Source]:
    if isinstance(sources, str | PathLike | Study | Scene):
        return [sources]
    given = list(sources) if isinstance(sources, Iterable) else [sources]
    if not given:
        raise InputError("There is nothing to analyse: no source was given.")
    for source in given:
        if not isinstance(source, str | PathLike | Study | Scene):
            raise InputError(
                f"A source is a Scene, a study or a folder, not a {type(source).__name__}. "
                "Put samples in a Scene(name, region, samples); read_scene makes one of a table."
            )
    return given


def folder_of(source: Source) -> Path | None:
    if isinstance(source, Scene):
        return None
    return source.folder if isinstance(source, Study) else Path(source).resolve()


def open_sources(sources: Source | Iterable[Source], overrides: Overrides = None) -> Sources:
    """Settings stored with the sources apply where all agree, but for those in `overrides`."""
    given = as_list(sources)
    for folder, count in Counter(filter(None, map(folder_of, given))).items():
        if count > 1:
            raise InputError(f"{folder} is given twice.")
    opened = [_open(source) for source in given]
    studies = merge_studies(study for own, _, _ in opened for study in own)
    settings, notes = _choose_settings([stored for _, _, stored in opened], overrides)

    whole_scenes = [scene for _, own, _ in opened for scene in own]
    of_studies = [scene for own in scenes_from_studies(studies) for scene in own]
    scenes = _with_unique_names(whole_scenes + of_studies)
    return Sources(scenes, studies, scenes[: len(whole_scenes)], settings, notes)


def _open(source: Source) -> tuple[list[Study], list[Scene], dict[str, Any]]:
    """Its studies, its scenes and its stored settings."""
    if isinstance(source, Scene):
        return [], [source], {}
    if isinstance(source, Study):
        return [source], [], source.config.get("analysis") or {}
    folder = Path(source).resolve()
    if (folder / STUDY_FILE).is_file():
        return _open(read_study(folder))
    if is_analysis(folder):
        return read_analysis(folder)
    if not folder.exists():
        raise InputError(f"{source} does not exist.")
    advice = (
        "Read a file with read_scene." if folder.is_file() else "For recordings, give the files."
    )
    raise InputError(
        f"{source} is not a study folder, nor the output folder of an analysis. {advice}"
    )


def _choose_settings(
    stored: list[dict[str, Any]], overrides: Overrides
) -> tuple[AnalysisSettings, list[str]]:
    chosen = as_settings(overrides)
    named = {key: getattr(chosen, key) for key in chosen.model_fields_set}
    candidates = []
    for own in stored:
        own = {str(key).lower(): value for key, value in own.items()}
        # A folder may be a stranger's, so nothing is imported on its word.
        if "indices" not in named and ":" in str(own.get("indices")):
            raise InputError(
                f"The source was analysed with the indices {own['indices']}. A function is only "
                "run if you name it yourself: give the setting indices again."
            )
        candidates.append(dict(validate(AnalysisSettings, own | named, "analysis")))
    first, *others = candidates
    disputed = [key for key in first if any(other[key] != first[key] for other in others)]
    agreed = {key: value for key, value in first.items() if key not in disputed}
    notes = []
    if disputed:
        notes.append(f"The sources do not agree on {listed(disputed)}, so the default applies.")
    return validate(AnalysisSettings, agreed), notes


def _with_unique_names(scenes: list[Scene]) -> list[Scene]:
    named: dict[str, Scene] = {}
    for scene in scenes:
        name, copy = scene.name, 1
        while name in named:
            copy += 1
            name = f"{scene.name} ({copy})"
        named[name] = replace(scene, name=name, left_out=dict(scene.left_out))
    return list(named.values())
