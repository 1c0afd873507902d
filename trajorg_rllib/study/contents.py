"""Identify by content what a run's settings only name: plug-ins, stored weights, and trajorg."""

import ast
import re
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from trajorg_analysis.errors import InputError
from trajorg_analysis.plugins import OUR_FOLDERS, PACKAGE_FOLDERS
from trajorg_analysis.settings.overrides import flattened
from trajorg_analysis.studies import record_format
from trajorg_rllib.study.config import Run

WEIGHTS_KEYS = ("ppo.weights", "dqn.weights")
PLUG_IN = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")  # package.module:name
DIGEST_LENGTH = 16


class Contents:
    """The digests of what settings name. Each is taken once, when it is first asked for."""

    def __init__(self) -> None:
        self._code_digest = cache(code_digest)
        self._weights_digest = cache(_weights_digest)
        self._study_of_namesakes = cache(_study_of_namesakes)
        self._named: dict[int, tuple[Run, dict[str, str]]] = {}

    def of(self, run: Run) -> dict[str, str]:
        """By dotted key, as in `record_format.CONTENTS_TAG`."""
        digests = {key: self.digest(key, name, run.name) for key, name in self.named(run).items()}
        return {key: digest for key, digest in digests.items() if digest}

    def named(self, run: Run) -> dict[str, str]:
        """The run's settings that may name code or weights."""
        if id(run.settings) not in self._named:  # the runs at one point of a sweep share them
            settings = flattened({"system": run.system} | run.settings)
            self._named[id(run.settings)] = run, _naming(settings)
        return self._named[id(run.settings)][1]

    def digest(self, key: str, name: str, run_name: str) -> str | None:
        if key not in WEIGHTS_KEYS:
            return self._code_digest(name)
        try:
            if study := self._study_of_namesakes(name):
                return f"{study}/{self._weights_digest(name, run_name)}"
            return self._weights_digest(name, None)
        except InputError as error:
            raise InputError(f"{key}: {error}") from error


def _naming(settings: Mapping[str, Any]) -> dict[str, str]:
    return {
        key: value
        for key, value in settings.items()
        if isinstance(value, str) and (key in WEIGHTS_KEYS or PLUG_IN.fullmatch(value))
    }


@cache
def exact_version() -> str:
    """The release and a digest of the source, since a checkout changes between releases."""
    folders = [folder for package in sorted(OUR_FOLDERS) for folder in _package_places(package)]
    files = sorted(
        (file.relative_to(folder.parent).as_posix(), file)
        for folder in folders
        for file in folder.rglob("*.py")
    )
    source = "".join(name + file.read_text("utf-8") for name, file in files)
    return f"{version('trajorg')}+{_digest(source.encode())[:8]}"


def code_digest(plug_in: str) -> str | None:
    """Of the module in `package.module:name`, and of the user's own modules that it imports.

    Comments, docstrings and layout do not count. None if the text names no module but ours.
    """
    module = plug_in.partition(":")[0]
    own_package = module.partition(".")[0]
    outlines: dict[str, str] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        package = name.partition(".")[0]
        if not name or name in outlines or package in OUR_FOLDERS:
            continue
        waiting.append(name.rpartition(".")[0])  # its package's __init__.py runs first
        file = _module_file(name)
        if file is None or (package != own_package and _is_installed(file)):
            continue
        if file.suffix != ".py":
            outlines[name] = _digest(file.read_bytes())
            continue
        try:
            tree = ast.parse(file.read_bytes())
        except SyntaxError:  # of a module that is imported only on some other path
            continue
        outlines[name] = repr(_outline(tree))
        waiting += _imported(tree, name if file.stem == "__init__" else name.rpartition(".")[0])
    if module not in outlines:
        return None
    return _digest(repr([plug_in, sorted(outlines.items())]).encode())


def _module_file(name: str) -> Path | None:
    """Found without importing anything."""
    package, *inner = name.split(".")
    for place in _package_places(package):
        if place.is_file():
            return None if inner else place
        path = place.joinpath(*inner)
        compiled = path.with_name(path.name + sysconfig.get_config_var("EXT_SUFFIX"))
        for file in (path / "__init__.py", path.with_name(f"{path.name}.py"), compiled):
            if file.is_file():
                return file
    return None


def _package_places(package: str) -> list[Path]:
    """The folders of a top-level package, or the file of a top-level module."""
    if package in sys.stdlib_module_names or package == "__main__":
        return []
    try:
        spec = find_spec(package)
    except ValueError:  # a module that was made in memory
        return []
    if spec is None:
        return []
    if spec.submodule_search_locations:
        return [Path(folder) for folder in spec.submodule_search_locations]
    return [Path(spec.origin)] if spec.origin else []


def _is_installed(file: Path) -> bool:
    return bool(PACKAGE_FOLDERS & set(file.parts))


def _imported(tree: ast.AST, package: str) -> Iterator[str]:
    """The names that a module of `package` imports. Some are of modules, and some of objects."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parents = package.rsplit(".", node.level - 1)[:1] if node.level else []
            base = ".".join(filter(None, [*parents, node.module]))
            yield from (f"{base}.{alias.name}" for alias in node.names)


def _outline(node: Any) -> Any:
    """A syntax tree as nested lists, without the empty fields that differ between Pythons."""
    if isinstance(node, list):
        return [_outline(item) for item in node if not _is_docstring(item)]
    if isinstance(node, ast.AST):
        fields = [(name, _outline(value)) for name, value in ast.iter_fields(node)]
        return [type(node).__name__, *(field for field in fields if field[1] not in (None, []))]
    return node


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _study_of_namesakes(source: str) -> str | None:
    """The id of the study that `source` names, if it has several runs to start from."""
    from trajorg_analysis.studies.store import read_study

    if not Path(source, record_format.STUDY_FILE).is_file():
        return None
    study = read_study(source)
    return study.about["id"] if len(study.runs) > 1 else None


def _weights_digest(source: str, run_name: str | None) -> str:
    from trajorg_rllib.policies.stored import weights_file

    return _digest(weights_file(source, run_name).read_bytes())


def _digest(content: bytes) -> str:
    return sha256(content).hexdigest()[:DIGEST_LENGTH]
