"""What a player may change about a build's looks: the pack's limits, or else whatever the models offer."""

import colorsys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from ....builds.build import Build
from ....builds.paths import is_within, parent_path
from ....builds.rules.looks import MORPH_RANGE
from ....content import AttachmentDefinition, Catalog
from ....content.look import ALL_MATERIALS
from ....core.names import find_name
from ....core.tags import fold
from ....views.build_view import has_model
from ....weapons import ResolvedBuild, validate_build
from ...theme import linear, rgb

_SWATCHES = "f2f2f2 8a8f96 2b2d31 b3312c e07b26 e3c341 4f8f3f 2f9e9a 3566b8 7a45a8 d977a5 f0c8a0 b07d55 5c3a24"
ANY_COLOR = [tuple(round(level, 3) for level in linear(rgb(code))[:3]) for code in _SWATCHES.split()]
"""What is offered where a pack has no palette."""


@dataclass(frozen=True)
class Surfaces:
    """The materials and morphs that a build's loaded models have."""

    materials: Mapping[str, Mapping[str, bool]] = field(default_factory=dict)
    """By path and name, whether it has texture coordinates."""
    morphs: Sequence[str] = ()


class LookOption(NamedTuple):
    """One colour, texture or morph that a player can set on one part, with the values to choose from.

    The value None is the model's own. `slides` says that it has a slider, and `ends` is a morph's range.
    """

    path: str
    owner: AttachmentDefinition
    table: Literal["colors", "textures", "morphs"]
    name: str
    values: Sequence[Any]
    slides: bool = False
    ends: Sequence[float] = MORPH_RANGE

    @property
    def key(self) -> str:
        return f"{self.path}\0{self.table}\0{self.name}"

    def value_in(self, build: Build) -> Any:
        look = build.looks.get(self.path and build.spelled(self.path))
        return find_name(getattr(look, self.table), self.name) if look else None

    def set_in(self, build: Build, value: Any) -> Build:
        edit: Callable[[str, str, Any], Build] = getattr(build, f"with_{self.table[:-1]}")
        return edit(self.path, self.name, value)

    def position(self, build: Build) -> float:
        """Where the slider stands, from 0 to 1: a morph's weight, or a colour's hue."""
        value = self.value_in(build)
        if self.table == "morphs":
            least, most = self.ends
            return min(1.0, max(0.0, float((value or 0) - least) / (most - least)))
        return 0.0 if value is None else colorsys.rgb_to_hsv(*value[:3])[0]

    def weight_at(self, position: float) -> float | None:
        """A morph's weight for a slider position from 0 to 1, or None for zero."""
        return round(self.ends[0] + position * (self.ends[1] - self.ends[0]), 6) or None

    def with_slider_at(self, build: Build, position: float) -> Build:
        """The build with the morph's weight, or the colour's hue, that a slider position stands for."""
        if self.table == "morphs":
            return self.set_in(build, self.weight_at(position))
        _, saturation, value = colorsys.rgb_to_hsv(*(self.value_in(build) or (0, 0, 0))[:3])
        if saturation < 0.4:  # a grey has no hue to turn
            saturation, value = 0.9, 0.5
        return self.set_in(build, colorsys.hsv_to_rgb(min(position, 0.999), saturation, value))


def look_options(build: Build, resolved: ResolvedBuild, surfaces: Surfaces, rules: Catalog) -> Iterator[LookOption]:
    """Every look that can be changed, the whole build's first.

    A texture covers a whole weapon, but on an outfit only one garment at a time, so that it spares the face.
    """
    members = {"": resolved.root, **{part.path: part.definition for part in resolved.parts}}
    limited: dict[str, bool] = {}
    for path, owner in members.items():
        limited[path] = owner.dyes is not None or (bool(path) and limited[parent_path(path)])
    free = {path: [*filter(None, names)] for path, names in surfaces.materials.items() if not limited.get(path, True)}
    shared = [name for names in free.values() for name in names]
    free[""] = [*free.get("", ()), *(name for name in shared if shared.count(name) > 1)]
    for path, owner in members.items():
        beneath = (each.dyes or {} for at, each in members.items() if not path or is_within(at, path))
        fixed = {fold(name) for dyes in beneath for name, palette in dyes.items() if palette != "any"}
        unlimited = (name for name in free.get(path, ()) if fold(name) not in fixed)  # or a part would refuse it
        for name, palette in (owner.dyes or dict.fromkeys(unlimited, "any")).items():
            # With no alpha of its own, a dye leaves glass as clear as it was.
            colors = ANY_COLOR if palette == "any" else [each[:3] if each[3:] == (1,) else each for each in palette]
            yield LookOption(path, owner, "colors", name, [None, *colors], slides=palette == "any")
        if owner.accepts_textures or (build.kind == "weapon") == (path == ""):
            for name in _textured_materials(surfaces, path):
                option = LookOption(path, owner, "textures", name, [])
                if textures := [each for each in rules.derived(_textures) if _allows(option, each, build, rules)]:
                    yield option._replace(values=[None, *textures])
        for name in () if path else surfaces.morphs:
            limits = [find_name(owner.morphs, name) or MORPH_RANGE]
            limits += filter(None, (find_name(each.morphs, name) for each in members.values()))
            ends = max(least for least, _ in limits), min(most for _, most in limits)
            if ends[0] < ends[1]:
                option = LookOption("", owner, "morphs", name, [], True, ends)
                yield option._replace(values=[None, *filter(None, (option.weight_at(step / 4) for step in range(5)))])


def _textured_materials(surfaces: Surfaces, path: str) -> list[str]:
    """The materials at and beneath a path that can show a pattern. On any other it would be one flat colour."""
    found = [
        pair for at, names in surfaces.materials.items() if not path or is_within(at, path) for pair in names.items()
    ]
    mapped = list(dict.fromkeys(name for name, has_coordinates in found if has_coordinates))
    return [ALL_MATERIALS] if mapped and all(name in mapped for name, _ in found) else [*filter(None, mapped)]


def _textures(rules: Catalog) -> list[str]:
    return [definition.id for definition in rules if definition.texture and not has_model(definition)]


def _allows(option: LookOption, texture: str, build: Build, rules: Catalog) -> bool:
    """Whether the pack's rules let this texture be used for an option."""
    bare = option.set_in(build.replace(looks={}), texture)
    return not any(problem.code == "look" for problem in validate_build(bare, rules, hints=False).problems)
