"""Writes docs/reference.md from the docstrings: `uv run python docs/make_reference.py`."""

import ast
import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pathlib import Path

import griffe

PAGE = Path(__file__).with_name("reference.md")
MODULES = ["", ".weapons", ".weapons.play", ".weapons.play.requests", ".views", ".net", ".freezing"]
INTRODUCTION = """# API reference

Every public name, under the module to import it from. A class that a call returns follows the exported names. A signal's
`connect(listener)` returns a function that disconnects, and the listener is called with the arguments shown.
`docs/make_reference.py` writes this page from the docstrings.
"""


@cache
def package() -> griffe.Module:
    return griffe.load("attachment_runtime", search_paths=[PAGE.parents[1]], allow_inspection=False)


def exported(name: str) -> list[griffe.Object]:
    module = import_module(name)
    values = (getattr(module, each) for each in sorted(module.__all__, key=str.lower))
    return [package().modules_collection[f"{v.__module__}.{v.__name__}"] for v in values if hasattr(v, "__name__")]


def members(owner: griffe.Class) -> list[griffe.Object]:
    found = (member.final_target if member.is_alias else member for member in owner.all_members.values())
    public = (member for member in found if not member.name.startswith(("_", "model_")))
    return sorted(public, key=lambda member: (member.is_function, member.name))


def returned(item: griffe.Object) -> Iterator[griffe.Class]:
    """The library's classes that a game is handed by a function, or by a class's members."""
    for member in members(item) if item.is_class else [item]:
        annotation = getattr(member, "annotation", None)
        for part in annotation.iterate(flat=True) if isinstance(annotation, griffe.Expr) else ():
            if isinstance(part, griffe.ExprName) and part.canonical_path.startswith("attachment_runtime."):
                found = package().modules_collection[part.canonical_path]
                found = found.final_target if found.is_alias else found
                if found.is_class and not found.name.startswith("_"):
                    yield found


def sections() -> dict[str, list[griffe.Object]]:
    seen: dict[str, griffe.Object] = {}

    def new(items) -> list[griffe.Object]:
        return [seen.setdefault(item.path, item) for item in items if item.path not in seen]

    listed = {f"`attachment_runtime{name}`": new(exported(f"attachment_runtime{name}")) for name in MODULES}
    others = new(found for item in list(seen.values()) for found in returned(item))
    return listed | {"What calls return": sorted(others, key=lambda item: item.name)}


def description(item: griffe.Object) -> str:
    if item.docstring:
        return item.docstring.value
    field = getattr(item, "value", None)  # pydantic's
    described = (key.value for key in getattr(field, "arguments", ()) if getattr(key, "name", "") == "description")
    if text := next(described, None):
        return ast.literal_eval(str(text))
    bases = item.parent.mro() if item.parent.is_class else ()
    return next((text for base in bases if item.name in base.members and (text := description(base[item.name]))), "")


def signature(item: griffe.Object) -> str:
    if item.is_attribute:
        if signal := re.fullmatch(r"Signal\[\[(.*)\]\]", str(item.annotation)):
            return f"{item.name}: signal({signal[1]})"
        return f"{item.name}: {item.annotation}" if item.annotation else item.name
    function = item.all_members.get("__init__") if item.is_class else item
    if function is None or (item.is_class and not function.lineno):  # its fields are its arguments
        return item.name
    words, kinds = [], griffe.ParameterKind
    for parameter in function.parameters:
        if parameter.kind is kinds.keyword_only and not any(word.startswith("*") for word in words):
            words.append("*")
        if stars := {kinds.var_positional: "*", kinds.var_keyword: "**"}.get(parameter.kind):
            words.append(stars + parameter.name)
        elif parameter.name not in ("self", "cls"):
            words.append(parameter.name + (f"={parameter.default}" if parameter.default else ""))
    result = f" -> {item.returns}" if item.is_function and str(item.returns) != "None" else ""
    return f"{item.name}({', '.join(words)}){result}"


def page() -> str:
    lines = [INTRODUCTION]
    for title, items in sections().items():
        lines += [f"## {title}\n", ", ".join(f"[{item.name}](#{item.name.lower()})" for item in items) + "\n"]
        for item in items:
            lines += [f"### {item.name}\n", *[f"`{signature(item)}`\n"] * (signature(item) != item.name)]
            lines.append(description(item) + "\n")
            listed = members(item) if item.is_class else []
            lines += [f"- `{signature(each)}` {' '.join(description(each).split())}".rstrip() for each in listed]
            lines += [""] * bool(listed)
    return "\n".join(lines)


def undescribed() -> list[str]:
    items = [item for section in sections().values() for item in section]
    items += [member for item in items if item.is_class for member in members(item)]
    return sorted({item.path for item in items if not description(item)})


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8", newline="\n")
    print("\n".join(f"No docstring: {path}" for path in undescribed()))
