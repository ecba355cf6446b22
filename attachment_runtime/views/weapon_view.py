"""Shows a weapon that is in play, and passes its events on to its parts."""

from __future__ import annotations

from dataclasses import replace

from ..builds.build import WeaponBuild
from ..content import AttachmentEvent
from ..core.signals import Signal
from ..scene.component import AttachmentComponent
from ..scene.subsystem import AttachmentSubsystem
from ..scene.tracking import OwnerRef
from ..weapons.play import WeaponActor
from ..weapons.play.gameplay import standing_events
from .build_view import BuildView
from .ground import remove_holder
from .socket import Socket

_AIM = "Event.Aim"


class WeaponView:
    """A `BuildView` of a weapon actor, whose parts hear its shots, reloads, toggles and aim.

    In first person a weapon has two: one on the body, and one in front of the camera.
    """

    def __init__(
        self, attachments: AttachmentSubsystem, actor: WeaponActor, build: WeaponBuild, owner: OwnerRef, socket: Socket
    ) -> None:
        pos, hpr, scale = socket.pos, socket.hpr, socket.scale
        self.view = BuildView(attachments, owner.node, build, socket.name, pos=pos, hpr=hpr, scale=scale)
        self._ground_node: OwnerRef | None = None
        """Its own node, while it lies on the ground."""
        self._attachments, self._actor, self._owner, self._socket = attachments, actor, owner, socket
        self._camera = False
        self.on_destroyed: Signal[[]] = Signal()
        self.on_destroyed.connect(actor.gameplay.on_event.connect(self._send))
        self.on_destroyed.connect(actor.on_changed.connect(self._follow_sight))
        self.view.on_part_loaded.connect(self._resend_state)
        self._follow_sight()

    def show(self, build: WeaponBuild, owner: OwnerRef, socket: Socket) -> bool:
        """Show this build on this socket, and return whether that changed anything."""
        if moved := owner is not self._owner or socket != self._socket:
            self._owner, self._socket = owner, socket
            self.view.root.move(owner.node, socket.name, socket.pos, socket.hpr, socket.scale)
        if rebuilt := self.view.build is not build:
            self.view.show(build)
        return moved or rebuilt

    def set_ground_node(self, node: OwnerRef | None) -> None:
        """Take over the node that a dropped weapon lies on, and remove the one that it lay on before."""
        if self._ground_node and self._ground_node is not node:
            remove_holder(self._ground_node)
        self._ground_node = node

    def set_visible(self, visible: bool) -> None:
        """Hide or show the weapon. A hidden sight ignores aim events, so they are sent again when it appears."""
        appears, self.view.visible = visible and not self.view.visible, visible
        for component in self.view.components.values() if appears and self._actor.gameplay.aiming else ():
            self._resend_state(component)

    def use_camera(self, camera: bool) -> None:
        """Say whether aiming it zooms the camera. A dropped weapon keeps the setting, so that its zoom can end."""
        if camera != self._camera:
            aimed = self.view.components.values() if self._actor.gameplay.aiming else ()
            for component in aimed:
                component.send(self._for_part(AttachmentEvent(_AIM, instigator=self._actor), unused_sight=True))
            self._camera = camera
            for component in aimed:
                self._resend_state(component)

    def destroy(self) -> None:
        self.on_destroyed.emit()
        self.view.destroy()
        self.set_ground_node(None)

    def _follow_sight(self) -> None:
        self.view.sight = self._actor.gameplay.sight

    def _send(self, event: AttachmentEvent) -> None:
        if not self.view.muted:  # if muted, the first-person view emits the event
            self._attachments.on_event.emit(self._for_part(event))
        unused = self._unused_sights() if event.matches(_AIM) else ()
        components = self._attachments.components(event.target, within=self.view.root)
        for component in sorted(components, key=lambda each: each not in unused):  # the old sight ends its zoom first
            component.send(self._for_part(event, component in unused))

    def _unused_sights(self) -> list[AttachmentComponent | None]:
        gameplay = self._actor.gameplay
        return [self.view.component(path) for path in gameplay.sights if path != gameplay.sight]

    def _for_part(self, event: AttachmentEvent, unused_sight: bool = False) -> AttachmentEvent:
        """The event as a part hears it: it says if this weapon has the camera, and no unused sight is aimed."""
        values = {**event.values, "Value.Local": float(self._camera)}
        return replace(event, values=values | {"Value.Active": 0.0} if unused_sight and event.matches(_AIM) else values)

    def _resend_state(self, component: AttachmentComponent) -> None:
        """Tell a part the weapon's present aim and toggles, which it missed while it was loading or hidden."""
        for event in standing_events(self._actor, self._attachments.catalog):
            component.send(self._for_part(event, component in self._unused_sights()))
