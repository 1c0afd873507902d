"""Find what a config names: something built in, or `package.module:name` from a user's package."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any

from trajorg_analysis.errors import InputError


def find(name: str, built_in: Mapping[str, str]) -> Any:
    """The object called `name`. `built_in` maps short names to their `module:name`."""
    if name not in built_in and ":" not in name:
        raise InputError(f"should be {', '.join(built_in)} or your_package:name")
    try:
        return resolve_name(built_in.get(name, name))
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"cannot be imported ({error})") from error


def checked_name(name: str, built_in: Mapping[str, str]) -> str:
    """For validators: `name`, if it can be found. Built-in ones are not imported yet."""
    if name.lower() in built_in:
        return name.lower()
    find(name, built_in)
    return name
