"""The town: a `Crowd` of people in random outfits with random weapons, who have no player, state or Actor."""

from random import Random

from attachment_runtime import AttachmentSubsystem, Crowd, Person

from ..rules import loadout
from .look import Look
from .shapes import Node, disc

NEAR_END, FAR_END, HALF_WIDTH = 7.0, 38.0, 7.0
PACE = 1.3 * 30 / 25  # The walk's metres, over its 25 frames.
SWAP_SECONDS = 1.0
WARDROBE = 48  # People who are dressed alike share their frames.
ARRIVALS = 20  # In a frame.


class Townsfolk:
    """Keeps the wanted number of people walking up and down the field, and swaps their gear now and then."""

    def __init__(self, attachments: AttachmentSubsystem, look: Look) -> None:
        self._catalog, self._look, self._random = attachments.catalog, look, Random(1)
        self.crowd = Crowd(attachments, detail=1 if look.name == "full" else 3)
        self.people: list[Person] = []
        self._shadows: list[Node] = []
        self._until_swap = SWAP_SECONDS

    def update(self, dt: float, wanted: int, at_once: bool = False) -> None:
        """People come a few in a frame, so that no frame is long."""
        far_end = min(FAR_END, NEAR_END + 0.7 * wanted + 3)  # a short street for a few
        for _ in range(min(wanted - len(self.people), wanted if at_once else ARRIVALS)):
            self._add_person(far_end)
        while len(self.people) > wanted:
            self.people.pop().remove_node()
            self._shadows.pop().remove_node()
        if at_once:
            self.crowd.wait_until_loaded()
        for person, shadow in zip(self.people, self._shadows, strict=True):
            person.set_y(person, PACE * dt)
            if not NEAR_END < person.get_y() < far_end:
                person.set_h(0 if person.get_y() <= NEAR_END else 180)
            shadow.set_pos(person.get_pos())
        self._until_swap -= dt
        if self.people and self._until_swap < 0:
            self._until_swap, person = SWAP_SECONDS, self._random.choice(self.people)
            hat = loadout.next_part(person.outfit, self._catalog, "Garment.Head")
            person.outfit = person.outfit.with_part("Garment.Head", hat, self._catalog)

    def _add_person(self, far_end: float) -> None:
        random = self._random
        outfit, gun = loadout.random_gear(self._catalog, Random(len(self.people) % WARDROBE))
        person = self.crowd.add(outfit, held=[gun])
        person.set_pos(random.uniform(-HALF_WIDTH, HALF_WIDTH), random.uniform(NEAR_END, far_end), 0)
        person.set_h(random.choice([0, 180]))
        person.pose("walk", random.randrange(person.get_num_frames("walk")))
        person.loop("walk", restart=False)
        shadow = disc(0.36, 8)
        shadow.set_p(-90)
        self._look.paint_shadow(shadow)
        self.people.append(person)
        self._shadows.append(shadow)
