"""Find what a config names: something built in, or `package.module:name` from a user's package."""

import sysconfig
import traceback
from collections.abc import Mapping
from importlib import import_module
from operator import attrgetter
from pathlib import Path
from typing import Any

from trajorg_analysis.errors import InputError

OUR_FOLDERS = {"trajorg_analysis", "trajorg_rllib"}
PACKAGE_FOLDERS = {"site-packages", "dist-packages"}


def find(name: str, built_in: Mapping[str, str]) -> Any:
    """The object called `name`. `built_in` maps short names to their `module:name`."""
    module_name, colon, attribute = built_in.get(name, name).rpartition(":")
    if not colon:
        choices = f"{', '.join(built_in)} or " if built_in else ""
        raise InputError(f"should be {choices}your_package:name")
    parts = [*module_name.split("."), *attribute.split(".")]
    if not all(part.isidentifier() for part in parts):
        raise InputError("should name a module and not a file, as in my_lab.arenas:Hunt")
    try:
        module = import_module(module_name)
    except Exception as error:
        cause = _import_fault(module_name, error)
        raise InputError(f"{name} cannot be imported: {cause}") from error
    try:
        return attrgetter(attribute)(module)
    except AttributeError:
        place = getattr(module, "__file__", None) or module_name
        raise InputError(f"{name} cannot be imported: {place} has no {attribute}") from None


def checked_name(name: str, built_in: Mapping[str, str]) -> str:
    """For validators: `name`, if it can be found. Built-in ones are not imported yet."""
    if name.lower() in built_in:
        return name.lower()
    find(name, built_in)
    return name


def with_file_and_line(error: BaseException) -> str:
    """An error's type and text, and the last line of the user's own code that led to it."""
    if isinstance(error, SyntaxError):
        return f"{type(error).__name__}: {error.msg} ({error.filename}, line {error.lineno})"
    text = f"{type(error).__name__}: {error}"
    frames = traceback.extract_tb(error.__traceback__)
    ours = [n for n, frame in enumerate(frames) if OUR_FOLDERS & set(Path(frame.filename).parts)]
    # Frames above our first one are the user's call of trajorg, which is not at fault.
    called, called_last = (frames[ours[0] :], frames[ours[-1] :]) if ours else (frames, frames)
    own = [frame for frame in called if _is_users_file(frame.filename)]
    # If the user's package is installed, it is the one that trajorg called last.
    installed = [frame for frame in called_last if _is_installed(frame.filename)]
    places = own[-1:] or installed[:1]
    return f"{text} ({places[0].filename}, line {places[0].lineno})" if places else text


def _is_installed(file: str) -> bool:
    """Whether `file` belongs to an installed package other than trajorg."""
    parts = set(Path(file).parts)
    return bool(parts & PACKAGE_FOLDERS) and not parts & OUR_FOLDERS


def _is_users_file(file: str) -> bool:
    path = Path(file)
    in_python = file.startswith("<") or path.is_relative_to(sysconfig.get_path("stdlib"))
    return not in_python and not set(path.parts) & (PACKAGE_FOLDERS | OUR_FOLDERS)


def _import_fault(module_name: str, error: Exception) -> str:
    missing = error.name if isinstance(error, ModuleNotFoundError) else None
    if not missing or not f"{module_name}.".startswith(f"{missing}."):
        return with_file_and_line(error)
    if module_name.endswith(".py"):
        return "leave out the .py"
    if "." in missing:
        package, _, module = missing.rpartition(".")
        return f"the package {package} has no module {module}"
    if Path(missing).is_dir() or Path(f"{missing}.py").is_file():
        return (
            f"{missing} is in this folder, where Python does not look; set PYTHONPATH={Path.cwd()}"
        )
    return (
        f"there is no module {missing}; install it, or add the folder that holds it to PYTHONPATH"
    )
