"""Writes docs/reference.md from the docstrings: `uv run python docs/make_reference.py`."""

import ast
import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pathlib import Path

import griffe

PAGE = Path(__file__).with_name("reference.md")
INTRODUCTION = """# API reference

This page lists the names that most games need, and then every public name, under the module to import it from. The
[tutorial](tutorial.md) and the [recipes](recipes.md) are better places to start. `docs/make_reference.py` writes it
from the docstrings.
"""
NOTATION = """## Everything

`on_failed: signal(AttachmentComponent, AttachmentError)` is a [signal](#signal): `on_failed.connect(listener)` has your
listener called with those arguments. A `Node` is a Panda3D `NodePath`, which may be an Actor. A `Vector` or a `Triple`
is three numbers, and a `Tag` a dotted name such as `"Part.Optic"`. A `Guid`, a `Text`, a `Key` and a request's `Path`
are strings, and a `Real`, a `Number` or an `Amount` is a finite number. `B` is a `WeaponBuild` or an `Outfit`,
whichever you passed in. The authority is the server, or in single player the game itself.
"""
SECTIONS = {
    "Packs, the scene and screens": {"": ()},
    "Builds and their rules": {".weapons": ()},
    "Players and their gear": {".weapons.play": ()},
    "Requests, as a veto sees them": {".weapons.play.requests": ()},
    "Multiplayer": {".net": ()},
    "Shipping": {".freezing": ()},
    "Stages and widgets": {
        ".studio.stage": ("Stage",),
        ".studio.orbit": ("OrbitCamera",),
        ".studio.viewport": ("Viewport",),
        ".studio.widgets": ("Box", "Button", "Canvas", "Label", "Rect"),
        ".studio.theme": ("displayed", "linear", "mix", "rgb"),
        ".studio.icons": ("Icons",),
        ".studio.display": ("is_software",),
    },
}
"""By title, the modules and their names. With no names, all that the module exports."""
ESSENTIALS = {
    "Starting": ("Gear", "Catalog", "AttachmentSubsystem", "WeaponSubsystem", "WeaponScene"),
    "Players and weapons": (
        "WeaponNetComponent", "WeaponCharComponent", "WeaponActor", "WeaponGameplayComponent", "Shot", "Result",
        "Inventory",
    ),
    "Builds": ("Outfit", "WeaponBuild", "default_build", "random_build"),
    "Showing gear": ("AttachmentComponent", "BuildView", "FirstPerson", "open_gunsmith"),
    "Multiplayer and saving": ("host", "connect", "Saves"),
    "Errors": ("AttachmentError",),
}  # fmt: skip
"""The names that most games need, by topic. The page opens with them."""
MADE_BY_THE_LIBRARY = {
    "AttachmentComponent", "Blade", "BuildReport", "Client", "FirstPerson", "Hold", "Inventory", "LoadRequest", "Loot",
    "Mount", "Peer", "Picture", "Result", "ScopePicture", "Server", "WeaponActor", "WeaponCharComponent",
    "WeaponGameplayComponent", "WeaponNetComponent",
}  # fmt: skip
CONSTANTS = {"ZERO": "(0, 0, 0)", "ONE": "(1, 1, 1)", "EMPTY": "{}"}
NO_DEFAULT = {None, "None", "()", "''", "{}", "EMPTY"}
OTHERS = "What calls return"
ALSO_HANDED_OVER = ["attachment_runtime.anim.pose.Pose", "attachment_runtime.assets.colors.SceneColors"]
OPAQUE = {"AssetCache", "Garment", "Pack", "PartTable", "Rig", "Sockets"}
"""What a game may be handed, and only passes on."""


@cache
def package() -> griffe.Module:
    return griffe.load("attachment_runtime", search_paths=[PAGE.parents[1]], allow_inspection=False)


def find(path: str) -> griffe.Object:
    found = package().modules_collection[path]
    return found.final_target if found.is_alias else found


def exported(name: str, names: tuple[str, ...]) -> list[griffe.Object]:
    module = import_module(f"attachment_runtime{name}")
    values = (getattr(module, each) for each in sorted(names or getattr(module, "__all__", dir(module)), key=str.lower))
    ours = (value for value in values if getattr(value, "__module__", "").startswith("attachment_runtime."))
    return [find(f"{value.__module__}.{value.__name__}") for value in ours if not value.__name__.startswith("_")]


def members(owner: griffe.Object) -> list[griffe.Object]:
    found = (find(each.path) for each in owner.all_members.values()) if owner.is_class else ()
    public = (each for each in found if not each.name.startswith(("_", "model_")))
    return sorted(public, key=lambda member: (member.is_function, member.name))


def returned(item: griffe.Object) -> Iterator[griffe.Class]:
    """The library's classes that a game is handed by a function, or by a class's members."""
    for member in members(item) or [item]:
        annotation = getattr(member, "annotation", None)
        for part in annotation.iterate(flat=True) if isinstance(annotation, griffe.Expr) else ():
            if isinstance(part, griffe.ExprName) and part.canonical_path.startswith("attachment_runtime."):
                found = find(part.canonical_path)
                if found.is_class and found.name not in OPAQUE:
                    yield found


@cache
def sections() -> dict[str, dict[str, list[griffe.Object]]]:
    """Each name is listed once, under the first module that has it."""
    seen: dict[str, griffe.Object] = {}

    def new(items) -> list[griffe.Object]:
        return [seen.setdefault(item.path, item) for item in items if item.path not in seen]

    listed = {title: {name: new(exported(name, each[name])) for name in each} for title, each in SECTIONS.items()}
    others = new(found for item in list(seen.values()) for found in returned(item))
    others += new(map(find, ALSO_HANDED_OVER))
    return listed | {OTHERS: {"": sorted(others, key=lambda item: item.name)}}


def items() -> list[griffe.Object]:
    return [item for section in sections().values() for listed in section.values() for item in listed]


def field(item: griffe.Object, key: str) -> str | None:
    """An argument of pydantic's `Field`, where the default may also come first."""
    arguments = getattr(getattr(item, "value", None), "arguments", ())
    named = {each.name if isinstance(each, griffe.ExprKeyword) else "default": each for each in arguments}
    return str(named[key]).removeprefix(f"{key}=") if key in named else None


def inherited(item: griffe.Object) -> list[griffe.Object]:
    return [base[item.name] for base in item.parent.mro() if item.name in base.members] if item.parent.is_class else []


def description(item: griffe.Object) -> str:
    if item.docstring:
        return item.docstring.value
    if text := field(item, "description"):
        return ast.literal_eval(text)
    return next(filter(None, map(description, inherited(item))), "")


def type_of(attribute: griffe.Attribute) -> str:
    """As annotated, or else that of the constructor's argument or of the constant that it is set to."""
    given = getattr(attribute.parent.members.get("__init__"), "parameters", ())
    guesses = [each.annotation for each in given if each.name == str(attribute.value)]
    if re.fullmatch(r"True|False|-?[\d.]+|'.*'", str(attribute.value)):
        guesses.append(type(ast.literal_eval(str(attribute.value))).__name__)
    text = str(next(filter(None, [attribute.annotation, *guesses, *map(type_of, inherited(attribute))]), ""))
    while (plain := re.sub(r"Annotated\[(.*?), (?:Field|Meta)\(.*?\)\]|SkipJsonSchema\[(.*)\]", r"\1\2", text)) != text:
        text = plain
    return text


def signature(item: griffe.Object) -> str:
    if item.is_attribute:
        if signal := re.fullmatch(r"Signal\[\[(.*)\]\]", type_of(item)):
            return f"{item.name}: signal({signal[1]})"
        default = field(item, "default") if field(item, "description") else None
        return f"{item.name}: {type_of(item)}" + (f" = {default}" if default not in NO_DEFAULT else "")
    function = item.all_members.get("__init__") if item.is_class else item
    if function is None or (item.is_class and not function.lineno):  # its fields are its arguments
        return ""
    words, kinds = [], griffe.ParameterKind
    for parameter in function.parameters:
        if parameter.kind is kinds.keyword_only and not any(word.startswith("*") for word in words):
            words.append("*")
        if stars := {kinds.var_positional: "*", kinds.var_keyword: "**"}.get(parameter.kind):
            words.append(stars + parameter.name)
        elif parameter.name not in ("self", "cls"):
            words.append(
                parameter.name
                + (f"={CONSTANTS.get(str(parameter.default), parameter.default)}" if parameter.default else "")
            )
    result = f" -> {item.returns}" if item.is_function and str(item.returns) != "None" else ""
    owner = f"{item.parent.name}." if {"classmethod", "staticmethod"} & item.labels else ""
    return f"{owner}{item.name}({', '.join(words)}){result}"


def link(item: griffe.Object) -> str:
    return f"[{item.name}](#{item.name.lower()})"


def entry(item: griffe.Object, constructed: bool) -> list[str]:
    """A class refers to a listed base for the members that it has from there."""
    lines = [f"### {item.name}\n"]
    if constructed and signature(item):
        lines.append(f"`{signature(item)}`\n")
    lines.append(description(item) + "\n")
    listed, paths = members(item), {each.path for each in items()}
    base = next((each for each in item.mro() if each.path in paths), None) if item.is_class else None
    if base and (shared := {each.name for each in members(base)}):
        listed = [each for each in listed if each.name not in shared]
        lines.append(f"It has the members of {link(base)}{', and these:' if listed else '.'}\n")
    lines += [f"- `{signature(each)}`: {' '.join(description(each).split())}" for each in listed]
    return lines + [""] * bool(listed)


def essentials() -> list[str]:
    """A table of `ESSENTIALS`, each with the first sentence of its description."""
    by_name = {item.name: item for item in items()}
    lines = ["## What most games need\n", "| For | Name | What it is |", "| --- | --- | --- |"]
    for topic, names in ESSENTIALS.items():
        for name in names:
            sentence = re.split(r"(?<=\.)\s", " ".join(description(by_name[name]).split()))[0]
            lines.append(f"| {topic if name == names[0] else ''} | {link(by_name[name])} | {sentence} |")
    return [*lines, ""]


def page() -> str:
    contents = (f"- [{title}](#{re.sub('[ ,]+', '-', title.lower())})" for title in sections())
    lines = [INTRODUCTION, *essentials(), NOTATION, *contents, ""]
    for title, section in sections().items():
        lines.append(f"## {title}\n")
        for name, listed in section.items():
            source = "You need not import these" if title == OTHERS else f"From `attachment_runtime{name}`"
            lines.append(f"{source}: {', '.join(map(link, listed))}.\n")
        for item in (item for listed in section.values() for item in listed):
            lines += entry(item, title != OTHERS and item.name not in MADE_BY_THE_LIBRARY)
    return "\n".join(lines)


def undescribed() -> list[str]:
    everything = {each.path: each for item in items() for each in (item, *members(item))}
    faults = [f"No docstring: {path}" for path, item in everything.items() if not description(item)]
    faults += [f"No type: {path}" for path, item in everything.items() if item.is_attribute and not type_of(item)]
    for owner in (base for item in items() if item.is_class for base in (item, *item.mro())):
        assigned = re.findall(r"self\.([a-z]\w*)(?=(?:, [\w.]+)* = )", owner.source)  # griffe misses those in a tuple
        faults += [f"No docstring: {owner.path}.{name}" for name in assigned if name not in owner.all_members]
    return sorted(set(faults))


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8", newline="\n")
    print("\n".join(undescribed()))
