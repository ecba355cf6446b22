"""A character walks, changes clothes and fires. Space fires, and H changes the hat."""

from pathlib import Path

from direct.showbase.ShowBase import ShowBase

from attachment_runtime import Gear

base = ShowBase()
gear = Gear(base, Path(__file__).parents[1] / "models")
me = gear.weapons.add_player("Ann", body="Soldier")
actor = gear.scene.embody(me.character)
actor.set_pos_hpr((0, 4.5, -1), (130, 0, 0))
actor.loop("walk")

me.wear("Garment.Top", "FieldJacket")
me.wear("Garment.Legs", "Jeans")
me.give("Carbine")
base.accept("space", me.fire)
base.accept("h", me.wear, ["Garment.Head", "Helmet"])
base.run()
