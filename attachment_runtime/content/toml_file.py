"""Reading one TOML file safely, and finding the line of a key in it."""

import os
import re
from contextlib import suppress
from functools import lru_cache
from typing import Any

import toml_rs

from ..core.problems import AttachmentError, Problem

MAX_FILE_BYTES = 1 << 20
MAX_NESTING = 200
MAX_DIGITS = 1_000
_SALVAGE_TRIES = 4

Location = tuple[str | int, ...]

# Strings and comments are matched only to be passed over. One that never closes runs as far as the parser would.
_TOKENS = re.compile(
    r'''"""(?:\\.|[^\\])*?(?:"{3,5}|\\?\Z)|'{3}.*?(?:'{3,5}|\Z)|"(?:\\[^\n]|[^"\\\n])*"?|'[^'\n]*'?|#[^\r\n]*|[][{}.,\n]''',
    re.DOTALL,
)
_HUGE_NUMBER = re.compile(rf"(?<![\w\"'])\d[\da-fA-F_xo]{{{MAX_DIGITS}}}")


def read_toml(path: str) -> dict[str, Any]:
    """Parse a file, or raise an `AttachmentError` that names the file and the line."""
    try:
        return toml_rs.loads(_read_text(path))
    except toml_rs.TOMLDecodeError as error:
        raise AttachmentError(Problem(f"bad TOML: {error.msg.splitlines()[-1]}.", path, error.lineno)) from None
    except ValueError as error:  # valid TOML that Python cannot hold, such as a date in the year 0
        raise AttachmentError(Problem(f"bad TOML: {error}.", path)) from None


def salvage_toml(path: str) -> dict[str, Any] | None:
    """What a file holds without the few lines that the parser refuses. None if that does not make it readable."""
    with suppress(AttachmentError, ValueError, IndexError):
        lines = _read_text(path).split("\n")
        for _ in range(_SALVAGE_TRIES):
            _check_nesting(text := "\n".join(lines), path)  # a line that is gone may have opened a string
            try:
                return toml_rs.loads(text)
            except toml_rs.TOMLDecodeError as error:
                lines[error.lineno - 1] = ""
    return None


def line_of(path: str, location: Location) -> int:
    """The line of a key, or of the nearest table around it. Slow, so it serves error messages only."""
    line = 1
    with suppress(AttachmentError, OSError, ValueError, LookupError, TypeError):
        status = os.stat(path)
        node = _lines(path, (status.st_ino, status.st_size, status.st_ctime_ns, status.st_mtime_ns))
        for step in location:
            node = node[step]
            found = node.get("key_line") or node.get("value_line")
            if isinstance(found, int | tuple):
                line = found if isinstance(found, int) else found[0]
                node = node["value"]
            else:  # a [table] has no line of its own, so take that of its first key
                line = next((item["key_line"] for item in node.values() if "key_line" in item), line)
    return line


@lru_cache(maxsize=4)
def _lines(path: str, version: object) -> Any:
    """Parsed once for all the problems of a file."""
    return toml_rs.load_with_metadata(_read_text(path)).meta["nodes"]


def _read_text(path: str) -> str:
    try:
        file = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))  # a file object costs more than the reading
        try:
            data = os.read(file, 16384)  # reserving the whole limit for each small file would be slow
            if len(data) == 16384:
                data += os.read(file, MAX_FILE_BYTES)
        finally:
            os.close(file)
        if len(data) > MAX_FILE_BYTES:
            raise AttachmentError(Problem(f"the file is larger than the limit of {MAX_FILE_BYTES >> 20} MB.", path))
        text = data.decode().removeprefix("\ufeff")
    except OSError as error:
        raise AttachmentError(Problem(f"cannot read the file: {error.strerror}.", path)) from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise AttachmentError(Problem("the file is not UTF-8 text. Save it as UTF-8.", path, line)) from None
    if len(text) > MAX_DIGITS and (number := _HUGE_NUMBER.search(text)):  # slow to parse, and too long to print
        line = text.count("\n", 0, number.end()) + 1
        raise AttachmentError(Problem(f"a number has more than {MAX_DIGITS:,} digits.", path, line))
    if text.count("[") + text.count("{") + text.count(".") > MAX_NESTING:
        _check_nesting(text, path)
    return text


def _check_nesting(text: str, path: str) -> None:
    """The parser recurses for each bracket and each dot of a key, and would overflow the stack."""
    opened = [0]
    depth = 0
    for match in _TOKENS.finditer(text):
        token = match[0]
        if token in "[{.":
            depth += 1
            if token != ".":
                opened.append(depth)
            if depth > MAX_NESTING:
                line = text.count("\n", 0, match.start()) + 1
                raise AttachmentError(Problem(f"nested more than {MAX_NESTING} deep.", path, line))
        elif token in "]},\n":
            if token in "]}" and len(opened) > 1:
                opened.pop()
            depth = opened[-1]
