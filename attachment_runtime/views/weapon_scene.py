"""Keeps the scene graph in step with a WeaponSubsystem."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from ..content import AttachmentEvent
from ..core.names import find_name
from ..rig.nodes import Node
from ..scene.component import AttachmentComponent
from ..weapons import WeaponBuild
from .body import Body, DrawAnimation, Socket
from .build_view import BuildView

if TYPE_CHECKING:
    from ..scene.subsystem import AttachmentSubsystem
    from ..weapons.play import WeaponActor, WeaponCharComponent, WeaponSubsystem

Disconnects = list[Callable[[], None]]


class _ShownWeapon:
    def __init__(
        self, attachments: AttachmentSubsystem, actor: WeaponActor, build: WeaponBuild, owner: Node, socket: Socket
    ) -> None:
        self.view = BuildView(
            attachments, owner, build, socket.name, pos=socket.pos, hpr=socket.hpr, scale=socket.scale
        )
        self.camera = False
        """Whether its last carrier's aim moves the camera. It outlasts a drop, so that the zoom ends."""
        self.when_loaded: Callable[[], object] | None = None
        self._actor, self._owner, self._socket = actor, owner, socket
        self._disconnect = actor.gameplay.on_event.connect(lambda event: self.view.send(self._scoped(event)))
        self.view.on_part_loaded.connect(self._catch_up)
        self.view.on_loaded.connect(self.stop_waiting)

    def move(self, owner: Node, socket: Socket) -> None:
        if owner is not self._owner or socket != self._socket:
            self._owner, self._socket = owner, socket
            self.view.root.move(owner, socket.name, socket.pos, socket.hpr, socket.scale)

    def destroy(self) -> None:
        self._disconnect()
        self.view.destroy()

    def _scoped(self, event: AttachmentEvent) -> AttachmentEvent:
        return replace(event, values={**event.values, "Value.Local": float(self.camera)})

    def _catch_up(self, component: AttachmentComponent) -> None:
        for event in self._actor.gameplay.standing_events():
            component.send(self._scoped(event))

    def stop_waiting(self) -> None:
        then, self.when_loaded = self.when_loaded, None
        if then:
            then()


class WeaponScene:
    """Shows the weapons and outfit of each character that is given a body, and the weapons on the ground."""

    def __init__(self, attachments: AttachmentSubsystem, weapons: WeaponSubsystem, ground: Node | None = None) -> None:
        self._attachments, self._weapons = attachments, weapons
        self._ground: Node = attachments.base.render if ground is None else ground
        self._bodies: dict[WeaponCharComponent, Body] = {}
        self._shown: dict[WeaponActor, _ShownWeapon] = {}
        self._listening: dict[object, Disconnects] = {
            self: [
                weapons.on_actor_added.connect(self._add_actor),
                weapons.on_actor_removed.connect(self._stop_listening),
                weapons.on_character_removed.connect(self.disembody),
            ]
        }
        self._unplugged, weapons.when_assembled = weapons.when_assembled, self._when_assembled
        for actor in weapons.actors.values():
            self._add_actor(actor)

    def embody(
        self,
        character: WeaponCharComponent,
        node: Node,
        hand: Socket | str | None = None,
        holsters: Mapping[str, Socket | str | Sequence[Socket | str]] | None = None,
        *,
        draw_animation: str | None = None,
        holster_animation: str | None = None,
        part: str | None = None,
        camera: bool | None = None,
    ) -> None:
        """Show a character's gear on an Actor, or on any other node.

        A weapon takes the first free holster under a tag that it carries. The animations play on the Actor's `part`;
        holstering defaults to the draw, backwards. `camera` says whether its aim zooms the camera, and is by default
        true for the first local player.
        """
        places = {
            tag: [_socket(each) for each in ([sockets] if isinstance(sockets, Socket | str) else sockets)]
            for tag, sockets in (holsters or {}).items()
        }
        if camera is None:
            camera = character is next((p.character for p in self._weapons.players.values() if p.local), None)
        animation = DrawAnimation(node, draw_animation, holster_animation, part) if draw_animation else None
        body = Body(self._attachments, character, node, _socket(hand), places, animation, camera)
        self.disembody(character)
        self._bodies[character] = body
        self._listening[character] = [
            character.on_changed.connect(partial(self._follow_character, body)),
            character.on_hands_moved.connect(partial(self._follow_hands, body)),
        ]
        self._follow_character(body)

    def disembody(self, character: WeaponCharComponent) -> None:
        """Take a character's gear off its node. The state stays as it is."""
        if body := self._bodies.pop(character, None):
            self._stop_listening(character)
            body.undress()
            for actor in character.weapons:
                self._place(actor)

    def view(self, actor: WeaponActor | None) -> BuildView | None:
        """None while the actor is unequipped, or its character has no body."""
        return self._shown[actor].view if actor in self._shown else None

    def garment(self, character: WeaponCharComponent, slot: str) -> AttachmentComponent | None:
        body = self._bodies.get(character)
        return find_name(body.garments, slot) if body else None

    def destroy(self) -> None:
        for character in list(self._bodies):
            self.disembody(character)
        for source in list(self._listening):
            self._stop_listening(source)
        while self._shown:
            self._shown.popitem()[1].destroy()
        self._weapons.when_assembled = self._unplugged

    def _add_actor(self, actor: WeaponActor) -> None:
        self._listening[actor] = [actor.on_changed.connect(partial(self._follow_actor, actor))]
        self._place(actor)

    def _stop_listening(self, source: object) -> None:
        for disconnect in self._listening.pop(source, ()):
            disconnect()

    def _when_assembled(self, actor: WeaponActor, then: Callable[[], object]) -> None:
        if (shown := self._shown.get(actor)) and not shown.view.loaded:
            shown.when_loaded = then
        else:
            then()

    def _follow_actor(self, actor: WeaponActor) -> None:
        if body := self._body_of(actor.character):
            self._arrange(body)
        self._place(actor)

    def _follow_character(self, body: Body) -> None:
        if self._body_of(body.character):
            body.dress()
            self._arrange(body)

    def _arrange(self, body: Body) -> None:
        body.share_out_holsters()
        self._follow_hands(body)

    def _follow_hands(self, body: Body) -> None:
        if self._body_of(body.character):
            if body.animation:
                body.animation.follow(body.character)
            for actor in body.character.weapons:
                self._place(actor)

    def _body_of(self, character: WeaponCharComponent | None) -> Body | None:
        """Notices a node that the game has removed."""
        body = self._bodies.get(character) if character else None
        if body and body.node.is_empty():
            self.disembody(body.character)
            return None
        return body

    def _place(self, actor: WeaponActor) -> None:
        build, body, shown = actor.build, self._body_of(actor.character), self._shown.get(actor)
        nowhere = build is None or actor.definition is None or not (body or actor.place)
        if shown and (nowhere or shown.view.root.destroyed):
            self._shown.pop(actor).destroy()
            if nowhere:
                shown.stop_waiting()
            shown = None
        if nowhere or build is None:
            return
        if body:
            owner, (socket, visible) = body.node, body.socket_of(actor)
        else:
            owner, socket, visible = self._ground, Socket(None, *actor.place or ()), True
        if shown is None:
            shown = self._shown[actor] = _ShownWeapon(self._attachments, actor, build, owner, socket)
        else:
            shown.move(owner, socket)
            if shown.view.build is not build:
                shown.view.show(build)
        shown.view.visible = visible
        if body:
            shown.camera = body.camera


def _socket(socket: Socket | str | None) -> Socket:
    return socket if isinstance(socket, Socket) else Socket(socket)
