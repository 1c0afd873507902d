"""The configs that ship with the package."""

from pathlib import Path

import trajorg_presets

FOLDER = Path(trajorg_presets.__file__).parent


def preset_names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.yaml"))


def preset_text(name: str) -> str:
    return (FOLDER / f"{name}.yaml").read_text(encoding="utf-8")


def preset_summary(name: str) -> str:
    """The comment on its first line."""
    return preset_text(name).splitlines()[0].removeprefix("# ")
