"""`extends`: a file's keys laid over a definition that is already read, whose paths are therefore already resolved."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from ..core.tags import fold
from .definition import AttachmentDefinition, Inheritance
from .fragment import Fragment
from .toml_file import Location

_TABLES = ("stats", "data", "sockets", "dyes", "morphs", "joints", "holsters", "actions")
_LISTS = ("fragments", "children", "slots", "modifiers")


def extended(base: AttachmentDefinition, data: dict[str, Any], model: type[AttachmentDefinition]) -> dict[str, Any]:
    """A file's `data` merged over its `base`, ready to validate as `model`. In lists, new entries follow the base's."""
    written: dict[Location, Location] = {}

    def overlay(old: BaseModel, new: dict[str, Any], at: Location, own: Location) -> dict[str, Any]:
        fields = {key: getattr(old, key) for key in old.model_fields_set}
        if isinstance(old, Fragment):
            fields["type"] = old.type_name
        for key, value in new.items():
            if key in _LISTS and isinstance(value, list) and value and fields.get(key):
                fields[key] = merge_list(key, fields[key], value, (*at, key), (*own, key))
            elif not at and key in _TABLES and isinstance(value, dict) and fields.get(key):
                names = set() if key == "data" else set(map(fold, value))  # the game's keys are case-sensitive
                fields[key] = {name: item for name, item in fields[key].items() if fold(name) not in names} | value
                written.update({(key, name): (key, name) for name in value})
            else:
                fields[key], written[*at, key] = value, (*own, key)
        return fields

    def merge_list(key: str, old: Sequence[BaseModel], new: list[Any], at: Location, own: Location) -> list[Any]:
        merged: list[Any] = list(old)
        places: dict[Hashable, list[int]] = {}
        for place in reversed(range(len(old))):
            places.setdefault(_identity(key, vars(old[place]), getattr(old[place], "type_name", "")), []).append(place)
        first_of_type = {
            item.type_name: place for place, item in reversed([*enumerate(old)]) if isinstance(item, Fragment)
        }
        for number, entry in enumerate(new):
            place = len(merged)
            if isinstance(entry, dict):
                if found := places.get(_identity(key, entry, str(entry.get("type", "")))):
                    place = found.pop()
                elif not entry.get("tag") and "stat" not in entry:
                    place = first_of_type.get(fold(str(entry.get("type", ""))), place)
            if place < len(old) and merged[place] is not old[place]:
                place = len(merged)
            if place < len(old) and _is_patch(entry, old[place]):
                merged[place] = overlay(old[place], entry, (*at, place), (*own, number))
            else:
                merged[place : place + 1], written[*at, place] = [entry], (*own, number)
        return merged

    fields = overlay(base, data, (), ())
    # A key that only the base's kind has is left behind, where the file names another kind.
    fields = {key: value for key, value in fields.items() if key in data or key in model.model_fields}
    return fields | {"inheritance": Inheritance(base, written)}


def _identity(key: str, entry: Mapping[str, Any], fragment_type: str) -> Hashable:
    """Entries of a list that agree in this are the same entry."""
    if key == "slots":
        return fold(str(entry.get("name")))
    if key == "modifiers":
        when = entry.get("when") or {}
        conditions = vars(when) if isinstance(when, BaseModel) else when if isinstance(when, dict) else {}
        tags = {
            name: list(value.items() if isinstance(value, dict) else value)
            for name, value in conditions.items()
            if isinstance(value, dict | list | tuple) and value
        }
        return fold(str(entry.get("stat"))), fold(str(sorted(tags.items())))
    return fold(str(entry.get("tag") or (fragment_type, entry.get("stat"))))


def _is_patch(entry: Mapping[str, Any], old: BaseModel) -> bool:
    """A change to a stat is replaced whole, as is a fragment by one of another type."""
    same_type = not isinstance(old, Fragment) or fold(str(entry.get("type", old.type_name))) == fold(old.type_name)
    return same_type and not hasattr(old, "stat")
