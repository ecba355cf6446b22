"""One view of a weapon in play, which hears that weapon's events."""

from __future__ import annotations

from dataclasses import replace

from ..builds.build import WeaponBuild
from ..content import AttachmentEvent
from ..scene.component import AttachmentComponent
from ..scene.subsystem import AttachmentSubsystem
from ..scene.tracking import OwnerRef
from ..weapons.play import WeaponActor
from ..weapons.play.gameplay import standing_events
from .build_view import BuildView
from .ground import remove_holder
from .socket import Socket

_AIM = "Event.Aim"


class ShownWeapon:
    def __init__(
        self, attachments: AttachmentSubsystem, actor: WeaponActor, build: WeaponBuild, owner: OwnerRef, socket: Socket
    ) -> None:
        self.view = BuildView(
            attachments, owner.node, build, socket.name, pos=socket.pos, hpr=socket.hpr, scale=socket.scale
        )
        self.holder: OwnerRef | None = None
        """Its own node, while it lies on the ground."""
        self._attachments, self._actor, self._owner, self._socket = attachments, actor, owner, socket
        self._camera = False
        self._disconnects = actor.gameplay.on_event.connect(self._send), actor.on_changed.connect(self._follow_sight)
        self.view.on_part_loaded.connect(self._catch_up)
        self._follow_sight()

    def move(self, owner: OwnerRef, socket: Socket) -> bool:
        """Returns whether that is another place."""
        if moved := owner is not self._owner or socket != self._socket:
            self._owner, self._socket = owner, socket
            self.view.root.move(owner.node, socket.name, socket.pos, socket.hpr, socket.scale)
        return moved

    def hold(self, holder: OwnerRef | None) -> None:
        if self.holder and self.holder is not holder:
            remove_holder(self.holder)
        self.holder = holder

    def set_visible(self, visible: bool) -> None:
        """A sight that is out of view ignores the aim, so it is told again when it comes out."""
        appears, self.view.visible = visible and not self.view.visible, visible
        for component in self.view.components.values() if appears and self._actor.gameplay.aiming else ():
            self._catch_up(component)

    def use_camera(self, camera: bool) -> None:
        """Say whether its aim zooms the camera. That outlasts a drop, so that the zoom ends."""
        if camera != self._camera:
            for component in self.view.components.values() if self._actor.gameplay.aiming else ():
                component.send(self._scoped(AttachmentEvent(_AIM, instigator=self._actor), idle_sight=True))
            self._camera = camera
            for component in self.view.components.values() if self._actor.gameplay.aiming else ():
                self._catch_up(component)

    def destroy(self) -> None:
        for disconnect in self._disconnects:
            disconnect()
        self.view.destroy()
        self.hold(None)

    def _follow_sight(self) -> None:
        self.view.sight = self._actor.gameplay.sight

    def _send(self, event: AttachmentEvent) -> None:
        if not self.view.muted:  # else the other view announces it
            self._attachments.on_event.emit(self._scoped(event))
        idle = self._idle_sights() if event.matches(_AIM) else ()
        components = self._attachments.components(event.target, within=self.view.root)
        for component in sorted(components, key=lambda each: each not in idle):  # the last sight lets go first
            component.send(self._scoped(event, component in idle))

    def _idle_sights(self) -> list[AttachmentComponent | None]:
        gameplay = self._actor.gameplay
        return [self.view.component(path) for path in gameplay.sights if path != gameplay.sight]

    def _scoped(self, event: AttachmentEvent, idle_sight: bool = False) -> AttachmentEvent:
        values = {**event.values, "Value.Local": float(self._camera)}
        return replace(event, values=values | {"Value.Active": 0.0} if idle_sight and event.matches(_AIM) else values)

    def _catch_up(self, component: AttachmentComponent) -> None:
        for event in standing_events(self._actor, self._attachments.catalog):
            component.send(self._scoped(event, component in self._idle_sights()))
