"""Whether a build's looks keep to what its packs allow."""

from collections.abc import Iterator, Mapping, Sequence

from ...content import AttachmentDefinition, Catalog, Look
from ...content.look import ALL_MATERIALS, NO_LOOK
from ...core.names import find_name
from ...core.tags import fold, matches
from ..paths import parent_path
from .assembly import HAND, Assembly
from .relations import BuildProblem

TOLERANCE = 0.002
"""How far a colour may be from a palette's: enough for one written with three decimals."""
MORPH_RANGE = (0.0, 1.0)
"""For a morph target to which no definition gives a range."""


def look_problems(assembly: Assembly, looks: Mapping[str, Look], catalog: Catalog) -> Iterator[BuildProblem]:
    """A problem for each colour, texture or morph weight that the definitions do not allow.

    A definition's limits hold for its own path and all beneath it, unless a deeper definition has its own.
    """
    inherited: dict[str, Look] = {}
    dye_rules: dict[str, AttachmentDefinition] = {}
    texture_rules: dict[str, AttachmentDefinition] = {}
    ranges: dict[str, dict[str, Sequence[float]]] = {}
    for path in sorted(assembly):
        definition, above, own = assembly[path].part.definition, parent_path(path), looks.get(path)
        if path.startswith(HAND):  # a weapon has looks of its own
            continue
        look = inherited[path] = inherited.get(above, NO_LOOK) | (own or NO_LOOK)
        dye_rule = dye_rules[path] = definition if definition.dyes is not None else dye_rules.get(above, definition)
        texture_rule = definition if definition.accepts_textures is not None else texture_rules.get(above, definition)
        texture_rules[path] = texture_rule
        faults = [_no_texture(name, catalog) for name in own.textures.values()] if own else []
        if dye_rule.dyes is not None and (own or dye_rule is definition):
            for material, color in look.colors.items():
                if (palette := find_name(dye_rule.dyes, material)) is None:
                    # An inherited skin tone passes through a garment. A colour for everything would cover its palette.
                    if material == ALL_MATERIALS or (own and material in own.colors):
                        faults.append(f'"{material}" cannot be dyed.')
                elif palette != "any" and not any(_same_color(color, allowed) for allowed in palette):
                    faults.append(f'"{material}" does not come in this colour.')
        if texture_rule.accepts_textures is not None and (own or texture_rule is definition):
            for texture in filter(None, map(catalog.get, look.textures.values())):
                if not any(_has_name_or_tag(texture, wanted) for wanted in texture_rule.accepts_textures):
                    faults.append(f"it does not come in {texture.title}.")
        ranges[path] = ranges.get(above, {}) | {fold(name): ends for name, ends in definition.morphs.items()}
        for morph, weight in look.morphs.items() if own or definition.morphs else ():
            least, most = ranges[path].get(fold(morph), MORPH_RANGE)
            if not least <= weight <= most and ((own and morph in own.morphs) or find_name(definition.morphs, morph)):
                faults.append(f'"{morph}" goes from {least:g} to {most:g}, and cannot be {weight:g}.')
        for fault in dict.fromkeys(filter(None, faults)):
            yield BuildProblem("look", path, f"{definition.title}: {fault}")


def _no_texture(name: str, catalog: Catalog) -> str:
    """Why a name cannot be used as a texture, or "" if it can."""
    if (definition := catalog.get(name)) is None:
        return f'the texture "{name}" is not installed.'
    return "" if definition.texture else f'"{name}" has no material fragment with a texture.'


def _same_color(color: Sequence[float], allowed: Sequence[float]) -> bool:
    return all(abs(one - other) <= TOLERANCE for one, other in zip(color, allowed, strict=False))


def _has_name_or_tag(texture: AttachmentDefinition, tag_or_name: str) -> bool:
    return fold(texture.id) == fold(tag_or_name) or any(matches(tag, tag_or_name) for tag in texture.tags)
