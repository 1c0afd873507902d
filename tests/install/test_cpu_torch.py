"""scripts/install-cpu-torch, with a stand-in for Python that downloads nothing."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts/install-cpu-torch"


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, the script does nothing")
@pytest.mark.parametrize(
    ("unavailable", "asks_pytorch", "warns"),
    [("nothing", False, False), ("+cpu", True, False), ("torch==", True, True)],
)
def test_it_goes_from_pips_sources_to_pytorchs_to_a_warning(
    tmp_path, unavailable, asks_pytorch, warns
):
    python = tmp_path / "python"
    python.write_text(f'#!/bin/bash\necho "$*"\n[[ "${{@: -1}}" != *{unavailable}* ]]\n')
    python.chmod(0o755)
    result = subprocess.run([SCRIPT, python], capture_output=True, text=True, check=True)
    assert ("--torch-backend cpu" in result.stdout) == asks_pytorch
    assert ("2.7 GB" in result.stderr) == warns
