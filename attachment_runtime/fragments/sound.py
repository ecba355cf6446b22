"""A sound, played on mounting or on an event."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pydantic import Field

from ..content import AttachmentEvent, Fragment, SoundFile
from ..content.model import Number, Positive
from ..core.tags import Tag
from .common import PlacedFragment, cancels

if TYPE_CHECKING:
    from ..scene import Mount


@dataclass
class _Voice:
    emitter: Any
    sound: Any
    looping: float | None = None
    """How loud it loops whenever it is in the scene."""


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
        mount.state = _Voice(emitter, sound)
        if self.loop:
            mount.while_in_scene(emitter, lambda shown: self._follow_loop(mount) if shown else sound.stop())
        if self.event is None:
            self._start(mount, 1.0, heard=mount.shown and not (emitter.is_hidden() or emitter.is_stashed()))

    def on_event(self, mount: Mount, event: AttachmentEvent) -> None:
        if self.event and cancels(event, self.event):
            mount.state.looping = None
            mount.state.sound.stop()
        elif self.event and event.matches(self.event):
            ends = self.loop and not event.value("Value.Active", 1)
            self._start(mount, None if ends else event.value("Value.Volume", 1), mount.is_in_scene(mount.state.emitter))

    def for_picture(self) -> Fragment | None:
        return None

    def _start(self, mount: Mount, loudness: float | None, heard: bool) -> None:
        if self.loop:
            mount.state.looping = loudness
            self._follow_loop(mount)
        elif heard and loudness is not None:
            self._play(mount, loudness)

    def _follow_loop(self, mount: Mount) -> None:
        voice = mount.state
        if voice.looping is not None and mount.is_in_scene(voice.emitter):
            self._play(mount, voice.looping)
        else:
            voice.sound.stop()

    def _play(self, mount: Mount, loudness: float) -> None:
        voice, camera = mount.state, mount.subsystem.base.cam
        distance = voice.emitter.get_distance(camera) if camera and camera.is_same_graph(voice.emitter) else 0.0
        voice.sound.set_volume(min(1.0, self.volume * loudness * self.range / max(distance, self.range)))
        voice.sound.play()
