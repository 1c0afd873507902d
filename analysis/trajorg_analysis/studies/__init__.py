"""Stored studies: their format, and how their runs are read."""
