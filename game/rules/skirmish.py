"""Everyone against everyone. This runs on the authority alone: clients see it through shared values and messages."""

from math import dist, inf
from random import Random
from typing import Any

from attachment_runtime import Shot, WeaponActor, WeaponCharComponent, WeaponNetComponent, WeaponSubsystem
from attachment_runtime.weapons import Loot
from attachment_runtime.weapons.play import requests

from . import loadout
from .bots import Bot
from .field import ARENA, first_hit
from .shooter import EYE_HEIGHT, Pose, Shooter

HEALTH, KILLS_TO_WIN, SECONDS_DOWN = 100, 8, 3.0
PICK_UP_REACH = 2.0
LEEWAY = 2.5  # Metres by which a player may be ahead of the pose that the server has.
SPAWNS = [(x, y) for y in (4, 36, 13, 27) for x in (-6.5, 6.5)]
BOT_NAMES = ("Falcon", "Otter", "Badger", "Lynx", "Magpie", "Newt", "Stoat")


def is_fighting(character: WeaponCharComponent) -> bool:
    return "health" in character.shared


def is_down(character: WeaponCharComponent) -> bool:
    return character.shared.get("health") == 0


def on_the_ground(weapons: WeaponSubsystem) -> dict[WeaponActor | Loot, tuple[float, float, float]]:
    things: list[WeaponActor | Loot] = [*weapons.actors.values(), *weapons.loot.values()]
    return {thing: thing.place[0] for thing in things if thing.place}


class Skirmish:
    """A player joins with `send("skirmish", True)`. The bots come with the first player, and go with the last."""

    def __init__(self, weapons: WeaponSubsystem, bots: int, random: Random) -> None:
        self._weapons, self._bot_count, self._random = weapons, bots, random
        self.bots: list[Bot] = []
        self._kits: dict[WeaponNetComponent, dict[str, Any]] = {}
        """The loadout that each fighter joined with. They get it back when they respawn or leave."""
        self._rise_at: dict[WeaponNetComponent, float] = {}
        """When each fighter respawns. It lists everyone who has been in this skirmish, and is empty between two."""
        self._spawns = list(SPAWNS)
        weapons.server_keys = {"health", "kills"}
        weapons.veto = self._veto
        weapons.on_message.connect(self._hear)
        weapons.on_shot.connect(self._judge)
        weapons.on_attack.connect(self._judge)

    def update(self, dt: float) -> None:
        self._kits = {player: kit for player, kit in self._kits.items() if player.id in self._weapons.players}
        winner = next((each for each in self._kits if each.character.shared["kills"] >= KILLS_TO_WIN), None)
        if winner:
            for player in self._kits:
                player.tell("won", [winner.id, winner.name])
        if self._rise_at and (winner or len(self._kits) == len(self.bots)):
            self._end()
        for player in self._kits:
            if self._rise_at[player] <= self._weapons.time:
                self._rise(player)
        for bot in self.bots:
            if not is_down(me := bot.shooter.character):
                bot.fight(dt, self._enemies_of(me))

    def _hear(self, player: WeaponNetComponent, kind: str, joins: Any) -> None:
        if kind == "skirmish" and joins is True and player not in self._kits:
            self._join(player)
            for name in BOT_NAMES[len(self.bots) : self._bot_count]:
                bot = self._weapons.add_player(name)
                loadout.arm_at_random(bot, self._weapons.catalog, self._random)
                self.bots.append(Bot(Shooter(bot, self._weapons, self._random)))
                self._join(bot)
        elif kind == "skirmish" and joins is False and player in self._kits:
            self._leave(player)

    def _join(self, player: WeaponNetComponent) -> None:
        self._kits[player] = player.loadout()
        player.inventory.enforced = True  # from here on, only what is picked up
        player.share(kills=0)
        self._spawn(player)

    def _leave(self, player: WeaponNetComponent) -> None:
        player.restore_loadout(self._kits.pop(player))
        player.inventory.enforced = False
        player.share(health=None, kills=None)

    def _end(self) -> None:
        while self.bots:
            shooter = self.bots.pop().shooter
            shooter.stop()
            del self._kits[shooter.player]
            self._weapons.remove_player(shooter.player)
        for player in list(self._kits):
            self._leave(player)
        self._rise_at.clear()
        for thing in on_the_ground(self._weapons):
            self._weapons.despawn(thing)

    def _rise(self, player: WeaponNetComponent) -> None:
        player.restore_loadout(self._kits[player])
        self._spawn(player)

    def _spawn(self, player: WeaponNetComponent) -> None:
        """Put a player at a spawn point far from the others, and not where someone has just appeared."""
        others = [Pose.seen(enemy)[:2] for enemy in self._enemies_of(player.character)]
        spot = max(self._spawns[:4], key=lambda at: min((dist(at, other) for other in others), default=0))
        self._spawns.sort(key=spot.__eq__)
        self._rise_at[player] = inf
        player.share(health=HEALTH)
        player.tell("spawn", spot)

    def _enemies_of(self, character: WeaponCharComponent) -> list[WeaponCharComponent]:
        return [
            each.character for each in self._kits if each.character is not character and not is_down(each.character)
        ]

    def _judge(self, shot: Shot) -> None:
        """Judge a shot with lag compensation: the others are tested where the shooter saw them."""
        if not (shot.character and is_fighting(shot.character)):
            return
        figures = {enemy: (*Pose.seen(enemy, shot.seen_at)[:2], 1.0) for enemy in self._enemies_of(shot.character)}
        if hit := first_hit(shot, figures, ARENA):
            shooter, victim = (self._weapons.players[each.id] for each in (shot.character, hit.struck))
            damage = hit.damage * 100 / (100 + hit.struck.stats["armor"])
            victim.share(health=max(0, hit.struck.shared["health"] - max(1, round(damage))))
            victim.tell("hurt", Pose.seen(shot.character)[:2])
            shooter.tell("hit")
            if is_down(hit.struck):
                shooter.share(kills=shot.character.shared["kills"] + 1)
                self._weapons.tell_all("felled", [shooter.name, victim.name])
                self._fall(victim)

    def _fall(self, player: WeaponNetComponent) -> None:
        self._rise_at[player] = self._weapons.time + SECONDS_DOWN
        x, y, heading, _ = Pose.seen(player.character)
        if (weapon := player.character.active) and weapon.build:
            self._weapons.spawn(weapon.build, (x, y, 0.04), (heading, 0, 90))
            player.release(weapon)
        for slot, aside in (("Garment.Head", -0.6), ("Garment.Vest", 0.6)):
            if (name := player.character.outfit.get(slot)) and player.wear(slot, None).ok:
                self._weapons.spawn(player.inventory.find(name) or name, (x + aside, y, 0), (heading, 0, 0))

    def _veto(self, player: WeaponNetComponent, request: requests.Request) -> str | None:
        if not isinstance(request, requests.Fire | requests.Attack | requests.PickUp):
            return None
        if is_down(player.character):
            return "You are down."
        x, y, *_ = Pose.seen(player.character, self._weapons.time)
        if isinstance(request, requests.PickUp):
            places = (at for thing, at in on_the_ground(self._weapons).items() if thing.guid == request.weapon)
            near = is_fighting(player.character) and dist(next(places, (x, y))[:2], (x, y)) < PICK_UP_REACH + LEEWAY
            return None if near else "That is too far away."
        honest = (
            not (is_fighting(player.character) and request.origin) or dist(request.origin, (x, y, EYE_HEIGHT)) < LEEWAY
        )
        return None if honest else "You are not there."
