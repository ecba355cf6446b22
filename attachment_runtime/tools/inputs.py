"""Reads the command line's arguments: the names of definitions, builds, share codes, models and modules."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from runpy import run_path
from typing import TYPE_CHECKING

from ..builds.build import Build
from ..builds.search.generate import default_build
from ..builds.share_code import FULL, PLAIN
from ..content import AttachmentError, Catalog, Problem
from ..content.kinds import RootDefinition

if TYPE_CHECKING:
    from ..studio.exhibit import Subject

MODEL_ENDINGS = (".glb", ".gltf", ".vrm", ".bam", ".egg", ".bam.pz", ".egg.pz", ".bam.gz", ".egg.gz", ".fbx", ".obj")
"""The model formats, in order of preference: those that lose the least data come first."""


def is_model(path: str | os.PathLike[str]) -> bool:
    return os.fspath(path).lower().endswith(MODEL_ENDINGS)


def stem(path: str) -> str:
    """A model file's name without its folder or its ending, such as ".glb" or ".bam.pz"."""
    return re.sub(r"(?i)\.[pg]z$", "", path.rpartition("/")[2]).rpartition(".")[0]


def import_modules(modules: Iterable[str]) -> None:
    """Run a game's own code, for the fragment types that it defines. Only the command line can ask for this."""
    for module in modules:
        is_file = module.endswith(".py")
        sys.path[:0] = [os.getcwd(), os.path.dirname(os.path.abspath(module))] if is_file else [os.getcwd()]
        try:
            if is_file and not Path(module).stem.isidentifier():
                run_path(module)
            else:
                import_module(_module_name(module) if is_file else module)
        except Exception as error:
            raise AttachmentError(Problem(f"cannot import it: {type(error).__name__}: {error}", module)) from None


def _module_name(file: str) -> str:
    """The name by which the game imports a file, so that its relative imports work."""
    path = Path(file).resolve(strict=True)
    names = [path.stem]
    while (path := path.parent).joinpath("__init__.py").is_file():
        names.insert(0, path.name)
    sys.path.insert(0, str(path))
    return ".".join(names)


def read_subject(argument: str, catalog: Catalog) -> Subject:
    """What an argument asks to show: a definition's name or file, a build's file or share code, or a model file."""
    if argument in catalog:
        return argument
    if is_model(argument):
        from ..studio.exhibit import model_definition

        return model_definition(argument)
    if argument.lower().endswith(".toml"):
        return catalog[Path(argument).stem].id
    if argument.lower().endswith(".json") or (os.path.exists(argument) and not os.path.isdir(argument)):
        return Build.load(argument)
    if argument.startswith((PLAIN, FULL)):
        return Build.from_share_code(argument)
    if not catalog.packs:
        raise AttachmentError(f'Say which pack holds "{argument}", with --pack FOLDER.')
    return catalog[argument].id


def read_build(argument: str, catalog: Catalog) -> Build:
    """The build that an argument gives: a file, a share code, or a weapon's or body's name for its default build."""
    subject = None if is_model(argument) else read_subject(argument, catalog)
    if isinstance(subject, Build):
        return subject
    if isinstance(subject, str) and isinstance(catalog[subject], RootDefinition):
        build: Build = default_build(subject, catalog)
        return build
    raise AttachmentError(f'"{argument}" is not a weapon or a body. Give one, a build\'s .json file or a share code.')
