"""The indices of every pair as a table, with no clustering."""

from collections.abc import Sequence

import pandas as pd

from trajorg_analysis.data.samples import Scene
from trajorg_analysis.errors import InputError
from trajorg_analysis.indices import Indices, compute_indices
from trajorg_analysis.settings.analysis import AnalysisSettings
from trajorg_analysis.sources import source_from_scene, sources_from_study
from trajorg_analysis.studies.store import Study


def index_table(
    scenes: Sequence[tuple[Scene | Study, AnalysisSettings]],
) -> tuple[pd.DataFrame, dict[str, str]]:
    """A row for each pair or run, and the reasons for those that have none."""
    sources, rows = [], []
    left_out: dict[str, str] = {}
    for scene, settings in scenes:
        if isinstance(scene, Scene):
            sources.append((source_from_scene(scene), settings))
        elif scene.kind != "pair":
            raise InputError(f"{scene.name} holds {scene.kind} runs, which are not pairs.")
        else:
            sources += [(source, settings) for source in sources_from_study(scene)]
    for source, settings in sources:
        left_out |= source.left_out if source.study else {}
        for entry in source.entries:
            try:
                sample = entry.load()
            except InputError as error:
                left_out[entry.name] = str(error).rstrip(".")
                continue
            assert source.region is not None
            found = compute_indices(
                sample, source.region, settings.cell_size, settings.overlap_radius
            )
            if found.outside == found.points:
                left_out[entry.name] = "all its points are outside the region"
                continue
            row = {"pair": entry.name} | found._asdict()
            row |= {"scene": source.name} if len(sources) > 1 else {}
            columns = entry.run.swept if entry.run else sample.columns
            taken = {"pair", "scene", *Indices._fields}
            rows.append(row | {f"{k} (given)" if k in taken else k: v for k, v in columns.items()})
    return pd.DataFrame(rows), left_out
