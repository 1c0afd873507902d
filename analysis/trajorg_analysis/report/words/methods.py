"""A paragraph of methods with this analysis's own values, to paste into a paper."""

from collections.abc import Iterator
from importlib.metadata import version

from trajorg_analysis.clusters.groups import MIN_SAMPLES, VALLEY_LEVEL
from trajorg_analysis.data.columns import TRAINED_RUN, is_kept
from trajorg_analysis.data.region import Region
from trajorg_analysis.findings.results import Analysis
from trajorg_analysis.inference.conditions import MAX_PERMUTED
from trajorg_analysis.inference.intervals import LEVEL
from trajorg_analysis.report.words.cautions import repaired_samples
from trajorg_analysis.report.words.flock import FORMED
from trajorg_analysis.report.words.numbers import digits, spoken
from trajorg_analysis.report.words.subject import describe_scene, rows_by_scene
from trajorg_analysis.wording import counted, listed, some_of

PAPER = (
    "Li, Gepshtein, Li, Marchesoni and Savel'ev, “Hidden organization of trajectories: from "
    "interacting particles to reinforcement-learning agents to humans”, Supplementary Material."
)
FLOCK_SLIDES = "Turley, “From Minimal Cognition to Collective Dynamics”, slides."
SCALINGS = {"zscore": "z-scores", "range": "indices scaled by their range", "none": "raw indices"}
# By the key of a run's settings that gives the length of its training.
TRAININGS = {"ppo.episodes": "PPO for {} episodes", "dqn.simulations": "DQN for {} simulations"}


def methods_paragraph(analysis: Analysis) -> str:
    parts = [_data, _training, _preparation, _indices, _groups, _tests]
    sentences = [sentence for part in parts for sentence in part(analysis)]
    return " ".join(
        [*sentences, f"The analysis's random seed was {analysis.sources.settings.seed}."]
    )


def references(analysis: Analysis) -> list[str]:
    cited = [PAPER] if analysis.findings else []
    return [*cited, FLOCK_SLIDES] if analysis.variants else cited


def describe_region(region: Region, unit: str = "") -> str:
    """As in "a periodic rectangle of 20 × 10 cm"."""
    sides = [digits(high - low, 4) for low, high in zip(region.low, region.high, strict=True)]
    size = f"of {' × '.join(sides)}"
    if region.shape == "circle":
        size = f"of diameter {digits(region.length, 4)}"
    elif region.shape == "polygon":
        size = f"within {' × '.join(sides)}"
    words = ["a periodic" if region.periodic else "a", region.shape, size, unit]
    if region.comoving:
        words.append("about the centre of mass")
    text = " ".join(filter(None, words))
    return f"{text}, inferred from the data" if region.inferred else text


def _data(analysis: Analysis) -> Iterator[str]:
    scenes = [f"{describe_scene(*each)} (“{each[0].name}”)" for each in rows_by_scene(analysis)]
    yield f"We used trajorg {version('trajorg')} to analyse {some_of(scenes, 8)}."


def _training(analysis: Analysis) -> Iterator[str]:
    runs = [run for run in map(analysis.sources.run, analysis.table.index) if run]
    learners = [run for run in runs if run.settings.get("test.policy", "learned") == "learned"]
    for key, words in TRAININGS.items():
        # An own arena's runs store the settings of both algorithms, and name the one that is used.
        algorithm = key.partition(".")[0]
        own = [run for run in learners if run.settings.get("algorithm", algorithm) == algorithm]
        if lengths := sorted({run.settings.get(key) or 0 for run in own} - {0}):
            length = (
                f"{lengths[0]:,}" if len(lengths) == 1 else f"{lengths[0]:,} to {lengths[-1]:,}"
            )
            yield f"Agents were trained by {words.format(length)}."
    settings, table = analysis.sources.settings, analysis.table
    if TRAINED_RUN in table:
        table = table[table[TRAINED_RUN].isna() | ~table[TRAINED_RUN].duplicated()]
    if "converged" in table and (judged := table["converged"].dropna().astype(bool)).size:
        has_exit = "exit_rate" in table
        exits = f" and it exited in {settings.min_exit_rate:.0%} of its tests or more"
        yield (
            f"A run was kept if its reward, averaged over {settings.plateau_window:,} episodes, "
            f"was level over the last {settings.plateau_share:.0%} of training"
            f"{exits if has_exit else ''}; {judged.sum():,} of the {len(judged):,} that were long "
            "enough to judge passed."
        )
    if analysis.variants:
        yield f"The flock follows Turley. {FORMED}"


def _preparation(analysis: Analysis) -> Iterator[str]:
    table = analysis.table
    if repaired := repaired_samples(analysis, table):
        points: dict[str, int] = {}
        for repair in (repair for sample in repaired.values() for repair in sample.repairs):
            points[repair.what] = points.get(repair.what, 0) + repair.count
        changes = listed(f"{counted(count, 'point')} {what}" for what, count in points.items())
        yield f"The check of the tracks changed {counted(len(repaired), analysis.noun)}: {changes}."
    if "span" in table and (windows := table.loc[table["span"].notna(), "episodes"]).size:
        yield f"Recordings were cut into {windows.sum():,} windows of equal length."
    if dropped := int((~is_kept(table)).sum()):
        yield f"In all, {dropped:,} of {counted(len(table), analysis.noun)} took no further part."


def _indices(analysis: Analysis) -> Iterator[str]:
    if not analysis.findings:
        return
    settings, scenes, table = analysis.sources.settings, analysis.sources.scenes, analysis.table
    meanings = listed(f"{spoken(index.name)} ({index.meaning})" for index in analysis.indices)
    yield f"For each {analysis.noun} we measured {meanings}, and averaged over its episodes."
    region = "each sample's region"
    if len(scenes) == 1 and table["L"].nunique() == 1:
        region = f"the region ({describe_region(scenes[0].region, scenes[0].length_unit)})"
    yield f"Lengths are in units of L, the longest side of {region}."
    names = {index.name for index in analysis.indices}
    if "coverage" in names:
        yield f"Cells had a side of {settings.cell_size:g} L."
    if names & {"overlap", "proximity"}:
        yield f"The overlap radius was {settings.overlap_radius:g} L."
    if names & {"coverage", "overlap", "spreading"}:
        yield "The definitions of coverage, overlap and spreading follow Li et al."


def _groups(analysis: Analysis) -> Iterator[str]:
    settings, findings = analysis.sources.settings, analysis.findings
    if len(findings) > 1:
        sets = some_of([finding.name for finding in findings], 8)
        yield f"The {analysis.noun}s were analysed in {len(findings)} separate sets: {sets}."
    if any(len(finding.table) >= MIN_SAMPLES for finding in findings):
        yield (
            "Groups were sought by splitting the samples, again and again, at the deepest valley "
            "of their density in the space of the indices; a valley counted if its p-value "
            f"against up to {settings.null_draws:,} uniform clouds of the same size and principal "
            f"variances was at most {VALLEY_LEVEL}."
        )
    cuts = [finding.clustering.evidence for finding in findings if len(finding.table) > 1]
    if cuts := [cut for cut in cuts if cut.choice != "too few"]:
        ways = {"set": "set beforehand", "silhouette": "by the silhouette", "elbow": "by the elbow"}
        counts = listed(f"k = {cut.k}, {ways[cut.choice]}" for cut in cuts)
        yield (
            "As a description, we also clustered them agglomeratively as in Li et al., with "
            f"{settings.linkage.replace('ward', 'Ward')} linkage on {SCALINGS[settings.scaling]} "
            f"({counts})."
        )


def _tests(analysis: Analysis) -> Iterator[str]:
    if any(finding.dependence.p_value is not None for finding in analysis.findings):
        yield (
            "Dependence between members was tested by comparing their distance and alignment with "
            "those of rearranged samples, in which the partner's track came from another episode "
            "or another time."
        )
    if analysis.changes:
        yield (
            f"The trained agents were tested again with other values of "
            f"{listed(analysis.changes.keys)}, and each run was compared with itself as trained, "
            "by paired t-tests with Holm's correction."
        )
    if analysis.cross_play:
        yield (
            "In cross-play, each run's first agent played with each run's second on the same "
            "scenes, and the partners' lead in reward over strangers was tested by permutation, "
            "with Holm's correction over the points of the sweep."
        )
    if len(analysis.comparisons):
        conditions = some_of(analysis.comparisons["condition"].unique().tolist(), 8)
        effects = listed(analysis.comparisons["effect_size"].unique())
        yield (
            f"The effect of {conditions} was tested by two-sided rank permutation tests at the "
            f"{LEVEL:.0%} level with Holm's correction, and its size is given as {effects}."
        )
        if len(analysis.table) > MAX_PERMUTED:
            yield f"Above {MAX_PERMUTED} samples, the permutations were approximated as normal."
        if "Cliff's delta" in effects:
            yield "Differences of medians have 95% bootstrap intervals."
        if analysis.footings:
            yield (
                "Since the recordings differed in length or sampling, they were measured for this "
                f"{listed(analysis.footings)}."
            )
