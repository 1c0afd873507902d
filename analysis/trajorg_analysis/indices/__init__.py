"""The indices: numbers that say how a group moved. `catalogue` declares each."""

from trajorg_analysis.indices.paper import compute_indices as compute_indices
