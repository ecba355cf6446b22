"""The town: people in random outfits with random weapons. Each is two `BuildView`s, with no player and no state."""

from dataclasses import dataclass
from random import Random
from typing import Any

from direct.actor.Actor import Actor

from attachment_runtime import AttachmentSubsystem, BuildView

from ..rules import loadout
from .body import Bodies, Layer, grip_style
from .look import Look
from .shapes import Node, disc

NEAR_END, FAR_END, HALF_WIDTH = 5.0, 38.0, 7.0
PACE = 1.3 * 30 / 25  # The walk's metres, over its 25 frames.
SWAPPING_SHARE = 0.1  # Of the crowd, each second.


@dataclass
class Person:
    """One passer-by: an Actor, its clip layers, its gear and its shadow."""

    actor: Actor
    layers: list[Layer]
    outfit: BuildView[Any]
    weapon: BuildView[Any]
    shadow: Node


class Crowd:
    """Keeps the wanted number of people walking up and down the field, and swaps their gear now and then."""

    def __init__(self, attachments: AttachmentSubsystem, bodies: Bodies, look: Look) -> None:
        self._attachments, self._bodies, self._look = attachments, bodies, look
        self._random = Random(1)
        self._swaps_due = 0.0
        self.people: list[Person] = []

    def update(self, dt: float, wanted: int, at_once: bool = False) -> None:
        """People come one a frame, so that no frame is long."""
        far_end = min(FAR_END, NEAR_END + 0.7 * wanted + 3)  # a short street for a few
        while len(self.people) < wanted:
            self.people.append(self._make_person(far_end))
            if not at_once:
                break
        while len(self.people) > wanted:
            (person := self.people.pop()).shadow.remove_node()
            person.actor.delete()  # Its gear goes with it.
        for person in self.people:
            actor = person.actor
            actor.set_y(actor, PACE * dt)
            if not NEAR_END < actor.get_y() < far_end:
                actor.set_h(0 if actor.get_y() <= NEAR_END else 180)
            person.shadow.set_pos(actor.get_pos())
        self._swaps_due += dt * SWAPPING_SHARE * len(self.people)
        while self._swaps_due >= 1:
            self._swaps_due -= 1
            person = self._random.choice(self.people)
            view, path = self._random.choice([(person.outfit, "Garment.Head"), (person.weapon, "optic")])
            part = loadout.next_part(view.build, catalog := self._attachments.catalog, path)
            view.show(view.build.with_part(path, part, catalog) if part else view.build.without_part(path))

    def _make_person(self, far_end: float) -> Person:
        attachments, random, actor = self._attachments, self._random, self._bodies.make()
        actor.set_pos_hpr(
            random.uniform(-HALF_WIDTH, HALF_WIDTH), random.uniform(NEAR_END, far_end), 0, random.choice([0, 180]), 0, 0
        )
        outfit, gun = loadout.random_gear(attachments.catalog, random)
        legs, torso = layers = [Layer(actor, self._bodies.clips, upper) for upper in (False, True)]
        legs.loop("walk", random.random())
        torso.loop(f"ready_{grip_style(attachments.catalog[gun.weapon].tags)}", random.random())
        shadow = disc(0.36, 10)
        shadow.set_p(-90)
        self._look.paint_shadow(shadow)
        views = BuildView(attachments, actor, outfit), BuildView(attachments, actor, gun, self._bodies.definition.hand)
        return Person(actor, layers, *views, shadow)
