"""Tests and intervals: dependence, conditions, confounds, and whether training has settled."""
