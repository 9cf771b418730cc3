"""Makes Python import a run's own copy of the project, where an editable install names the user's.

Python loads this at its start, because skill-pipeline puts its folder on PYTHONPATH.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec, spec_from_file_location
from typing import Any

TREE = os.environ.get("SKILL_PIPELINE_TREE", "")
OTHER_COPIES = os.environ.get("SKILL_PIPELINE_OTHER_COPIES", "").splitlines()


def is_within(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(os.path.realpath(folder) + os.sep)


def moved(path: str) -> str:
    """The path's place in the run's tree. Python itself and what is installed in it stay."""
    real = os.path.realpath(path)
    is_installed = "site-packages" in real.split(os.sep)
    if is_installed or is_within(real, TREE) or is_within(real, os.path.dirname(os.__file__)):
        return path
    for copy in OTHER_COPIES:
        if is_within(real, copy):
            return os.path.normpath(os.path.join(TREE, os.path.relpath(real, copy)))
    return path


class Redirect:
    """Some installs add a finder of their own to Python, and no folder to its path."""

    @classmethod
    def find_spec(cls, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        others = [finder for finder in sys.meta_path if hasattr(finder, "find_spec")]
        later = others[others.index(cls) + 1 :]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in later)), None)
        if spec is None or not spec.has_location or spec.origin is None:
            return spec
        if moved(spec.origin) == spec.origin:
            return spec
        if not os.path.exists(moved(spec.origin)):
            raise ModuleNotFoundError(f"{name} is in your checkout, and not in the commit", name=name)
        return spec_from_file_location(name, moved(spec.origin))


def load_the_one_that_this_hides() -> None:
    here = os.path.dirname(__file__)
    spec = PathFinder.find_spec("sitecustomize", [folder for folder in sys.path if folder != here])
    if spec is not None and spec.loader is not None:
        spec.loader.exec_module(module_from_spec(spec))


sys.path[:] = [moved(folder) for folder in sys.path]
sys.meta_path.insert(0, Redirect)
load_the_one_that_this_hides()
