"""The old path of `trajorg_analysis.plugins`."""

from trajorg_analysis.plugins import checked_name, find, with_file_and_line

__all__ = ["checked_name", "find", "with_file_and_line"]
