"""Errors that name the file, the place and the cause."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Literal

from .tags import fold

_LISTED_NAMES = 12
_LISTED_PROBLEMS = 50


def printable(text: str) -> str:
    """Spell out control characters, which a terminal or a TextNode would obey."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def quoted(value: object) -> str:
    """Someone's input, cut to a length that suits a message."""
    text = f'"{value}"' if isinstance(value, str) else repr(value)
    return text if len(text) <= 80 else f"{text[:77]}..."


def with_article(noun: str) -> str:
    """Such as "a weapon" or "an item"."""
    return f"{'an' if noun[:1].lower() in 'aeio' else 'a'} {noun}"


@dataclass(frozen=True)
class Problem:
    """One fault in a pack or a model. As text, it reads "file:line: message"."""

    message: str
    """What is wrong, in a sentence."""
    file: str | None = None
    """The file at fault, if that is known."""
    line: int | None = None
    """The line in that file, counted from 1, if that is known."""
    severity: Literal["error", "warning"] = "error"
    """An error stops the file from being used, and a warning does not."""

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part)
        return printable(f"{place}: {self.message}" if place else self.message)


class AttachmentError(Exception):
    """Something is wrong with a pack, a model or a name. `problems` holds every fault that was found."""

    def __init__(self, problems: str | Problem | Iterable[Problem], key: str = "") -> None:
        self.key = key
        """For an error that a fragment raises: its key at fault, so that the line is known."""
        if isinstance(problems, str):
            problems = Problem(problems)
        self.problems: tuple[Problem, ...] = (problems,) if isinstance(problems, Problem) else tuple(problems)
        """Each fault, with its file and line where those are known."""
        super().__init__(self.problems)

    def __str__(self) -> str:
        lines = [str(problem) for problem in self.problems[:_LISTED_PROBLEMS]]
        if unlisted := len(self.problems) - len(lines):
            lines.append(f"... and {unlisted} more.")
        return "\n".join(lines)


def suggest(name: str, valid: Iterable[str], label: str = "Valid names") -> str:
    """Sentences to append to an error, with a leading space: the nearest name, then the valid ones."""
    names = sorted(set(valid))
    if not names:
        return f" {label}: none."
    by_fold = {fold(other): other for other in names}
    wanted = fold(name)[:100]
    candidates = list(by_fold)
    if len(candidates) > 200:  # difflib is slow, so it only sees the names that share most letter pairs
        pairs = [wanted[start : start + 2] for start in range(len(wanted) - 1)]
        candidates.sort(key=lambda other: (-sum(map(other.__contains__, pairs)), len(other)))
    ranked = [by_fold[other] for other in get_close_matches(wanted, candidates[:200], _LISTED_NAMES, cutoff=0)]
    close = get_close_matches(wanted, [fold(ranked[0])], cutoff=0.5)
    guess = f' Did you mean "{ranked[0]}"?' if close else ""
    if len(names) <= _LISTED_NAMES:
        return f"{guess} {label}: {', '.join(names)}."
    return f"{guess} {label}: {', '.join(ranked)} and {len(names) - len(ranked)} more."
