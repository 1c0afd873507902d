"""Where runs keep their checkpoints, and their results until MLflow has them.

A file is MessagePack with NumPy arrays, under zlib's checksum. Nothing in it is a pickle.
"""

import io
import zlib
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgpack
import numpy as np
from pyarrow import fs

_ARRAY, _LARGE_INTEGER = 1, 2
MARKER = "shared"
SLOTS = ("even", "odd")  # written in turn, so that a torn checkpoint leaves the one before
RESULT = "result"


class Storage:
    """One study's files, in an absolute folder or under a URI such as s3://bucket/prefix."""

    def __init__(self, location: str) -> None:
        self.location = location
        self.name = shown_location(location)
        self._files, self._root = _file_system(location)

    def create(self) -> None:
        self._files.create_dir(self._root)
        self._files.open_output_stream(f"{self._root}/{MARKER}").close()

    def is_visible(self) -> bool:
        """Whether this machine sees what `create` made on the driver's."""
        return self._files.get_file_info(f"{self._root}/{MARKER}").is_file

    def save_checkpoint(self, run: str, number: int, state: dict[str, Any]) -> None:
        self._write(run, SLOTS[number % 2], [number, state])

    def last_checkpoint(self, run: str) -> tuple[int, dict[str, Any] | None]:
        """The number and state of the newest checkpoint that is whole, or (0, None)."""
        whole = filter(None, (self._read(run, slot) for slot in SLOTS))
        number, state = max(whole, key=lambda checkpoint: checkpoint[0], default=(0, None))
        return number, state

    def save_result(self, run: str, result: dict[str, Any]) -> None:
        self._write(run, RESULT, result)

    def result(self, run: str) -> dict[str, Any] | None:
        return self._read(run, RESULT)

    def with_results(self, runs: Iterable[str]) -> set[str]:
        """Those of the runs that have a result file, whole or not. It takes one listing."""
        files = {file.path for file in self._files.get_file_info(fs.FileSelector(self._root))}
        return {run for run in runs if self._path(run, RESULT) in files}

    def forget(self, run: str) -> None:
        for kind in (*SLOTS, RESULT):
            with suppress(FileNotFoundError):
                self._files.delete_file(self._path(run, kind))

    def _path(self, run: str, kind: str) -> str:
        return f"{self._root}/{sha256(run.encode()).hexdigest()[:20]}.{kind}"

    def _write(self, run: str, kind: str, content: Any) -> None:
        packed = zlib.compress(msgpack.packb(content, default=_encode), level=0)
        try:
            with self._files.open_output_stream(self._path(run, kind)) as file:
                file.write(packed)
        except OSError:
            with suppress(OSError):  # a part is of no use, and takes space that may be short
                self._files.delete_file(self._path(run, kind))
            raise

    def _read(self, run: str, kind: str) -> Any:
        """None for a file that is absent or torn."""
        try:
            with self._files.open_input_stream(self._path(run, kind)) as file:
                packed = zlib.decompress(file.read())
        except FileNotFoundError, zlib.error:
            return None
        return msgpack.unpackb(packed, ext_hook=_decode, strict_map_key=False)


def study_location(shared: str, study_id: str) -> str:
    """A study's own place in a shared folder, or under a URI, whose options stay at its end."""
    if "://" not in shared:
        return str(Path(shared).resolve() / study_id)
    address, question_mark, options = shared.partition("?")
    return f"{address.rstrip('/')}/{study_id}{question_mark}{options}"


def shown_location(location: str) -> str:
    """For messages, and so without the keys that a URI may hold."""
    if "://" not in location:
        return location
    scheme, _, rest = location.partition("?")[0].partition("://")
    return f"{scheme}://{rest.rpartition('@')[2]}"


@cache  # a bucket's client takes a while to make
def _file_system(location: str) -> tuple[Any, str]:
    return fs.FileSystem.from_uri(location)


def _encode(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        np.save(content := io.BytesIO(), value, allow_pickle=False)
        return msgpack.ExtType(_ARRAY, content.getvalue())
    if isinstance(value, int):  # a generator's state has 128 bits
        return msgpack.ExtType(_LARGE_INTEGER, str(value).encode())
    if isinstance(value, np.generic):
        return value.item()
    raise TypeError(f"a checkpoint holds arrays and JSON values, not {type(value).__name__}")


def _decode(code: int, content: bytes) -> Any:
    return np.load(io.BytesIO(content), allow_pickle=False) if code == _ARRAY else int(content)
