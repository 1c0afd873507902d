"""Name a cluster of capture runs from its mean indices. The limits are ours."""

from collections.abc import Mapping

# They hold for the paper's cell size and overlap radius only.
SCALE = 0.1

DESCRIPTIONS = {
    "Territorial Division": "each agent keeps to its own part of the arena, and both collect",
    "Task Division": "the agents go separate ways, and one does most of the collecting",
    "Following": "both agents take the same detour through the targets",
    "Race": "both agents head straight for the exit",
}


def name_strategy(mean: Mapping[str, float]) -> str | None:
    """From coverage, overlap, spreading and capture_asymmetry. None if no strategy fits."""
    if mean["overlap"] < 0.4:
        if mean["capture_asymmetry"] >= 0.4:
            return "Task Division"
        return "Territorial Division" if mean["spreading"] >= 0.2 else None
    if mean["overlap"] >= 0.5:
        # Two straight paths from the start to the exit cross at most 20 of the 100 cells.
        if mean["coverage"] <= 0.2 and mean["spreading"] < 0.1:
            return "Race"
        return "Following" if mean["coverage"] > 0.2 and mean["spreading"] < 0.25 else None
    return None
