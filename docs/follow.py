"""Follow pages of the manual as a reader would, and keep the pictures that they draw.

python docs/follow.py FOLDER tutorial-study.md ...

A block with a title is saved as that file, a block of sh is run, and so is one of Python.
"""

import os
import re
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

DOCS = Path(__file__).parent
BLOCK = re.compile(r'^```(\w+)(?: title="(.+)")?\n((?s:.*?))^```$', re.MULTILINE)


def follow(page, folder, overrides="", languages=("sh", "python")):
    """`overrides` are added to each `trajorg run`, as to make it short."""
    if not (folder / "examples").exists():
        (folder / "examples").symlink_to(DOCS.parent / "examples")
    # This Python's own commands come first.
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    names = {}
    for language, title, code in BLOCK.findall(page.read_text("utf-8")):
        if title:
            (folder / title).write_text(code)
        elif language == "sh" and language in languages:
            script = re.sub(r"trajorg run \S+", rf"\g<0> {overrides}", code)
            subprocess.run(["bash", "-ec", script], cwd=folder, env=os.environ | path, check=True)
        elif language == "python" and language in languages:
            with chdir(folder):
                exec(code, names)
    return names


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    folder.mkdir(exist_ok=True)
    for name in sys.argv[2:]:
        follow(DOCS / name, folder)
    for picture in folder.glob("*.png"):
        shutil.copy(picture, DOCS / "pictures")
