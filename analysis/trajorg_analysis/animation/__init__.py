"""A GIF or MP4 of one episode of a run or a recording. Nothing is simulated again."""

from trajorg_analysis.animation.film import animate

__all__ = ["animate"]
