"""The declared ranges of versions are true."""

from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]


def read_requirements(*paths):
    lines = [line for path in paths for line in path.read_text().splitlines()]
    listed = [Requirement(text) for line in lines if (text := line.partition("#")[0].strip())]
    return {canonicalize_name(requirement.name): requirement for requirement in listed}


def lowest_version(requirement):
    [lowest] = [each.version for each in requirement.specifier if each.operator in (">=", "==")]
    return lowest


DECLARED = read_requirements(*ROOT.glob("requirements*.txt"), *ROOT.glob("analysis/req*.txt"))
PINNED = read_requirements(ROOT / "constraints.txt")


def test_every_dependency_has_the_tested_version_as_its_lower_bound():
    for name, requirement in DECLARED.items():
        tested = lowest_version(PINNED[name])
        assert lowest_version(requirement) == tested, name
        assert requirement.specifier.contains(tested), name
