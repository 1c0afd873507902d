"""The steps between reading and measuring, in their order."""

from collections import Counter
from dataclasses import replace

import numpy as np

from trajorg_analysis.data.region import inferred_box
from trajorg_analysis.data.samples import Sample, Scene
from trajorg_analysis.errors import InputError
from trajorg_analysis.preparation import arenas, faults, regions
from trajorg_analysis.preparation.arenas import Crowd
from trajorg_analysis.preparation.faults import Mending
from trajorg_analysis.preparation.samples import finish_sample
from trajorg_analysis.preparation.windows import parse_window
from trajorg_analysis.wording import counted, listed

OUTSIDE = "left out as outside the region"
FAR_OFF = "left out as far from all other points"
MARGIN = 0.1  # in L: a point less far outside a given region is kept
WRAPS = 2  # jumps across the box, from which it may be periodic


def prepare(scene: Scene, *, window: float | str | None = None, as_recorded: bool = False) -> Scene:
    """Check and mend a scene made from arrays, as `read_scene` does with files.

    Lost points and jumps are left out, swapped members are swapped back, differing clocks are
    matched, and uneven sampling is weighted by time. A sound sample stays exactly as it is.

    Parameters
    ----------
    scene
        It is not changed.
    window
        Cut each sample into episodes of this length, in the unit of its times.
    as_recorded
        Mend nothing, and only cut windows.

    Returns
    -------
    Scene
        Each sample lists its `repairs`, and says if it is `dropped` from the verdicts.

    Examples
    --------
    >>> walks = np.random.default_rng(0).normal(size=(2, 100, 2)).cumsum(axis=1)
    >>> walks[0, 50] = -999
    >>> room = Scene("room", Region.circle(0, 0, 30), [sample_from_arrays("pair", *walks)])
    >>> prepare(room).samples[0].repairs
    (Repair(member=0, what='left out as a marker of lost points', count=1),)
    """
    if not scene.samples:
        raise InputError(f"{scene.name} has no samples.")
    crowds = []
    for sample in scene.samples:
        members = tuple(replace(track) for track in sample.members)  # one track may be in twice
        own = [replace(sample, members=members)]
        crowds.append(Crowd(list(map(Mending, members)), own, sample.region or scene.region))
    return prepare_crowds(scene, crowds, window=window, as_recorded=as_recorded)


def prepare_crowds(
    scene: Scene,
    crowds: list[Crowd],
    *,
    window: float | str | None = None,
    as_recorded: bool = False,
    round_dish: bool = False,
    comoving: bool = False,
) -> Scene:
    """`scene` with the crowds' samples in place of its own, and with their region.

    Either every crowd has a region or none has. It is then inferred: as a circle with
    `round_dish`, and about the centre of mass with `comoving`.
    """
    length = None if window is None else parse_window(window, scene.time_unit)
    # The individuals are found again by the tracks that the samples were made with.
    individuals = {id(each.track): each for crowd in crowds for each in crowd.individuals}
    members_of = [[[individuals[id(t)] for t in s.members] for s in c.samples] for c in crowds]
    seen = [crowd for crowd in crowds if arenas.tracks_of([crowd])]
    is_inferred = crowds[0].region is None

    notes = list(scene.notes)
    if not as_recorded:
        _mend(seen)
    if is_inferred and not comoving:
        notes.append(arenas.infer_regions(seen, round_dish, as_recorded))
    elif not is_inferred:
        notes += _repeat_regions(seen)
    if not as_recorded:
        _leave_out_strays(seen, is_inferred)

    # The scene's region is the first that is used, and only a different one is a sample's own.
    region = next((crowd.region for crowd in crowds if crowd.samples), None)
    if not is_inferred and any(crowd.region == scene.region for crowd in crowds):
        region = scene.region
    samples, left_out = [], dict(scene.left_out)
    for crowd, own_members in zip(crowds, members_of, strict=True):
        own_region = None if crowd.region == region else crowd.region
        for sample, members in zip(crowd.samples, own_members, strict=True):
            found = finish_sample(sample, members, crowd.region, own_region, length, as_recorded)
            if isinstance(found, str):
                left_out[sample.name] = found
            else:
                samples.append(found)
    refuse_if_empty(scene.name, samples, left_out)

    if region is None:
        region = regions.comoving_region(samples)
        notes.append(
            f"The region was inferred about the centre of mass: {regions.describe(region)} "
            f"(L = {region.length:.6g})."
        )
    notes += _summary(samples)
    return replace(scene, region=region, samples=samples, notes=notes, left_out=left_out)


def refuse_if_empty(name: str, samples: list[Sample], left_out: dict[str, str]) -> None:
    if not samples:
        reasons = [f"{sample}: {reason}" for sample, reason in list(left_out.items())[:3]]
        if len(left_out) > 3:
            reasons.append(f"and {len(left_out) - 3} more")
        raise InputError(f"{name} has no usable sample. {'; '.join(reasons)}.")


def _mend(crowds: list[Crowd]) -> None:
    # Jumps in a periodic box are wraps, and what is periodic is simulated, not tracked.
    crowds = [crowd for crowd in crowds if not (crowd.region and crowd.region.periodic)]
    for crowd in crowds:
        faults.leave_out_misprints(crowd.individuals)
    named = arenas.named_arenas(crowds)
    unplaced = [arenas.tracks_of(arena) for arena in named if arena[0].region is None]
    rough_length = max(
        (np.ptp(regions.rough_box(own), axis=0).max() for own in unplaced), default=0
    )
    for arena in named:
        around = inferred_box(*regions.full_box(arenas.tracks_of(arena)))
        wraps = 0
        for crowd in arena:
            box = crowd.region or around
            length = crowd.region.length if crowd.region else rough_length or around.length
            wraps += faults.mend_jumps(crowd.individuals, length, np.subtract(box.high, box.low))
        if wraps >= max(WRAPS, len(arena) / 2):
            advice = "" if arena[0].region else " and its sides with `region`"
            raise InputError(
                f"{arena[0].recording or 'The scene'} has {wraps} jumps from one side to the "
                f"opposite one. If the box is periodic, give `periodic=True`{advice}. "
                "If it is not, `as_recorded=True` takes the points as they are."
            )


def _repeat_regions(crowds: list[Crowd]) -> list[str]:
    notes = []
    for picture in arenas.group_by(crowds, lambda crowd: (crowd.recording, crowd.region)):
        region = picture[0].region
        is_fixed = region and not (region.periodic or region.comoving)
        if len(picture) > 1 and picture[0].recording and is_fixed:
            notes.append(arenas.repeat_region(picture))
    return [note for note in notes if note]


def _leave_out_strays(crowds: list[Crowd], is_inferred: bool) -> None:
    """Points outside an inferred region are the wild ones that it was drawn without."""
    margin, what = (0.0, FAR_OFF) if is_inferred else (MARGIN, OUTSIDE)
    for together in arenas.group_by(crowds, lambda crowd: crowd.region):
        region = together[0].region
        if region is None or region.comoving:
            continue
        individuals = [each for crowd in together for each in crowd.individuals]
        points = np.concatenate([each.track.positions for each in individuals])
        outside = ~region.contains(points, margin)
        if outside.any():
            ends = np.cumsum([len(each.track.t) for each in individuals])
            for each, own in zip(individuals, np.split(outside, ends), strict=False):
                each.leave_out(own, what)


def _summary(samples: list[Sample]) -> list[str]:
    points: Counter[str] = Counter()
    for sample in samples:
        for repair in sample.repairs:
            points[repair.what] += repair.count
    if not points:
        return []
    changed = sum(bool(sample.repairs) for sample in samples)
    changes = listed(f"{counted(number, 'point')} {what}" for what, number in points.items())
    return [f"In {changed:,} of {counted(len(samples), 'sample')}: {changes}."]
