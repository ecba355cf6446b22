"""A character's node: what it wears, and where each of its weapons sits."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import Any

from ..builds.build import Outfit
from ..content import AttachmentError
from ..rig.nodes import Node
from ..scene.component import AttachmentComponent
from ..scene.stats import Dressed
from ..scene.subsystem import AttachmentSubsystem
from ..weapons.play import WeaponActor, WeaponCharComponent
from ..weapons.play.handling import handling_of
from ..weapons.play.wearing import rules_for
from .build_view import BuildView
from .clips import ActionClips, has_tag
from .grips import Grips
from .own_parts import as_worn_by
from .socket import Socket


class _OutfitView(BuildView[Outfit]):
    """The game's node stands for the body, whatever it is."""

    @property
    def _on_owner(self) -> bool:
        return True


class Body:
    """It holds its node only through `owner`, so that a level which the game has removed can be freed."""

    def __init__(
        self,
        attachments: AttachmentSubsystem,
        character: WeaponCharComponent,
        node: Node,
        hands: tuple[Socket, Socket | None],
        holsters: Mapping[str, Sequence[Socket]],
        clips: ActionClips,
        grab: float,
        camera: bool,
        on_garment_lost: Callable[[], object],
        view_of: Callable[[WeaponActor], BuildView[Any] | None],
    ) -> None:
        self._attachments, self._holsters, self._clips = attachments, holsters, clips
        self.character, self.camera, self.supporting = character, camera, True
        self.outfit: BuildView[Outfit] | None = None
        self.in_hands: list[WeaponActor | None] = []
        """As last shown."""
        self._on_garment_lost, self._view_of = on_garment_lost, view_of
        self._watched: set[AttachmentComponent] = set()
        self._holster_of: dict[WeaponActor, Socket] = {}
        self.owner = attachments.track(node)
        try:  # a misspelt socket raises here, not in the middle of a game
            self.grips = Grips(attachments, self.owner, hands, grab)
            for socket in filter(None, chain(self.grips.hands, *holsters.values())):
                self.grips.measure(socket)
        except AttachmentError:
            self.owner.release()
            raise
        self.owner.on_released.connect(attachments.owner_stats.add(node, self._dressed))

    def dress(self) -> None:
        """Show the character's outfit, and put back whatever of it was destroyed from outside."""
        outfit, view = as_worn_by(self.owner.node, self.character.outfit_build, self._attachments), self.outfit
        known = rules_for(outfit, self._attachments.catalog).get(outfit.root)
        own = known and any(
            each.provides not in ("model", "skeleton") or getattr(each, "meshes", ()) for each in known.fragments
        )
        bare = not (known and known.kind == "body" and (outfit.parts or outfit.looks or own))
        if view and (bare or view.root.destroyed):
            self.undress()
        if bare:
            return
        if self.outfit is None:
            self.outfit = _OutfitView(self._attachments, self.owner.node, outfit)
        elif self.outfit.build != outfit or any(each.destroyed for each in self._watched):
            self.outfit.show(outfit)
        components = set(self.outfit.components.values())
        for component in components - self._watched:
            component.on_destroyed.connect(lambda component: self._on_garment_lost())
        self._watched = components

    def undress(self) -> None:
        if view := self.outfit:
            self.outfit, self._watched = None, set()
            view.destroy()

    def _dressed(self) -> Dressed:
        character, outfit = self.character, self.character.outfit_build
        held = [actor.build for actor in (character.active, character.off_hand) if actor and actor.build]
        views = filter(None, (self.outfit, *map(self._view_of, character.weapons)))
        shown = [component for view in views for component in view.components.values()]
        return Dressed(outfit, rules_for(outfit, self._attachments.catalog), held, shown)

    def share_out_holsters(self) -> list[WeaponActor]:
        """In the order in which the weapons were assigned, as on every machine. Returns those whose holster changed."""
        before, weapons = self._holster_of, self.character.weapons
        taken = self._holster_of = {}
        for weapon in weapons if self._holsters else ():
            tags = handling_of(weapon.build, self._attachments.catalog).tags
            fitting = (
                socket for query, sockets in self._holsters.items() if has_tag(tags, query) for socket in sockets
            )
            if free := next((socket for socket in fitting if socket not in taken.values()), None):
                taken[weapon] = free
        return [weapon for weapon in weapons if before.get(weapon) != taken.get(weapon)]

    def socket_of(self, weapon: WeaponActor) -> tuple[Socket, bool]:
        """Where a weapon is now, and whether it can be seen: with no holster, it is only seen in the hand."""
        holster = self._holster_of.get(weapon)
        grab = self.grips.grab if holster or self._clips.draws else 0.0
        for socket, (held, raised, _) in zip(self.grips.hands, self.character.hands, strict=True):
            if socket and held is weapon and (raised > grab or raised == 1):
                return socket, True
        return holster or self.grips.hands[0], holster is not None

    def follow_hands(self) -> None:
        self.follow_action()
        for index, (weapon, raised, _) in enumerate(self.character.hands):
            self.grips.fetch(index, self._holster_of.get(weapon) if weapon else None, raised)

    def follow_action(self, dt: float = 0.0) -> bool:
        """Returns whether a reload or an attack is being animated."""
        return bool(self.owner.node) and self._clips.follow(self.owner.node, self.character)

    def support(self, view: BuildView[Any] | None) -> None:
        """Put the free hand on the weapon in the other, or let go of it."""
        main, off = self.character.hands
        free = self.supporting and main.phase == "ready" and off.weapon is None
        self.grips.support(view if free else None, self.character.reloading)
