"""A definition before it has a file."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from .guesses import ImportGuess, title_case, words
from .survey import Survey


@dataclass(eq=False)
class Draft:
    """A definition that `import` has planned and not yet written."""

    key: str
    """The model and the part of it that this is made from, as "path#part". It is the same in every run."""
    name: str
    folder: str
    document: dict[str, Any]
    """Its TOML data. Paths are relative to the pack, and a slot's default is a `Draft`, whose name may change."""
    guess: ImportGuess


def draft_of(model: Survey, part: str, name: str, folder: str, guess: ImportGuess, fragment: dict[str, Any]) -> Draft:
    """A draft with one mesh fragment of the model. `fragment` adds to that fragment's keys, or overrides them."""
    title = " ".join(words(name)) or "Model"
    kind = {"kind": "body"} if folder == "bodies" else {"tags": [guess.value]}
    fragment = {"type": "static_mesh", "tag": "Mesh", "model": model.path, **fragment}
    document = {"name": title[:1].upper() + title[1:], **kind, "fragments": [fragment]}
    return Draft(f"{model.path}#{part}", title_case(title), folder, document, guess)


def idle_loop(clips: Iterable[str]) -> dict[str, str]:
    """The `loop` key for a mesh fragment, if one of the clips is named like an idle animation."""
    idle = min((clip for clip in clips if "idle" in clip.lower()), key=len, default=None)
    return {"loop": idle} if idle else {}
