"""Who is playing and where the authority is: here, here with others joining, or on another machine."""

from collections.abc import Callable
from random import Random

from attachment_runtime import Catalog, WeaponNetComponent, WeaponSubsystem
from attachment_runtime.net import Client, Server, connect, host

from .loadout import PACK
from .shooter import Shooter
from .skirmish import Skirmish, is_fighting

SPARE_MAGAZINES = 4


class Session:
    """The players and the referee of one game, with its server or its connection to one. It needs no Panda3D."""

    def __init__(self, bots: int = 3, seed: int | None = None) -> None:
        self.catalog = Catalog.load(PACK)
        self.weapons = WeaponSubsystem(self.catalog, max_loot=9)
        self.server: Server | None = None
        self.skirmish: Skirmish | None = None
        """The referee, where this is the authority."""
        self._client: Client | None = None
        self._bots, self._random = bots, Random(seed)

    @property
    def ended(self) -> str | None:
        """Why the connection to the server is over, if it is."""
        return self._client.closed if self._client else None

    def listen(self, address: str, port: int, password: str | None, say: Callable[[str], None]) -> None:
        self._become_authority()
        self.server = host(self.weapons, port=port, address=address, password=password)
        self.server.on_joined.connect(lambda player: say(f"{player.name!r} joined."))
        self.server.on_left.connect(lambda player, reason: say(f"{player.name!r} left: {reason!r}"))
        say(f"Listening on {address}:{self.server.port}")

    def enter(self, name: str, address: str | None = None, password: str | None = None) -> Shooter:
        """Adds the person at this keyboard: here, or to the server at an address."""
        if address is None:
            self._become_authority()
            return Shooter(self.weapons.add_player(name), self.weapons, self._random)
        self._client = connect(self.weapons, address, name=name, password=password)
        return Shooter(self._client.wait(), self.weapons, self._random)

    def update(self, dt: float) -> None:
        self._referee(dt)
        self.weapons.update(dt)

    def serve(self) -> None:
        """Runs with no window, until interrupted."""
        assert self.server is not None
        self.server.run(on_tick=self._referee)

    def close(self) -> None:
        self.weapons.destroy()

    def _become_authority(self) -> None:
        if self.skirmish is None:
            self.weapons.may_use = lambda player, definition: True  # on a range, everything is free to try
            self.weapons.on_message.connect(self._hear)
            self.skirmish = Skirmish(self.weapons, self._bots, self._random)

    def _hear(self, player: WeaponNetComponent, kind: str, _: object) -> None:
        if kind == "resupply" and not is_fighting(player.character):  # every try at a drill starts alike
            for weapon in player.character.weapons:
                if weapon.gameplay.capacity:
                    weapon.gameplay.set_ammo(magazine=weapon.gameplay.capacity)

    def _referee(self, dt: float) -> None:
        if self.skirmish is None:
            return
        self.skirmish.update(min(dt, 0.1))
        for weapon in self.weapons.actors.values():  # A range never runs out: the last magazine brings more.
            gameplay = weapon.gameplay
            if weapon.character and (gameplay.reserve or 0) < gameplay.capacity:
                gameplay.set_ammo(reserve=SPARE_MAGAZINES * gameplay.capacity)
