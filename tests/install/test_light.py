"""The light install, with only the packages that analysis/requirements.txt brings."""

import subprocess
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]


def installed_with(requirements):
    """The distributions that pip installs for `requirements`, by name."""
    found, waiting = {}, [Requirement(line) for line in requirements]
    while waiting:
        requirement = waiting.pop()
        name = canonicalize_name(requirement.name)
        applies = not requirement.marker or requirement.marker.evaluate({"extra": ""})
        if applies and name not in found:
            found[name] = metadata.distribution(name)
            waiting += map(Requirement, found[name].requires or [])
    return found


@pytest.fixture(scope="module")
def light_python(tmp_path_factory):
    """Runs code in a Python that sees the analysis and links to its dependencies, and no more."""
    lines = (ROOT / "analysis/requirements.txt").read_text().splitlines()
    needed = installed_with(filter(None, (line.partition("#")[0].strip() for line in lines)))
    assert not {"ray", "torch", "mlflow"} & needed.keys()
    packages = tmp_path_factory.mktemp("light")
    for distribution in needed.values():
        for name in {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}:
            if not (packages / name).exists():
                (packages / name).symlink_to(distribution.locate_file(name))
    own = packages / "trajorg-0.dist-info"  # the report names its version
    own.mkdir()
    (own / "METADATA").write_text("Name: trajorg\nVersion: 0\n")
    start = f"import sys; sys.path += {[str(ROOT / 'analysis'), str(packages)]}\n"

    def run(code, *arguments):
        command = [sys.executable, "-I", "-S", "-c", start + code, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True)

    return run


@pytest.fixture
def trajorg(light_python):
    project = tomllib.loads((ROOT / "analysis/pyproject.toml").read_text())["project"]
    module, function = project["scripts"]["trajorg"].split(":")
    return lambda *words: light_python(f"import {module}; {module}.{function}()", *words)


def test_every_module_of_the_analysis_imports(light_python):
    result = light_python(
        "import pkgutil, importlib, trajorg_analysis as package\n"
        "for module in pkgutil.walk_packages(package.__path__, 'trajorg_analysis.'):\n"
        "    importlib.import_module(module.name)"
    )
    assert result.returncode == 0, result.stderr


def test_recordings_are_analysed(trajorg, tmp_path):
    index = pd.MultiIndex.from_product([range(8), range(2), range(30)], names=["pair", "id", "t"])
    steps = np.random.default_rng(0).normal(size=(16, 30, 2))
    walks = pd.DataFrame(steps.cumsum(axis=1).reshape(-1, 2), index, ["x", "y"])
    walks.to_csv(tmp_path / "walks.csv")
    result = trajorg("analyse", tmp_path / "walks.csv", "--out", tmp_path / "out")
    assert result.returncode == 0, result.stderr
    assert len(pd.read_csv(tmp_path / "out/runs.csv")) == 8


def test_training_says_what_to_install(trajorg):
    result = trajorg("run", "capture", "--out", "never")
    assert result.returncode == 2 and "pip install ." in result.stderr


def test_reading_from_a_server_says_what_to_install(trajorg):
    result = trajorg("indices", "http://127.0.0.1:1", "--experiment", "mine")
    assert result.returncode == 2 and 'pip install "./analysis[mlflow]"' in result.stderr


def test_both_installs_are_one_project_for_the_same_pythons():
    whole, light = (
        tomllib.loads((folder / "pyproject.toml").read_text())["project"]
        for folder in (ROOT, ROOT / "analysis")
    )
    assert (whole["name"], whole["requires-python"]) == (light["name"], light["requires-python"])
