"""Draw the figures of a pair analysis, and write its page."""

from pathlib import Path
from typing import Any

import pandas as pd

from trajorg_analysis import strategies
from trajorg_analysis.clustering import largest_iou
from trajorg_analysis.figures import evidence, places, space, training
from trajorg_analysis.figures.gallery import Gallery, colour
from trajorg_analysis.findings import Cluster, Finding
from trajorg_analysis.measuring import SETTLED_WITHIN, Measured
from trajorg_analysis.report import wording
from trajorg_analysis.report.page import TEMPLATES, counted, flatten, write_page
from trajorg_analysis.settings.analysis import AnalysisSettings
from trajorg_analysis.sources import Source

NOTHING_KEPT = "No sample is left to cluster."
NAMED_IN_TERMINAL = 5  # dropped runs; the report names them all
MAX_SCENE_MAPS = 3  # for each cluster


def write_report(
    out: Path,
    sources: list[Source],
    samples: list[Measured],
    findings: list[Finding],
    table: pd.DataFrame,
    settings: AnalysisSettings,
) -> tuple[Path, list[str], list[str]]:
    """The page, the lines for the terminal, and the figures' file names."""
    gallery = Gallery(out)
    for number, finding in enumerate(findings, 1):
        _draw_finding(gallery, f"{number}-", finding, settings)
    dropped = [sample for sample in samples if sample.dropped]
    training.draw_rewards(gallery, "dropped-rewards", dropped, settings.plateau_share)
    for number, source in enumerate(sources, 1):
        if source.study is None:
            places.draw_scene(gallery, f"scene-{number}-region", source)

    cautions = wording.cautions(sources, samples, settings)
    missing = [(sample.source.name, sample.entry.name, sample.dropped) for sample in dropped]
    missing += [(s.name, name, reason) for s in sources for name, reason in s.left_out.items()]
    reasons = pd.DataFrame(missing, columns=["scene", "name", "reason"])
    report = write_page(
        TEMPLATES / "pairs.html",
        out,
        title=", ".join(source.name for source in sources),
        findings=findings,
        tables=[_tables(finding) for finding in findings],
        sources=sources,
        configs=[flatten(_without_analysis(source)) for source in sources],
        cautions=cautions,
        nothing_kept=NOTHING_KEPT,
        reasons=reasons if len(sources) > 1 else reasons.drop(columns="scene"),
        samples=table.dropna(axis="columns", how="all"),
        settings=settings,
        setting_table=_setting_table(settings),
        settled_within=SETTLED_WITHIN,
        descriptions=strategies.DESCRIPTIONS,
        gallery=gallery,
        wording=wording,
        colour=colour,
        counted=counted,
        largest_iou=largest_iou,
    )

    lines = [] if findings else [NOTHING_KEPT]
    for finding in findings:
        lines.append(f"{finding.name}: " * (len(findings) > 1) + wording.headline(finding))
        lines += [f"  {line}" for line in wording.verdict(finding, settings)]
        lines += [f"  {wording.cluster_line(c, finding.noun)}" for c in finding.clusters]
    lines += cautions
    lines += [f"  {s.entry.name}: {s.dropped}" for s in dropped[:NAMED_IN_TERMINAL]]
    return report, lines, [Path(picture.file).name for picture in gallery.pictures.values()]


def _draw_finding(
    gallery: Gallery, prefix: str, finding: Finding, settings: AnalysisSettings
) -> None:
    for cluster in finding.clusters:
        _draw_maps(gallery, prefix, finding, cluster, settings.map_cells)
    training.draw_rewards(
        gallery, f"{prefix}rewards", finding.members, settings.plateau_share, finding
    )
    training.draw_emergence(gallery, f"{prefix}emergence-", finding)
    if len(finding.members) == 1:
        return
    space.draw_index_space(gallery, f"{prefix}indices-", finding)
    space.draw_durations(gallery, f"{prefix}duration-", finding)
    evidence.draw_asymmetry(gallery, f"{prefix}indices-asymmetry", finding)
    evidence.draw_phases(gallery, f"{prefix}phases-", finding)
    if finding.clustering.k > 1:
        evidence.draw_partners(gallery, f"{prefix}partners-", finding)
    if found := finding.clustering.evidence:
        evidence.draw_choice(gallery, f"{prefix}k-", found, finding.clustering.k)
        evidence.draw_tests(gallery, f"{prefix}test-", found, finding.clustering.k)


def _draw_maps(
    gallery: Gallery, prefix: str, finding: Finding, cluster: Cluster, cells: int | None
) -> None:
    typical, noun = cluster.typical, cluster.typical.source.noun
    name = f"{prefix}typical-{cluster.number}"
    which = f", the {noun} nearest the centre" * (len(cluster.members) > 1)
    caption = f"Overlap map of {typical.entry.name}{which}."
    places.draw_map(gallery, f"{name}-map", caption, [typical], cells)
    places.draw_episode(gallery, f"{name}-tracks", typical)
    scenes: dict[str, list[Measured]] = {}
    for member in cluster.members:
        scenes.setdefault(member.source.name, []).append(member)
    largest = sorted(scenes.items(), key=lambda item: -len(item[1]))[:MAX_SCENE_MAPS]
    for number, (scene, members) in enumerate(largest, 1):
        if members != [typical]:
            pooled = training.evenly(members, places.MAX_POOLED)
            share = f"{len(pooled)} of " * (len(pooled) < len(members))
            where = f" in {scene}" * (finding.table["scene"].nunique() > 1)
            count = counted(len(members), members[0].source.noun)
            caption = f"Cluster {cluster.number}{where}: {share}{count} together."
            places.draw_map(
                gallery, f"{prefix}map-{cluster.number}-{number}", caption, pooled, cells
            )


def _tables(finding: Finding) -> dict[str, Any]:
    names = {"half_width": "± 95%", "samples": f"{finding.noun}s"}
    tables = {"partners": finding.partners.round(3).rename(columns=names)}
    if found := finding.clustering.evidence:
        tables["scores"] = found.scores.reset_index().set_axis(
            ["k", "silhouette", "Davies-Bouldin", "SSE"], axis="columns"
        )
    if finding.robustness is not None:
        grid = finding.robustness.pivot(index="cell_size", columns="overlap_radius", values="ari")
        grid = grid.round(2).rename(columns="radius {:g} L".format, index="{:g} L".format)
        tables["robustness"] = grid.rename_axis("cell size").reset_index()
    if "settled_at" in finding.table:
        settled = finding.table.groupby("cluster")["settled_at"].agg(["min", "median", "max"])
        tables["settled"] = settled.dropna().add_suffix(" episodes").reset_index()
    return tables


def _without_analysis(source: Source) -> dict[str, Any]:
    config = source.study.config if source.study else {}
    return {key: value for key, value in config.items() if key != "analysis"}


def _setting_table(settings: AnalysisSettings) -> pd.DataFrame:
    rows = []
    for name, field in AnalysisSettings.model_fields.items():
        value, extra = getattr(settings, name), field.json_schema_extra
        assert isinstance(extra, dict)
        origin = "paper" if extra["source"] == "paper" else "trajorg"
        shown = None if value in (None, {}) else str(value)
        rows.append((name, shown, origin if value == field.default else "set", field.description))
    return pd.DataFrame(rows, columns=["setting", "value", "from", "meaning"])
