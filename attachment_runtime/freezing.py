"""What Panda3D's `build_apps` must be told in order to freeze a game that uses this library. For setup.py only."""

import sys
from pathlib import Path
from typing import Any

from direct.dist import FreezeTool

from .assets import worker_program
from .assets.worker import FROZEN_PROGRAM

# Imported by name or from compiled code, where build_apps cannot see it.
_HIDDEN_IN_ALL = ["msgspec.*", "numpy._core.*", "pydantic.*"]
_HIDDEN_IN_WORKER = ["PIL.*"]


def with_attachment_runtime(options: dict[str, Any]) -> dict[str, Any]:
    """The `build_apps` options, with the worker's program and the modules that the library needs."""
    FreezeTool.Freezer = _Freezer  # type: ignore[misc]
    modules = {app: list(names) for app, names in options.get("include_modules", {}).items()}
    modules["*"] = [*modules.get("*", []), *_HIDDEN_IN_ALL, *_own_modules()]
    modules[FROZEN_PROGRAM] = _HIDDEN_IN_WORKER
    return {
        **options,
        "console_apps": {**options.get("console_apps", {}), FROZEN_PROGRAM: worker_program.__file__},
        "include_modules": modules,
    }


def _own_modules() -> list[str]:
    """The package exports its names lazily, which hides its modules too."""
    package = Path(__file__).parent
    files = [file for file in package.glob("*/**/*.py") if file.relative_to(package).parts[0] != "tools"]
    names = (".".join(file.relative_to(package.parent).with_suffix("").parts) for file in files)
    return sorted(name.removesuffix(".__init__") for name in names)


class _Freezer(FreezeTool.Freezer):
    """Panda3D 1.10 finds no compiled module for ARM Linux, not even its own, as it lists only Intel's suffixes."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.platform.endswith("aarch64"):
            suffix = f".cpython-{sys.version_info.major}{sys.version_info.minor}-aarch64-linux-gnu.so"
            self.moduleSuffixes.append((suffix, "rb", 3))
