"""Check the arguments of `read_scene`, so that none is ever without effect."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from numpy.typing import ArrayLike

from trajorg_analysis.data.region import Region
from trajorg_analysis.data.samples import Sample
from trajorg_analysis.errors import InputError
from trajorg_analysis.preparation.regions import parse_region
from trajorg_analysis.readers.cells import label
from trajorg_analysis.readers.groups import GivenGroups
from trajorg_analysis.wording import counted


def names(given: str | Sequence[object]) -> tuple[str, ...]:
    items = given.split(",") if isinstance(given, str) else map(str, given)
    return tuple(item.strip() for item in items if item.strip())


def ids(given: str | Sequence[object]) -> tuple[str, ...]:
    return tuple(label(name) or name for name in names(given))


def members(given: int | str, groups: object, together: int | None) -> int | None:
    """None for any number."""
    text = str(given).strip().lower()
    if text != "any" and not (text.isdecimal() and int(text) >= 2):
        raise InputError(f"`members` is a number from 2, or any, not {given}.")
    if groups is not None and together is not None:
        raise InputError("Give either `groups` or `together`, not both.")
    if together is not None and together < 1:
        raise InputError("`together` is a number of times, 1 or more.")
    if together is not None and text != "2":
        raise InputError("`together` makes pairs, so it does not go with `members`.")
    return None if text == "any" else int(text)


def region(given: Region | str | ArrayLike | None, periodic: bool, comoving: bool) -> Region | None:
    if given is None:
        return None
    found = parse_region(given)
    if (periodic or comoving) and found.shape not in ("rectangle", "box"):
        option = "periodic" if periodic else "comoving"
        raise InputError(
            f"`{option}` needs a rectangle or a box as the region, not a {found.shape}."
        )
    return replace(found, periodic=periodic or found.periodic, comoving=comoving or found.comoving)


def check_regions(
    regions: list[Region | None], periodic: bool, comoving: bool, round_dish: bool
) -> None:
    if periodic and comoving:
        raise InputError("A periodic box has no centre of mass: give `periodic` or `comoving`.")
    if periodic and None in regions:
        raise InputError('`periodic` needs the sides of the box, as in `region="0,0,10,10"`.')
    if round_dish and (comoving or any(regions)):
        raise InputError(
            '`region="circle"` infers fixed dishes, so it goes neither with `comoving` nor with '
            "regions in `recordings`."
        )


def axes(given: str | None, regions: list[Region | None]) -> str | None:
    """A box as the region says that all three are meant."""
    if given is None:
        return "xyz" if any(each and each.dimensions == 3 for each in regions) else None
    letters = "".join(filter(str.isalpha, given.lower()))
    if letters not in ("xy", "xz", "yz", "yx", "zx", "zy", "xyz"):
        raise InputError(f"`axes` is xyz, or two of those, as in xz; not {given}.")
    return letters


def check_dimensions(regions: list[Region | None], sample: Sample) -> None:
    dimensions = sample.members[0].positions.shape[1]
    if any(each and each.dimensions != dimensions for each in regions):
        raise InputError(
            f"The points have {dimensions} dimensions, and the region does not. A box is "
            '`region="X0,Y0,Z0,X1,Y1,Z1"`, and `axes="xy"` goes with a flat region.'
        )


def groups_of_each(groups: GivenGroups | Sequence[GivenGroups] | None, recordings: int) -> list:
    if groups is None:
        return [None] * recordings
    listed = [groups] if isinstance(groups, str | Path) else list(groups)
    if recordings == 1 and not any(isinstance(each, str | Path) for each in listed):
        return [listed]
    if len(listed) != recordings:
        raise InputError(
            "Ids belong to their recording, so give `groups` once for each trajectory file, "
            f"in the same order: there are {len(listed)} for {counted(recordings, 'recording')}."
        )
    return listed
