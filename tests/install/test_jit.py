"""The cache of compiled kernels never serves old code, and never stops a program."""

import errno
import importlib
import os
import subprocess
import sys
from collections import namedtuple
from pathlib import Path

import numba
import pytest

KERNELS = """
from trajorg_analysis.jit import kernel
import lab_constants
from lab_constants import OFFSET, TABLE

@kernel
def inner(x):
    return x + OFFSET + TABLE[1]

@kernel
def outer(x):
    return inner(x) * lab_constants.FACTOR

@kernel
def x_of(point):
    return point.x
"""


@pytest.fixture
def outer_with(tmp_path, monkeypatch):
    """Imports the kernel afresh, as a new process would, with these constants."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    (tmp_path / "lab_kernels.py").write_text(KERNELS)

    def forget():
        for name in ("lab_constants", "lab_kernels"):
            sys.modules.pop(name, None)

    def load(offset=1, factor=2, entry=0):
        constants = f"OFFSET, FACTOR, TABLE = {offset}, {factor}, np.array([0, {entry}])"
        (tmp_path / "lab_constants.py").write_text(f"import numpy as np\n{constants}")
        forget()
        importlib.invalidate_caches()
        return importlib.import_module("lab_kernels").outer

    yield load
    forget()


def test_unchanged_code_is_loaded_and_a_changed_constant_is_compiled(outer_with):
    assert outer_with()(10) == 22
    again = outer_with()
    assert again(10) == 22 and again.stats.cache_hits and not again.stats.cache_misses
    assert outer_with(offset=5)(10) == 30
    assert outer_with(factor=3)(10) == 33
    assert outer_with(entry=9)(10) == 40


def test_a_named_tuple_with_its_fields_in_another_order_is_compiled(outer_with):
    for fields in ("x y", "y x"):
        outer_with()
        point = namedtuple("Point", fields)(x=1.0, y=2.0)
        assert sys.modules["lab_kernels"].x_of(point) == 1


def test_a_failed_write_neither_raises_nor_leaves_old_code(outer_with, monkeypatch, tmp_path):
    assert outer_with()(10) == 22
    before = set(tmp_path.glob("__pycache__/*"))

    def full_disk(path, content):
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", full_disk)
        assert outer_with(offset=5)(10) == 30
    assert set(tmp_path.glob("__pycache__/*")) == before
    assert outer_with(offset=5)(10) == 30


def test_a_torn_file_is_compiled_again(outer_with, tmp_path):
    assert outer_with()(10) == 22
    [file] = tmp_path.glob("__pycache__/*.nbc")
    for length in (1000, 0):
        file.write_bytes(file.read_bytes()[:length])
        assert outer_with()(10) == 22


def test_a_kernel_serves_both_python_and_other_kernels(outer_with):
    outer = outer_with()
    assert (outer(10), sys.modules["lab_kernels"].inner(10), outer(0.5)) == (22, 11, 3)


def test_kernels_run_where_no_folder_can_be_written(outer_with, tmp_path, monkeypatch):
    # A file in the folder's place stops root too, which permissions would not.
    (tmp_path / "__pycache__").touch()
    for variable in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "__pycache__"))
    assert outer_with()(10) == 22
    assert not list(tmp_path.rglob("*.nbc"))


def test_with_numbas_jit_disabled_ours_compile_and_the_users_do_not(tmp_path):
    (tmp_path / "script.py").write_text(
        "import numba, numpy as np\n"
        "from trajorg_analysis.jit import kernel\n"
        "from trajorg_rllib.dense.simd import dot\n"
        "ours = kernel(lambda x: dot(np.ones(3, np.float32), np.full(3, x, np.float32)) + 1)\n"
        "print(ours(2), type(numba.njit(lambda: 0)).__name__)\n"
    )
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    result = subprocess.run(
        [sys.executable, tmp_path / "script.py"], env=environment, capture_output=True, text=True
    )
    assert result.stdout == "7.0 function\n", result.stderr
    assert "NUMBA_DISABLE_JIT applies to your own functions" in result.stderr
