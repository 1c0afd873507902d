"""The declared ranges of versions are true."""

import os
import subprocess
import sys
import venv
from pathlib import Path

import pytest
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


def test_every_dependency_has_a_lower_bound_and_a_pin_within_its_range():
    for name, requirement in DECLARED.items():
        assert requirement.specifier.contains(lowest_version(requirement))
        assert requirement.specifier.contains(lowest_version(PINNED[name])), name


@pytest.mark.long
def test_the_tests_pass_with_the_lowest_versions(tmp_path):
    """The new environment borrows from this one what it need not change, such as torch."""
    venv.create(tmp_path, symlinks=True)
    python = tmp_path / "bin/python"
    [packages] = tmp_path.glob("lib/python*/site-packages")
    borrowed = [folder for folder in sys.path if folder.endswith("site-packages")]
    (packages / "borrowed.pth").write_text(
        "\n".join(map(str, [ROOT, ROOT / "analysis", *borrowed]))
    )
    (packages / "trajorg_presets").symlink_to(ROOT / "configs")
    command = tmp_path / "bin/trajorg"
    command.write_text(f"#!{python}\nfrom trajorg_rllib.cli import main\nmain()\n")
    command.chmod(0o755)
    lowest = [f"{name}=={lowest_version(requirement)}" for name, requirement in DECLARED.items()]
    subprocess.run([python, "-m", "pip", "install", "--only-binary=:all:", *lowest], check=True)
    # A borrowed package may announce a plug-in that its older version does not have.
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    subprocess.run([python, "-m", "pytest", "--tb=short"], cwd=ROOT, env=environment, check=True)
