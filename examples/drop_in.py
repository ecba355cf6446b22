"""Gear on a character of an existing game. Space swaps the hat."""

from itertools import cycle
from pathlib import Path

from direct.actor.Actor import Actor
from direct.showbase.ShowBase import ShowBase

from attachment_runtime import AttachmentSubsystem, Catalog

PACK = Path(__file__).parents[1] / "models"

base = ShowBase()
attachments = AttachmentSubsystem(base, Catalog.load(PACK))

actor = Actor(attachments.load_model(PACK / "character/character.glb"))
actor.reparent_to(base.render)
actor.set_pos_hpr((0, 4.5, -1), (150, 0, 0))
actor.loop("walk")

attachments.add_component(actor, tag="Slot.Torso", definition="FieldJacket")
attachments.add_component(actor, tag="Slot.Hand", socket="grip", definition="Pistol")
head = attachments.add_component(actor, tag="Slot.Head", definition="Helmet")

hats = cycle(["Cap", "BushHat", "Helmet"])
base.accept("space", lambda: head.swap(next(hats)))
base.run()
