"""Who is playing and where the authority is: here, here with others joining, or on another machine."""

from collections.abc import Callable
from random import Random

from attachment_runtime import Catalog, WeaponNetComponent, WeaponSubsystem
from attachment_runtime.net import Client, Server, connect, host

from . import loadout
from .bots import Bot

SPARE_MAGAZINES = 4


class Session:
    me: WeaponNetComponent
    """The person at this keyboard, once they have entered."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self.catalog = Catalog.load(loadout.PACK)
        self.weapons = WeaponSubsystem(self.catalog)
        self.bots: list[Bot] = []
        self.server: Server | None = None
        self._say = say
        self._remote: tuple[str, str | None] | None = None
        self._clients: dict[WeaponSubsystem, Client] = {}

    @property
    def ended(self) -> str | None:
        """Why the connection to the server is over, if it is."""
        client = self._clients.get(self.weapons)
        return client.closed if client else None

    def listen(self, address: str, port: int, password: str | None) -> None:
        self.weapons.may_use = lambda player, definition: True  # on a range, everything is free to try
        self.server = host(self.weapons, port=port, address=address, password=password)
        self.server.on_joined.connect(lambda player: self._say(f"{player.name!r} joined."))
        self.server.on_left.connect(lambda player, reason: self._say(f"{player.name!r} left: {reason!r}"))
        self._say(f"Listening on {address}:{self.server.port}")

    def dial(self, address: str, password: str | None) -> None:
        """Makes the players who enter from now on join this server."""
        self._remote = address, password

    def enter(self, name: str) -> None:
        self.me = self._add_player(name, self.weapons)
        loadout.arm(self.me, self.catalog)
        usual = {loadout.GARMENT_SLOTS[slot]: garment for slot, garment in loadout.FIRST_OUTFIT.items()}
        for tag, garment in (loadout.random_outfit(self.catalog, Random()) if self._remote else usual).items():
            self.me.wear(tag, garment)

    def add_bots(self, count: int) -> None:
        for number in range(1, count + 1):
            # A client has one player, so on someone else's server each bot is a client of its own.
            player = self._add_player(f"Bot {number}", WeaponSubsystem(self.catalog) if self._remote else self.weapons)
            self.bots.append(Bot(player, self.catalog, seed=number))

    def update(self, dt: float) -> None:
        self._referee(dt)
        for weapons in self._clients or [self.weapons]:
            weapons.update(dt)

    def serve(self) -> None:
        """Runs with no window, until interrupted."""
        assert self.server is not None
        self.server.run(on_tick=self._referee)

    def close(self) -> None:
        for client in self._clients.values():
            client.close()
        if self.server:
            self.server.close()

    def _add_player(self, name: str, weapons: WeaponSubsystem) -> WeaponNetComponent:
        if self._remote is None:
            return weapons.add_player(name)
        address, password = self._remote
        self._clients[weapons] = connect(weapons, address, name=name, password=password)
        return self._clients[weapons].wait()

    def _referee(self, dt: float) -> None:
        for bot in self.bots:
            bot.update(dt)
        if self.weapons.is_authority:
            self._resupply()

    def _resupply(self) -> None:
        """A range never runs out: whoever is down to their last magazine gets more."""
        for weapon in self.weapons.actors.values():
            gameplay = weapon.gameplay
            if weapon.build and (gameplay.reserve or 0) < gameplay.capacity:
                gameplay.set_ammo(reserve=SPARE_MAGAZINES * gameplay.capacity)
