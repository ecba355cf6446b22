"""Lets a game translate or reword the screen's texts."""

from collections.abc import Callable, Mapping

Replacements = Mapping[str, str] | Callable[[str], str]


class Texts:
    """Every text passes through here, by its English wording. `{}` stands for a value."""

    def __init__(self, replacements: Replacements) -> None:
        self._replace = replacements if callable(replacements) else lambda text: replacements.get(text, text)

    def __call__(self, text: str, value: object = "{}") -> str:
        return text and self._replace(text).replace("{}", str(value))

    def title(self, name: str) -> str:
        """For a name that files use, such as "aim_time"."""
        words = name.replace("_", " ").strip()
        return self(words[:1].upper() + words[1:])
