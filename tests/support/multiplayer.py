"""A small pack of weapons, and a server with clients that are joined by queues instead of sockets."""

import random
from collections import deque
from pathlib import Path

from attachment_runtime import WeaponSubsystem
from attachment_runtime.net import Authority, Replica
from attachment_runtime.weapons import Item, WeaponBuild
from attachment_runtime.weapons.play.registry import simulation_of
from attachment_runtime.weapons.play.values import same

TICK = 1 / 30

RULES = {
    "Rifle": """kind = "weapon"
tags = ["Weapon.Rifle"]
capabilities = ["FireMode.Semi", "FireMode.Burst", "FireMode.Auto"]
stats = { fire_rate = 700, capacity = 30, reserve = 60, reload_time = 1.0, draw_time = 0.2, weight = 3 }
slots = [
  { name = "optic", tag = "Slot.Optic", socket = "rail", accepts = ["Part.Optic"], rail = [-0.1, 0.1] },
  { name = "magazine", accepts = ["Part.Magazine"], required = true, default = "Box" },
  { name = "left", socket = "side", accepts = ["Part.Rail"] },
  { name = "right", socket = "side", pos = [0.4, 0, 0], accepts = ["Part.Rail"] },
  { name = "kit", accepts = ["Part.Kit"] },
]
""",
    "Pistol": """kind = "weapon"
tags = ["Weapon.Pistol"]
capabilities = ["OffHand", "Melee"]
stats = { capacity = 7, draw_time = 0.1, weight = 1 }
""",
    "Dot": 'kind = "part"\ntags = ["Part.Optic"]\nmodifiers = [{ stat = "weight", add = 0.25 }]\n',
    "Scope": """kind = "part"
tags = ["Part.Optic"]
capabilities = ["Zoom.Far", "Sight"]
modifiers = [{ stat = "weight", add = 0.5 }]
""",
    "Box": 'kind = "part"\ntags = ["Part.Magazine"]\n',
    "Stubby": 'kind = "part"\ntags = ["Part.Magazine"]\nmodifiers = [{ stat = "capacity", set = 10 }]\n',
    "Rail": """kind = "part"
tags = ["Part.Rail"]
slots = [{ name = "light", socket = "clamp", accepts = ["Part.Light"] }]
""",
    "Torch": 'kind = "part"\ntags = ["Part.Light"]\ncapabilities = ["Toggle.Light"]\n',
    "Kit": 'kind = "part"\ntags = ["Part.Kit"]\nreplaces_mesh = true\n',
    "Cap": 'tags = ["Garment.Head"]\n',
    "Helmet": 'tags = ["Garment.Head.Hard"]\nslots = [{ name = "pin", accepts = ["Part.Light"] }]\n',
    "Coat": 'tags = ["Garment.Body"]\n',
}

RIFLE = WeaponBuild("Rifle", {"magazine": "Box"})
PISTOL = WeaponBuild("Pistol")
LIT = RIFLE.with_part("left", "Rail").with_part("left/light", "Torch")


def write_weapon_pack(folder, meshes=False):
    """With `meshes`, the rifle is blue with white irons, the Dot red, and the Scope green; it hides the irons."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    looks = _write_models(folder) if meshes else {}
    for name, rules in RULES.items():
        (folder / f"{name}.toml").write_text(rules + (f"fragments = [{looks[name]}]\n" if name in looks else ""))
    return folder


def _write_models(folder):
    from tests.support import gear
    from tests.support.gltf_builder import BLUE, GREEN, RED, Gltf

    models = {
        "Rifle": gear.rifle().node("side", pos=(-0.2, 0, 0)),
        "Kit": Gltf().box("Shell", 0.2).node("rail", pos=(0, 0, -0.4)).node("side"),
        "Pistol": Gltf().box("Slide", 0.1),
        "Dot": Gltf().box("Dot", 0.15, RED),
        "Scope": Gltf().box("Tube", 0.15, GREEN),
        "Rail": Gltf().box("Rail", 0.02, BLUE).node("clamp", pos=(0, 0.1, 0)),
        "Cap": Gltf().box("Cap", 0.1),
        "Helmet": Gltf().box("Helmet", 0.1),
    }
    looks = {}
    for name, model in models.items():
        model.write(folder / f"{name}.glb")
        looks[name] = f'{{ type = "static_mesh", tag = "Mesh", model = "{name}.glb" }}'
    gear.body().write(folder / "body.glb")
    looks["Scope"] += ', { type = "hide", meshes = ["Irons"], optional = true }, { type = "zoom", levels = [4, 8] }'
    return looks | {"Torch": '{ type = "light", tag = "Light" }'}


def play(weapons, seconds, dt=TICK):
    for _ in range(round(seconds / dt)):
        weapons.update(dt)


def heard(signal):
    """A list that collects what a signal emits."""
    calls = []
    signal.connect(lambda *values: calls.append(values[0] if len(values) == 1 else values))
    return calls


class Remote:
    """One client, and the two queues between it and the server."""

    def __init__(self, lobby, catalog, address=None, **options):
        self.lobby, self.weapons = lobby, WeaponSubsystem(catalog)
        self.up, self.down = deque(), deque()
        self.received = []
        self.peer = lobby.authority.connect(lambda data: self._post(self.down, data), address=address)
        self.replica = Replica(self.weapons, lambda data: self._post(self.up, data), **options)
        self.replica.on_closed.connect(lambda reason: None)

    @property
    def me(self):
        return self.replica.player

    def deliver(self):
        while self.up and self.up[0][0] <= self.lobby.ticks:
            self.peer.receive(self.up.popleft()[1])
        while self.down and self.down[0][0] <= self.lobby.ticks:
            self.received.append(self.down.popleft()[1])
            self.replica.receive(self.received[-1])

    def _post(self, queue, data):
        queue.append((self.lobby.ticks + self.lobby.random.randint(*self.lobby.delay), data))


class Lobby:
    """`delay` is the least and the most ticks that a packet takes. Clients help themselves if `free`."""

    def __init__(self, catalog, delay=(2, 2), seed=0, free=True, **options):
        self.catalog, self.delay, self.random = catalog, delay, random.Random(seed)
        self.weapons = WeaponSubsystem(catalog)
        self.weapons.may_use = (lambda player, definition: True) if free else None
        self.authority = Authority(self.weapons, **options)
        self.remotes, self.ticks = [], 0

    def dial(self, catalog=None, **options):
        self.remotes.append(Remote(self, catalog or self.catalog, **options))
        return self.remotes[-1]

    def join(self, *builds, **options):
        """A client that has joined, with these weapons drawn."""
        remote = self.dial(**options)
        self.settle()
        for build in builds:
            remote.me.give(build)
            self.settle()
        return remote

    def tick(self, count=1, dt=TICK):
        for _ in range(count):
            self.ticks += 1
            self.weapons.update(dt)
            for remote in self.remotes:
                remote.weapons.update(dt)
                remote.deliver()

    def settle(self):
        self.tick(2 * self.delay[1] + 10)

    def assert_in_step(self):
        """Each client has exactly the server's records that it is meant to know."""
        sees, players = self.authority.sees or (lambda viewer, subject: True), self.weapons.players
        for remote in self.remotes:
            if remote.replica.closed is None:
                viewer = players[remote.me.id]
                expected = {
                    address: record
                    for address, record in simulation_of(self.weapons).state.records.items()
                    if record.owner == viewer.id
                    or getattr(record, "place", None)
                    or (not record.private and sees(viewer, players[record.owner]))
                }
                assert simulation_of(remote.weapons).state.records == expected
                for address, record in simulation_of(remote.weapons).state.records.items():
                    for name in ("build", "working", "outfit", "item"):
                        assert same(getattr(record, name, None), getattr(expected[address], name, None))
                for guid, actor in remote.weapons.actors.items():
                    assert actor.stats == self.weapons.actors[guid].stats
                assert {*remote.weapons.actors, *remote.weapons.characters} == {
                    key for kind, key in expected if kind.__name__ in ("WeaponState", "CharacterState")
                }


def act_at_random(weapons, player, chance):
    """One request of any kind: mostly sensible, but also on other players' weapons and with parts that do not fit."""
    actors = [*weapons.actors.values()]
    own = [actor for actor in actors if actor._record.owner == player.id]
    if not own:
        return player.give(chance.choice([RIFLE, LIT, PISTOL]))
    actor, pick = chance.choice(own if chance.random() < 0.85 else actors), chance.choice
    build, build_id = pick([RIFLE, LIT, PISTOL, WeaponBuild("Rifle")]), pick([*player.builds, RIFLE.guid])
    path, part = pick([("optic", "Dot"), ("optic", "Scope"), ("magazine", "Stubby"), ("left", "Rail"), ("left", None),
                       ("left/light", "Torch"), ("magazine", None), ("magazine", "Box"), ("optic", "Box")])  # fmt: skip
    item = pick([*player.inventory.stacks, Item("Dot")])
    actions = [
        lambda: player.create_build(pick(["Rifle", "Pistol", "Dot"])),
        lambda: player.import_build(build),
        lambda: player.fetch_build(build_id),
        lambda: player.forget_build(build_id),
        lambda: player.set_part(path, part),
        lambda: player.set_part(path, part, weapon=actor),
        lambda: player.set_part(path, part, weapon=actor),
        lambda: player.set_position("optic", pick([0.05, -0.02, 3, None]), weapon=actor),
        lambda: player.rebuild(actor, build),
        lambda: player.acquire(pooled=chance.random() < 0.5),
        lambda: player.equip(actor, pick([None, build_id])),
        lambda: player.give(build),
        lambda: player.unequip(actor),
        lambda: player.release(actor),
        lambda: player.switch(pick([actor, actor, None])),
        lambda: player.drop(actor, (chance.random(), 0, 0)),
        lambda: player.pick_up(pick([other for other in actors if other.place] or actors)),
        lambda: player.fire(pick([None, actor]), (0, 0, 0), (0, 1, 0)),
        lambda: player.aim(chance.random() < 0.5),
        lambda: player.toggle("Light"),
        lambda: player.wear(pick(["Garment.Head", "Garment.Body"]), pick(["Cap", "Helmet", "Coat", None])),
        lambda: player.share(pose=(chance.random(), 0), team=pick(["red", 1, True, None])),
        lambda: player.switch(pick([actor, None]), off_hand=True),
        lambda: player.send("wave", [1, 2]),
        lambda: player.set_color(pick(["", "Garment.Head"]), "Cloth", pick([(chance.random(), 0, 1), None])),
        lambda: player.set_morph(pick(["", "optic"]), "Worn", pick([0.5, None]), weapon=actor),
        lambda: player.set_data(pick(["", "optic"]), pick([{"wear": chance.randrange(3)}, None]), weapon=actor),
        lambda: player.set_outfit(player.character.outfit_build.without_part("Garment.Body")),
        lambda: player.drop(item, (0, 1, 0), count=pick([1, 1, 2])),
        lambda: player.pick_up(pick([*weapons.loot.values(), actor])),
        lambda: player.set_part(path, item, weapon=actor),
        lambda: player.wear(pick(["Garment", "Garment.Head", "Garment.Head/pin"]), item),
        lambda: player.give(item),
        player.attack,
        player.cancel_reload,
        player.set_sight,
        player.validate_build,
        player.pull_trigger,
        player.release_trigger,
        player.reload,
        player.set_fire_mode,
        player.set_zoom_level,
    ]
    return pick(actions)()
