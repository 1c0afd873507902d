"""Sort pairs of trajectories into strategies. Imports neither Ray nor torch."""
