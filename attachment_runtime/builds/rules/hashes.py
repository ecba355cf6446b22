"""A fingerprint of each pack's rules, by which two machines learn that they would judge builds alike."""

import hashlib
import json
from collections.abc import Iterable, Mapping

from ...content import AttachmentDefinition, Catalog, StatDeclaration
from ...content.stats import term_of
from ...core.tags import fold

PYTHON = "(added in Python)"
"""The pack name under which definitions that were made in code are hashed."""

_VISUAL_KEYS = ("name", "description", "fragments", "sockets", "joints", "hand", "off_hand", "holsters", "actions")
_NOT_RULES = {
    **dict.fromkeys((*_VISUAL_KEYS, "data"), True),
    "slots": {"__all__": {"label", "socket", "pos", "hpr", "scale"}},
}
"""The keys of a definition that no rule reads, in the form of pydantic's `exclude`."""


def rule_hashes(catalog: Catalog) -> tuple[tuple[str, str], ...]:
    """A fingerprint of each pack's rules, by which two machines can tell that they agree.

    (pack name, hash) in load order. Ids count, in their exact spelling; titles, meshes and sockets do not.
    """
    return catalog.derived(_hash_packs)


def _hash_packs(catalog: Catalog) -> tuple[tuple[str, str], ...]:
    packs, rails = catalog.packs, any(definition.footprint for definition in catalog)
    hashes = [(pack.name, _hash(pack.definitions.values(), pack.stats, rails)) for pack in packs]
    loaded = {id(item) for pack in packs for item in (*pack.definitions.values(), *pack.stats.values())}
    definitions = [definition for definition in catalog if id(definition) not in loaded]
    stats = {name: declaration for name, declaration in catalog.stats.items() if id(declaration) not in loaded}
    if definitions or stats:
        hashes.append((PYTHON, _hash(definitions, stats, rails)))
    return tuple(hashes)


def _hash(definitions: Iterable[AttachmentDefinition], stats: Mapping[str, StatDeclaration], rails: bool) -> str:
    """Hash these rules. Keys left at their defaults are left out, so a release that adds a key keeps every hash.

    `rails` says that some part has a footprint. The place of a rail then decides what fits, so it is hashed too.
    """
    rules = {
        definition.id: [
            definition.kind,
            definition.model_dump(exclude=_NOT_RULES, exclude_defaults=True),  # type: ignore[arg-type]
            [(change.stat, term_of(change)) for change in definition.stat_fragments.values()],
            *[(fold(s.socket or ""), s.pos[1], s.scale[1]) for s in definition.slots if rails and s.rail],
        ]
        for definition in definitions
    }
    limits = {name: (stat.min, stat.max, stat.integer) for name, stat in stats.items()}
    return hashlib.sha256(json.dumps([rules, limits], sort_keys=True).encode()).hexdigest()[:16]
