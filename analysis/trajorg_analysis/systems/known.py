"""The systems that have traits of their own."""

from trajorg_analysis.systems.capture import CaptureTraits
from trajorg_analysis.systems.flock import FlockTraits
from trajorg_analysis.systems.traits import Traits


class ParticleTraits(Traits):
    conditions = ("strength",)
    compared = ()


_TRAITS = {
    "capture": CaptureTraits(),
    "flock": FlockTraits(),
    "morse": ParticleTraits(),
    "yukawa": ParticleTraits(),
}


def traits_of(system: str | None) -> Traits:
    """By the name alone: reading a study never imports its code."""
    return _TRAITS.get(system or "", Traits())
