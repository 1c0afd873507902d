"""The rewards during training, and when the strategies emerge."""

from functools import partial

import pandas as pd

from trajorg_analysis.data.columns import TRAINED_RUN, is_kept
from trajorg_analysis.data.samples import Sample
from trajorg_analysis.findings.results import Analysis
from trajorg_analysis.inference.convergence import SETTLED_WITHIN, has_test_rounds
from trajorg_analysis.plots.style import evenly
from trajorg_analysis.plots.training import (
    plot_emergence,
    plot_rewards,
    plot_settling,
    reward_curve,
)
from trajorg_analysis.report.blocks import Block, Claim, Heading, Picture, Pictures, Table, Text
from trajorg_analysis.report.gallery import Gallery
from trajorg_analysis.report.words.cautions import trained_rows
from trajorg_analysis.report.words.groups import cluster_noun, is_cut
from trajorg_analysis.wording import counted, listed

MAX_LINES = 30  # runs in one figure


def blocks(analysis: Analysis, gallery: Gallery) -> list[Block]:
    rows = trained_rows(analysis)
    if not rows or TRAINED_RUN in analysis.table:  # an evaluation does not hold the training
        return []
    table = analysis.table.loc[rows]
    found: list[Block] = [_plateau_claim(analysis, table)]
    for number, finding in gallery.findings.items():
        own = finding.table[finding.table.index.isin(rows)]
        if len(own):
            noun = cluster_noun(finding)
            found += [Heading(finding.name)] if len(analysis.findings) > 1 else []
            found += _curves(analysis, gallery, f"{number}-", own, noun)
            found += _settling(own, noun, is_cut(finding))
    kept, dropped = table[is_kept(table)], table[~is_kept(table)]
    if len(kept) and not analysis.findings:
        found += _curves(analysis, gallery, "", kept.assign(cluster=1), "")
    if len(dropped):
        found.append(Heading("The dropped runs"))
        found += _curves(analysis, gallery, "dropped-", dropped.assign(cluster=0), "")
    return found


def _plateau_claim(analysis: Analysis, table: pd.DataFrame) -> Claim:
    settings, converged = analysis.sources.settings, table["converged"].astype("boolean")
    counts = {
        "reached a plateau": converged.sum(),
        "did not pass, and so took no part": (~converged).sum(),
        "trained too briefly to judge": converged.isna().sum(),
    }
    parts = [f"{count:,} {what}" for what, count in counts.items() if count]
    support = (
        f"A run passes if its reward is level over the last {settings.plateau_share:.0%} of "
        f"training and, where there is an exit, it exits in {settings.min_exit_rate:.0%} of its "
        f"tests or more. It takes {settings.plateau_min_episodes:,} episodes to judge that."
    )
    return Claim(f"Of {counted(len(table), 'run')}, {listed(parts)}.", support)


def _curves(
    analysis: Analysis, gallery: Gallery, prefix: str, table: pd.DataFrame, noun: str
) -> list[Block]:
    settings, shown = analysis.sources.settings, table.iloc[evenly(len(table), MAX_LINES)]
    samples = [analysis.sources.sample(row) for row in shown.index]
    look = {"labels": shown["cluster"].tolist(), "noun": noun}
    parts = {"rewards": (1.0, "Moving average of the reward: solid for the first agent.")}
    if len(table) > 1 and table["converged"].notna().any():
        caption = f"The last {settings.plateau_share:.0%} of the same curves, which is judged."
        parts["rewards-end"] = settings.plateau_share, caption

    pictures = []
    for name, (last, caption) in parts.items():
        curves = {each.name: reward_curve(each, settings.plateau_window, last) for each in samples}
        if any(curve is not None for curve in curves.values()):
            numbers = pd.concat(curves, names=["run"]).reset_index("run")
            plot = partial(plot_rewards, samples, window=settings.plateau_window, last=last, **look)
            pictures.append(gallery.draw(prefix + name, caption, plot, numbers))
    if noun and any(map(has_test_rounds, samples)):
        pictures += _emergence(gallery, prefix, samples, look)
    found: list[Block] = [Pictures(pictures)]
    if len(shown) < len(table):
        found.append(Text(f"{len(shown)} of the {len(table):,} runs are drawn.", "aside"))
    return found


def _emergence(gallery: Gallery, prefix: str, samples: list[Sample], look: dict) -> list[Picture]:
    rounds = {sample.name: sample.emergence for sample in samples if has_test_rounds(sample)}
    numbers = pd.concat(rounds, names=["run"]).reset_index("run")
    known = numbers.reindex(columns=["coverage", "overlap", "spreading"]).notna().any()
    if not known.all():
        return []
    file, pictures = gallery.save_table(f"{prefix}emergence", numbers), []
    for index in ("overlap", "coverage") if len(samples) > 1 else ("overlap",):
        plot = partial(plot_emergence, samples, columns=[index, "spreading"], **look)
        caption = "The path through the test rounds during training, which ends at the marker."
        pictures.append(gallery.draw(f"{prefix}emergence-{index}", caption, plot, file))
    caption = "Distance of the indices from their final values. Below the dashes, a run is settled."
    plot = partial(plot_settling, samples, **look)
    return [*pictures, gallery.draw(f"{prefix}emergence-distance", caption, plot, file)]


def _settling(table: pd.DataFrame, noun: str, by_cluster: bool) -> list[Block]:
    settled = table.reindex(columns=["settled_at"])["settled_at"].dropna().astype(float)
    if settled.empty:
        return []
    typically = "typically " if len(settled) > 1 else ""
    sentence = f"The behaviour {typically}settles after {settled.median():,.0f} training episodes."
    support = (
        f"That is the test round from which a run stays within {SETTLED_WITHIN} of its last, in "
        "coverage, overlap and spreading. A run that is still changing settles only at its last."
    )
    if not by_cluster:
        return [Claim(sentence, support)]
    ranges = settled.groupby(table["cluster"].rename(noun)).agg(["min", "median", "max"])
    ranges.columns = pd.Index(["earliest", "median", "latest"])
    return [Claim(sentence, support), Table(ranges.drop(0, errors="ignore").reset_index())]
