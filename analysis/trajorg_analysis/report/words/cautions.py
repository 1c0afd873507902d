"""What was dropped, left out, repaired or assumed."""

from collections import Counter
from collections.abc import Iterator

import pandas as pd

from trajorg_analysis.data.columns import is_kept, noun_of, sample_names
from trajorg_analysis.data.samples import Sample, Scene
from trajorg_analysis.findings.results import Analysis
from trajorg_analysis.report.blocks import Claim
from trajorg_analysis.report.words.groups import saturation
from trajorg_analysis.report.words.numbers import agreeing, percent
from trajorg_analysis.report.words.subject import rows_by_scene
from trajorg_analysis.studies.record_format import TRAINING_REWARDS
from trajorg_analysis.wording import counted, listed

MANY_MISSING = 0.1  # of a sample's points
PROBLEMS = ("failed", "unfinished", "deleted")  # the words with which a run's problem starts


def cautions(analysis: Analysis) -> list[Claim]:
    """All that a reader must know before trusting the answer."""
    claims = [Claim(note) for note in analysis.notes]
    claims += [Claim(line) for finding in analysis.findings for line in saturation(finding)]
    claims += [Claim(line, section="training") for line in _unjudged(analysis)]
    sentences = [*_dropped(analysis), *footing_sentences(analysis)]
    for scene, rows in rows_by_scene(analysis):
        own = _about_scene(analysis, scene, rows)
        is_one_of_several = len(analysis.sources.scenes) > 1
        sentences += [f"{scene.name}: {line}" if is_one_of_several else line for line in own]
    claims += [Claim(sentence, section="data") for sentence in sentences]
    return list(dict.fromkeys(claims))


def reasons_table(analysis: Analysis) -> pd.DataFrame:
    """Each sample that takes no part in the verdicts: scene, name and reason."""
    reasons = []
    for scene, rows in rows_by_scene(analysis):
        dropped = rows[~is_kept(rows)]
        for row, name in sample_names(dropped).items():
            reasons.append((scene.name, name, dropped.loc[row, "dropped"]))
        reasons += [(scene.name, name, reason) for name, reason in scene.left_out.items()]
    return pd.DataFrame(reasons, columns=["scene", "name", "reason"])


def repaired_samples(analysis: Analysis, rows: pd.DataFrame) -> dict[int, Sample]:
    """By row. Runs of a study are never repaired, so none is read for this."""
    sources, repaired = analysis.sources, {}
    for row in rows.index:
        scene, number = sources.places[row]
        if not sources.run(row) and scene.samples[number].repairs:
            repaired[row] = sources.sample(row)
    return repaired


def repaired_share(sample: Sample) -> float:
    """The points that were changed or left out, against those that were measured."""
    points = sum(len(track.t) for track in sample.members)
    return sum(repair.count for repair in sample.repairs) / max(points, 1)


def trained_rows(analysis: Analysis) -> list[int]:
    """The rows that have a record of their training's rewards."""
    if "converged" not in analysis.table:
        return []
    trained = []
    for row, is_judged in analysis.table["converged"].notna().items():
        run = analysis.sources.run(row)
        if run:
            has_rewards = is_judged or run.has(TRAINING_REWARDS)
        else:
            has_rewards = analysis.sources.sample(row).training_rewards is not None
        trained += [row] if has_rewards else []
    return trained


def footing_sentences(analysis: Analysis) -> list[str]:
    if not analysis.footings or not len(analysis.comparisons):
        return []
    footings = "; ".join(map(str, analysis.footings))
    sentences = [
        "The recordings differ in length or sampling, so conditions are compared on a common "
        f"footing: {footings}."
    ]
    if unfit := int((~is_kept(analysis.equalised)).sum()):
        verb = agreeing(unfit, "is", "are")
        sentences.append(f"{counted(unfit, analysis.noun)} {verb} too short or coarse for that.")
    return [" ".join(sentences)]


def _dropped(analysis: Analysis) -> Iterator[str]:
    table = analysis.table
    if dropped := int((~is_kept(table)).sum()):
        verb = agreeing(dropped, "was", "were")
        samples = counted(len(table), analysis.noun)
        yield f"{dropped:,} of {samples} {verb} dropped from the verdicts."


def _unjudged(analysis: Analysis) -> Iterator[str]:
    rows = trained_rows(analysis)
    if rows and (count := int(analysis.table.loc[rows, "converged"].isna().sum())):
        least = analysis.sources.settings.plateau_min_episodes
        yield (
            f"{counted(count, 'run')} trained for under {least:,} episodes, which is too short to "
            "judge whether training was complete."
        )


def _about_scene(analysis: Analysis, scene: Scene, rows: pd.DataFrame) -> Iterator[str]:
    noun = noun_of(rows)
    if scene.system:
        yield from scene.notes
    if scene.left_out and scene.system:
        first_words = (reason.replace(":", " ").split()[0] for reason in scene.left_out.values())
        kinds = Counter(word if word in PROBLEMS else "unreadable" for word in first_words)
        yield f"Left out: {listed(counted(n, f'{kind} run') for kind, n in kinds.items())}."
    elif scene.left_out:
        yield f"Left out on reading: {counted(len(scene.left_out), 'entry', 'entries')}."

    if repaired := repaired_samples(analysis, rows):
        points = sum(repair.count for sample in repaired.values() for repair in sample.repairs)
        yield (
            f"Before measuring, {counted(points, 'point')} {agreeing(points, 'was', 'were')} "
            f"repaired or left out, in {len(repaired):,} of {counted(len(rows), noun)}."
        )
    kept = rows[is_kept(rows)].reindex(columns=["missing_share", "outside", "points"]).astype(float)
    if gappy := int((kept["missing_share"] > MANY_MISSING).sum()):
        yield (
            f"In {counted(gappy, noun)}, more than {MANY_MISSING:.0%} of the points are missing "
            f"(up to {percent(kept['missing_share'].max())}), so the indices rest on the others."
        )
    if scene.region.inferred and kept["points"].sum():
        yield "The region was inferred from the data. Its size affects the indices."
    if outside := int(kept["outside"].sum()):
        share = percent(outside / kept["points"].sum())
        which = " that moves with the group" if scene.region.comoving else ""
        yield (
            f"{counted(outside, 'point')} ({share}) {agreeing(outside, 'lies', 'lie')} outside the "
            f"region{which}. Such points add nothing to coverage."
        )
