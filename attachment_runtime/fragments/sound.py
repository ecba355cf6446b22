"""A sound, played on mounting or on an event."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from ..content import AttachmentEvent, SoundFile
from ..content.model import Number, Positive
from ..core.tags import Tag
from .common import PlacedFragment

if TYPE_CHECKING:
    from ..scene import Mount


class SoundFragment(PlacedFragment, type="sound"):
    """Plays a sound, quieter the farther the camera is when it starts."""

    file: SoundFile = Field(description="A .wav or .ogg file.")
    event: Tag | None = Field(None, description="The event that plays it. Without one, it plays when mounted.")
    volume: Number = Field(1.0, ge=0, le=1, description="From 0 to 1. An event's Value.Volume multiplies it.")
    loop: bool = Field(False, description="Repeat until removed, or until its event has a Value.Active of 0.")
    range: Positive = Field(10.0, description="The distance up to which it plays at full volume.")

    def apply(self, mount: Mount) -> None:
        from panda3d.core import NodePath

        emitter = mount.attach(NodePath("sound"), self.socket, self.pos, self.hpr, self.scale)
        sound = mount.own(mount.asset(self.file).make())
        sound.set_loop(self.loop)
        mount.on_remove(sound.stop)
        mount.state = emitter, sound
        if self.event is None:
            self._play(mount, 1.0)

    def on_event(self, mount: Mount, event: AttachmentEvent) -> None:
        if self.event and event.matches(self.event):
            if self.loop and not event.value("Value.Active", 1):
                mount.state[1].stop()
            else:
                self._play(mount, event.value("Value.Volume", 1))

    def _play(self, mount: Mount, loudness: float) -> None:
        emitter, sound = mount.state
        camera = mount.subsystem.base.cam
        distance = emitter.get_distance(camera) if camera and camera.is_same_graph(emitter) else 0.0
        sound.set_volume(min(1.0, self.volume * loudness * self.range / max(distance, self.range)))
        sound.play()
