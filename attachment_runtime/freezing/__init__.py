"""What Panda3D's `build_apps` must be told in order to freeze a game that uses this library. For setup.py only."""

from pathlib import Path
from typing import Any

from direct.dist import FreezeTool, commands

from ..assets import worker_program
from ..assets.worker import FROZEN_PROGRAM
from ..studio.widgets import FONTS, FROZEN_FONTS
from .build import BuildApps, Freezer

__all__ = ["with_attachment_runtime"]

# Imported by name or from compiled code, where build_apps cannot see it.
_NUMPY = ("_dtype", "_dtype_ctypes", "_exceptions", "_internal", "_methods", "arrayprint", "printoptions")
_HIDDEN_IN_ALL = ["_cffi_backend", "msgspec.*", "pydantic.*", *(f"numpy._core.{name}" for name in _NUMPY)]
_HIDDEN_IN_WORKER = ["PIL.*"]


def with_attachment_runtime(options: dict[str, Any]) -> dict[str, Any]:
    """The `build_apps` options, with the worker's program and the modules that the library needs."""
    FreezeTool.Freezer, commands.build_apps = Freezer, BuildApps  # type: ignore[misc]
    modules = {app: list(names) for app, names in options.get("include_modules", {}).items()}
    modules["*"] = [*modules.get("*", []), *_HIDDEN_IN_ALL, *_own_modules()]
    modules[FROZEN_PROGRAM] = _HIDDEN_IN_WORKER
    fonts = [(f"font_source_sans_pro/files/{name}", FROZEN_FONTS, ()) for name in FONTS]
    return {
        **options,
        "console_apps": {**options.get("console_apps", {}), FROZEN_PROGRAM: worker_program.__file__},
        "include_modules": modules,
        "package_data_dirs": {**options.get("package_data_dirs", {}), "font_source_sans_pro": fonts},
    }


def _own_modules() -> list[str]:
    """The library's modules that a game ships. `build_apps` cannot find them, because the package imports lazily."""
    package = Path(__file__).parents[1]
    unshipped = {*package.glob("tools/**/*.py"), *package.glob("freezing/*.py")}
    files = set(package.glob("*/**/*.py")) - unshipped
    names = (".".join(file.relative_to(package.parent).with_suffix("").parts) for file in files)
    return sorted(name.removesuffix(".__init__") for name in names)
