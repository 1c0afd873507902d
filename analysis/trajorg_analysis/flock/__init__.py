"""Collective measures of a flock, and the report of a flock study."""
