"""Keeps the scene graph in step with a WeaponSubsystem."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from ..builds.build import WeaponBuild
from ..content import AttachmentError, AttachmentEvent
from ..core.names import find_name
from ..core.pending import Completion, Pending
from ..rig.nodes import Node
from ..scene.component import AttachmentComponent
from ..scene.subsystem import AttachmentSubsystem
from ..weapons.play import BuildChange, WeaponActor, WeaponCharComponent, WeaponSubsystem
from ..weapons.play.gameplay import standing_events
from .body import Body, DrawAnimation, Socket
from .build_view import BuildView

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
        self._catalog = attachments.catalog
        self._actor, self._owner, self._socket = actor, owner, socket
        self._disconnect = actor.gameplay.on_event.connect(lambda event: self.view.send(self._scoped(event)))
        self.view.on_part_loaded.connect(self._catch_up)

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
        for event in standing_events(self._actor, self._catalog):
            component.send(self._scoped(event))


class WeaponScene:
    """Shows the weapons and outfit of each character that is given a body, and the weapons on the ground.

    Dropped weapons lie under `ground`, or under `render` without one or once that has left the scene.
    """

    def __init__(self, attachments: AttachmentSubsystem, weapons: WeaponSubsystem, ground: Node | None = None) -> None:
        self._attachments, self._weapons = attachments, weapons
        self._ground, self._ground_was_shown = ground, False
        self._ground_node()
        self._bodies: dict[WeaponCharComponent, Body] = {}
        self._shown: dict[WeaponActor, _ShownWeapon] = {}
        self._loading: dict[WeaponActor, Completion] = {}
        self._lost: dict[WeaponActor | WeaponCharComponent, None] = {}
        """Whose components were destroyed from outside. They are made again in the next update."""
        self._listening: dict[object, Disconnects] = {
            self: [
                weapons.on_actor_added.connect(self._add_actor),
                weapons.on_actor_removed.connect(self._remove_actor),
                weapons.on_character_removed.connect(self.disembody),
                weapons.simulation.after_update.connect(self._restore),
            ]
        }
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
        lose = partial(self._lost.setdefault, character, None)
        body = Body(self._attachments, character, node, _socket(hand), places, animation, camera, lose)
        self.disembody(character)
        self._bodies[character] = body
        self._listening[character] = [
            character.on_outfit_changed.connect(partial(self._wear, character)),
            character.on_weapons_changed.connect(partial(self._share_out_holsters, character)),
            character.on_hands_moved.connect(partial(self._follow_hands, character)),
            character.on_transition.connect(lambda phase: self._follow_hands(character)),
        ]
        body.dress()
        body.share_out_holsters()
        self._follow_hands(character)
        for actor in character.weapons:
            self._place(actor)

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
        """The component of what a character wears in a slot. None if the slot is empty, or it has no body."""
        body = self._bodies.get(character)
        return find_name(body.garments, slot) if body else None

    def destroy(self) -> None:
        """Remove everything that it shows. The state stays as it is."""
        for character in list(self._bodies):
            self.disembody(character)
        for source in list(self._listening):
            self._stop_listening(source)
        for actor in list(self._shown):
            self._place(actor)

    def _add_actor(self, actor: WeaponActor) -> None:
        self._listening[actor] = [
            actor.on_build_changed.connect(partial(self._follow_build, actor)),
            actor.on_moved.connect(partial(self._place, actor)),
        ]
        self._share_out_holsters(actor.character)
        self._place(actor)

    def _remove_actor(self, actor: WeaponActor) -> None:
        self._stop_listening(actor)
        self._place(actor)

    def _stop_listening(self, source: object) -> None:
        for disconnect in self._listening.pop(source, ()):
            disconnect()

    def _follow_build(self, actor: WeaponActor, change: BuildChange) -> None:
        self._share_out_holsters(actor.character)
        self._place(actor)
        if (view := self.view(actor)) and not view.loaded:
            change.loading.append(Pending(self._loading.setdefault(actor, Completion())))

    def _finish_loading(self, actor: WeaponActor) -> None:
        if actor in self._loading:
            self._loading.pop(actor).finish()

    def _wear(self, character: WeaponCharComponent, slot: str, name: str | None) -> None:
        if body := self._body_of(character):
            body.wear(slot, name)
            self._restore()

    def _share_out_holsters(self, character: WeaponCharComponent | None) -> None:
        if body := self._body_of(character):
            for actor in body.share_out_holsters():
                self._place(actor)

    def _follow_hands(self, character: WeaponCharComponent) -> None:
        if body := self._body_of(character):
            if body.animation:
                body.animation.follow(character)
            before, body.in_hand = body.in_hand, character.in_hand
            for actor in dict.fromkeys(filter(None, (before, body.in_hand))):
                self._place(actor)

    def _lose_weapon(self, actor: WeaponActor, root: AttachmentComponent) -> None:
        if actor in self._shown:
            self._lost[actor] = None

    def _restore(self, dt: float = 0.0) -> None:
        while self._lost:
            del self._lost[lost := next(iter(self._lost))]
            with suppress(AttachmentError):  # the Actor was cleaned up, or the AttachmentSubsystem destroyed
                if isinstance(lost, WeaponActor):
                    self._place(lost)
                elif body := self._body_of(lost):
                    body.dress()

    def _ground_node(self) -> Node:
        ground, render = self._ground, self._attachments.base.render
        if ground is None or ground.is_empty():
            return render
        shown = render.is_ancestor_of(ground)
        self._ground_was_shown |= shown
        return render if self._ground_was_shown and not shown else ground

    def _body_of(self, character: WeaponCharComponent | None) -> Body | None:
        """Notices a node that the game has removed."""
        body = self._bodies.get(character) if character else None
        if body and body.node.is_empty():
            self.disembody(body.character)
            return None
        return body

    def _place(self, actor: WeaponActor) -> None:
        build, body, shown = actor.build, self._body_of(actor.character), self._shown.get(actor)
        nowhere = actor not in self._listening or actor.definition is None or not (body or actor.place)
        if shown and (nowhere or shown.view.root.destroyed):
            self._shown.pop(actor).destroy()
            shown = None
        if nowhere or build is None:
            self._finish_loading(actor)
            return
        if body:
            owner, (socket, visible) = body.node, body.socket_of(actor)
        else:
            owner, socket, visible = self._ground_node(), Socket(None, *actor.place or ()), True
        if shown is None:
            shown = self._shown[actor] = _ShownWeapon(self._attachments, actor, build, owner, socket)
            shown.view.on_loaded.connect(partial(self._finish_loading, actor))
            shown.view.root.on_destroyed.connect(partial(self._lose_weapon, actor))
        else:
            shown.move(owner, socket)
            if shown.view.build is not build:
                shown.view.show(build)
        shown.view.visible = visible
        if body:
            shown.camera = body.camera


def _socket(socket: Socket | str | None) -> Socket:
    return socket if isinstance(socket, Socket) else Socket(socket)
