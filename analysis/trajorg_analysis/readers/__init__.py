"""Read people's and animals' trajectories from files, DataFrames and arrays into a `Scene`."""

from trajorg_analysis.readers.scene import read_scene

__all__ = ["read_scene"]
