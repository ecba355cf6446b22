"""A crowd in random outfits with random weapons, dressed through components alone: no players, no weapon state."""

from dataclasses import dataclass
from math import ceil, sqrt
from random import Random

from direct.actor.Actor import Actor

from attachment_runtime import AttachmentComponent, AttachmentSubsystem, BuildView
from attachment_runtime.weapons import random_build

from ..rules import loadout
from .avatar import hold_of
from .body import HAND, Bodies, Layer
from .look import Look
from .shapes import disc

FIELD_WIDTH, FIELD_DEPTH, FIELD_START = 19.0, 34.0, 3.0
SWAPPING_SHARE = 0.1  # Of the crowd, each second.


@dataclass
class Extra:
    actor: Actor
    layers: list[Layer]
    garments: dict[str, AttachmentComponent]
    weapon: BuildView


class Crowd:
    def __init__(self, attachments: AttachmentSubsystem, bodies: Bodies, look: Look, count: int) -> None:
        self._attachments, self._bodies = attachments, bodies
        self._random = Random(count)
        self._swaps_due = 0.0
        self.extras = [self._dress() for _ in range(count)]
        spacing = min(1.5, sqrt(FIELD_WIDTH * FIELD_DEPTH / max(count, 1)))
        columns = min(ceil(sqrt(count * 2)), int(FIELD_WIDTH / spacing))
        blots = attachments.base.render.attach_new_node("blots")
        for number, extra in enumerate(self.extras):
            row, column = divmod(number, columns)
            x, y = (column - columns / 2 + 0.25 + row % 2 / 2) * spacing, FIELD_START + row * spacing
            extra.actor.set_pos_hpr(x, y, 0, 180 + self._random.uniform(-25, 25), 0, 0)
            blot = disc(0.36, 10)
            blot.reparent_to(blots)
            blot.set_pos_hpr(x, y, 0, 0, -90, 0)
        blots.flatten_strong()
        look.paint_shadow(blots)

    def update(self, dt: float) -> None:
        self._swaps_due += dt * SWAPPING_SHARE * len(self.extras)
        catalog, random = self._attachments.catalog, self._random
        while self._swaps_due >= 1:
            self._swaps_due -= 1
            extra = random.choice(self.extras)
            if random.random() < 0.5:
                tag = random.choice(list(extra.garments))
                extra.garments[tag].swap(random.choice(loadout.garments(catalog, tag)))
            else:
                build = extra.weapon.build
                optic = loadout.next_part(build, catalog, "optic")
                extra.weapon.show(build.with_part("optic", optic, catalog) if optic else build.without_part("optic"))

    def _dress(self) -> Extra:
        attachments, random = self._attachments, self._random
        actor = self._bodies.make()
        actor.reparent_to(attachments.base.render)
        outfit = loadout.random_outfit(attachments.catalog, random)
        garments = {tag: attachments.add_component(actor, tag, definition=garment) for tag, garment in outfit.items()}
        build = random_build(None, attachments.catalog, seed=random.randrange(2**32))
        legs, torso = layers = [Layer(actor, self._bodies.clips, upper) for upper in (False, True)]
        legs.loop(random.choice(["idle", "walk"]), random.random())
        torso.loop(f"ready_{hold_of(attachments.catalog[build.weapon].tags)}", random.random())
        return Extra(actor, layers, garments, BuildView(attachments, actor, build, socket=HAND.name))
