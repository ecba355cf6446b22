"""The player's outfit, treated as a build so that stats, share codes and the optimiser work on it unchanged."""

from collections.abc import Iterable, Mapping

from attachment_runtime import AttachmentDefinition, Catalog, StatFragment, WeaponNetComponent
from attachment_runtime.weapons import Modifier, Slot, WeaponBuild, WeaponMaster, WeaponPart

from .bench import Bench, Goal

OUTFIT = "Outfit"


class WardrobeBench(Bench):
    name = "wardrobe"
    goals = (
        Goal("Protection", "The most armour, whatever it weighs", {"armor": 1, "weight": -0.001}),
        Goal("Patrol", "The most armour within 5 kg", {"armor": 1, "weight": -0.001}, ["weight <= 5"]),
        Goal("Light", "The most armour within 2.5 kg", {"armor": 1, "weight": -0.001}, ["weight <= 2.5"]),
    )

    def __init__(
        self, player: WeaponNetComponent, catalog: Catalog, slots: Iterable[str], stats: Mapping[str, float]
    ) -> None:
        super().__init__(player, catalog)
        self.slots, self._stats = tuple(slots), stats

    @property
    def rules(self) -> Catalog:
        return self.catalog.derived(self._outfit_rules)

    @property
    def build(self) -> WeaponBuild:
        outfit = self.player.character.outfit
        return WeaponBuild(OUTFIT, {slot: outfit[slot] for slot in self.slots if slot in outfit})

    def _request(self, build: WeaponBuild) -> None:
        worn = self.build
        for slot in self.slots:
            if build.part_at(slot) != worn.part_at(slot):
                self.player.wear(slot, build.part_at(slot))

    def _outfit_rules(self, catalog: Catalog) -> Catalog:
        """A catalog in which the character is a master and each garment is a part."""
        parts = [_as_part(garment) for slot in self.slots for garment in catalog.tagged(slot)]
        changed = dict.fromkeys((modifier.stat for part in parts for modifier in part.modifiers), 0.0)
        stats = {stat.lower(): base for stat, base in [*changed.items(), *self._stats.items()]}
        slots = tuple(Slot(name=tag, label=tag.rpartition(".")[2], accepts=(tag,)) for tag in self.slots)
        master = WeaponMaster(id=OUTFIT, stats=stats, slots=slots)
        return Catalog([master, *parts], {name: catalog.stats[name] for name in stats if name in catalog.stats})


def _as_part(garment: AttachmentDefinition) -> WeaponPart:
    fragments, modifiers = list(garment.fragments), []
    for fragment in fragments:
        fragments += fragment.children
        if isinstance(fragment, StatFragment):
            modifiers.append(Modifier(**{key: value for key, value in fragment if key in Modifier.model_fields}))
    return WeaponPart(
        id=garment.id, name=garment.name, description=garment.description, tags=garment.tags, modifiers=tuple(modifiers)
    )
