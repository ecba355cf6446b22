"""A character's node: what it wears, and where each of its weapons sits."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from itertools import chain
from typing import Any, NamedTuple

from direct.actor.Actor import Actor

from ..builds.build import Outfit
from ..content import AttachmentError, BodyDefinition
from ..rig.nodes import Node
from ..scene.component import AttachmentComponent
from ..scene.stats import Dressed, count_outfit
from ..scene.subsystem import AttachmentSubsystem
from ..weapons.play import WeaponActor, WeaponCharComponent
from ..weapons.play.handling import handling_of
from .body_model import as_worn_by, bodies_modelled_by, body_definition
from .build_view import BuildView
from .clips import ActionClips, Clip, has_tag
from .grips import Grips
from .socket import Socket, on_character
from .standalone import MODELS

_HUMANOID_HANDS = ("role:right_hand", "role:left_hand")


class _OutfitView(BuildView[Outfit]):
    """Puts the garments straight on the character's node, even a plain one, and never loads the body's model."""

    @property
    def _on_owner(self) -> bool:
        return True


class EmbodyOptions(NamedTuple):
    """The arguments of `WeaponScene.embody`. `clips` is by action, or None if the game animates those itself."""

    hand: Socket | str | None
    off_hand: Socket | str | None
    holsters: Mapping[str, Socket | str | Sequence[Socket | str]] | None
    clips: Mapping[str, Clip] | None
    grab: float
    part: str | None
    camera: bool


class CharacterView:
    """Shows one character on its node: what it wears, where each weapon sits, and its arms and action clips.

    It refers to the node only through `owner`, so that a level which the game has removed can be freed. `files` is
    given if the scene made the node from the body's model, and keeps that model loaded.
    """

    def __init__(
        self,
        attachments: AttachmentSubsystem,
        character: WeaponCharComponent,
        node: Node,
        options: EmbodyOptions,
        files: ExitStack | None,
        on_garment_lost: Callable[[], object],
        view_of: Callable[[WeaponActor], BuildView[Any] | None],
    ) -> None:
        self.attachments, self.options, self.files = attachments, options, files
        self.character, self.camera, self.supporting = character, options.camera, True
        self.name = character.outfit_build.root
        """The body whose model the node has, if the scene loaded that."""
        self.outfit: BuildView[Outfit] | None = None
        self.in_hands: list[WeaponActor | None] = []
        """The weapon that was last shown in each hand."""
        self._on_garment_lost, self._view_of = on_garment_lost, view_of
        self._watched: set[AttachmentComponent] = set()
        self._holster_of: dict[WeaponActor, Socket] = {}
        self.owner = attachments.track(node)
        body = self._describing_body()
        try:  # a misspelt socket or animation raises here, not in the middle of a game
            self._clips, self.grips, self._holsters = self._set_up(body)
        except AttachmentError as error:
            self.owner.release()
            if body.hand or body.off_hand or body.holsters or body.actions:
                raise AttachmentError(body.problem(str(error))) from None
            raise
        self.owner.on_released.connect(count_outfit(attachments, node, self._dressed))

    def _describing_body(self) -> BodyDefinition:
        """The definition whose hands, holsters and clips apply to this node. It is an empty one if none do."""
        body = body_definition(self._shown_outfit(), self.attachments.catalog)
        if self.files:
            return body
        has_model = any(fragment.provides == "skeleton" for fragment in body.fragments)
        fits = bodies_modelled_by(self.owner.node, [body], self.attachments) if has_model else self.owner.rig
        return body if fits and self.options.hand is None else BodyDefinition()

    def _set_up(self, body: BodyDefinition) -> tuple[ActionClips, Grips, dict[str, list[Socket]]]:
        """Take each setting from the options, or else from the body's definition, and check it against the node."""
        options, node = self.options, self.owner.node
        given = {action: clip for action, clip in (options.clips or {}).items() if clip is not None}
        actions = {} if options.clips is None else dict(chain(body.actions.items(), given.items()))
        clips = ActionClips(node, self.attachments.catalog, options.part, actions)
        hand, off_hand = options.hand or body.hand, options.off_hand or body.off_hand
        if hand is None and (rig := self.owner.rig) and all(map(rig.role_socket, _HUMANOID_HANDS)):
            hand, off_hand = _HUMANOID_HANDS[0], off_hand or _HUMANOID_HANDS[1]
        hands = _socket(hand, body), _socket(off_hand, body) if off_hand else None
        grips = Grips(self.attachments, self.owner, hands, options.grab)
        holsters = {
            tag: [_socket(each, body) for each in ([sockets] if isinstance(sockets, Socket | str) else sockets)]
            for tag, sockets in (body.holsters if options.holsters is None else options.holsters).items()
        }
        for socket in filter(None, chain(hands, *holsters.values())):
            grips.measure(socket)
        return clips, grips, holsters

    def release(self, successor: CharacterView | None) -> None:
        """Let go of the node. An Actor that the scene made is cleaned up, unless `successor` goes on using it."""
        node = self.owner.node
        self.owner.release()
        if self.files and not (successor and successor.files is self.files):
            self.files.close()
            if isinstance(node, Actor) and not (successor and successor.owner.node is node):
                node.cleanup()

    def _shown_outfit(self) -> Outfit:
        outfit = self.character.outfit_build
        return outfit if self.files else as_worn_by(self.owner.node, outfit, self.attachments)

    def dress(self) -> None:
        """Show the character's outfit, and mount again any garment whose component the game destroyed."""
        outfit, view = self._shown_outfit(), self.outfit
        known = self.attachments.catalog.get(outfit.root)
        effects = known and any(each.provides not in MODELS or getattr(each, "meshes", ()) for each in known.fragments)
        bare = not (known and known.kind == "body" and (outfit.parts or outfit.looks or effects))
        if view and (bare or view.root.destroyed):
            self.undress()
        if bare:
            return
        if self.outfit is None:
            self.outfit = _OutfitView(self.attachments, self.owner.node, outfit)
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
        """What `attachments.stats` needs to know: the outfit, the held weapons, and the components that show them."""
        character, outfit = self.character, self.character.outfit_build
        held = [actor.build for actor in (character.active, character.off_hand) if actor and actor.build]
        views = filter(None, (self.outfit, *map(self._view_of, character.weapons)))
        shown = [component for view in views for component in view.components.values()]
        return Dressed(outfit, self.attachments.catalog, held, shown)

    def assign_holsters(self) -> list[WeaponActor]:
        """Give each weapon the first free holster that takes it, and return the weapons whose holster changed.

        Weapons choose in the order in which the character got them, so that every machine agrees.
        """
        before, weapons = self._holster_of, self.character.weapons
        taken = self._holster_of = {}
        for weapon in weapons if self._holsters else ():
            tags = handling_of(weapon.build, self.attachments.catalog).tags
            fitting = chain(*(sockets for query, sockets in self._holsters.items() if has_tag(tags, query)))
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
        """Pose the body for the present step of a draw, with each hand on its way to or from its holster."""
        self.follow_action()
        for index, (weapon, raised, _) in enumerate(self.character.hands):
            self.grips.fetch(index, self._holster_of.get(weapon) if weapon else None, raised)

    def follow_action(self, dt: float = 0.0) -> bool:
        """Pose the clip of the action that is under way, and return whether there is one."""
        return bool(self.owner.node) and self._clips.follow(self.owner.node, self.character)

    def support(self, view: BuildView[Any] | None) -> None:
        """Put the free hand on the weapon in the other, or let go of it."""
        main, off = self.character.hands
        free = self.supporting and main.phase == "ready" and off.weapon is None
        self.grips.support(view if free else None, self.character.reloading)


def _socket(socket: Socket | str | None, body: BodyDefinition) -> Socket:
    """A name may be one of the body's own `[sockets]`, which adds an offset to a joint."""
    return socket if isinstance(socket, Socket) else on_character(Socket(socket), body)
