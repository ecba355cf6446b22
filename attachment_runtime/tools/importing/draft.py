"""A definition before it has a file."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from .guesses import Guess, title_case, words
from .survey import Survey


@dataclass(eq=False)
class Draft:
    """A definition to be. In its document, paths are relative to the pack, and a Draft stands for its name."""

    key: str
    """What it is made from. It is the same in every run."""
    name: str
    folder: str
    document: dict[str, Any]
    guess: Guess


def stem(path: str) -> str:
    return re.sub(r"(?i)\.[pg]z$", "", PurePosixPath(path).name).rpartition(".")[0]


def draft_of(model: Survey, part: str, name: str, folder: str, guess: Guess, fragment: dict[str, Any]) -> Draft:
    title = " ".join(words(name)) or "Model"
    kind = {"kind": "body"} if folder == "bodies" else {"tags": [guess.value]}
    fragment = {"type": "static_mesh", "tag": "Mesh", "model": model.path, **fragment}
    document = {"name": title[:1].upper() + title[1:], **kind, "fragments": [fragment]}
    return Draft(f"{model.path}#{part}", title_case(title), folder, document, guess)


def idle_loop(clips: Iterable[str]) -> dict[str, str]:
    idle = min((clip for clip in clips if "idle" in clip.lower()), key=len, default=None)
    return {"loop": idle} if idle else {}
