"""A sound, played on mounting or on an event."""

from pydantic import Field

from ..content import AttachmentEvent, Fragment, SoundFile
from ..content.model import Number, Positive
from ..core.tags import Tag
from .common import Mount, PlacedFragment, attach_empty, cancels


class SoundFragment(PlacedFragment, type="sound"):
    """Plays a sound, quieter the farther the camera is when it starts."""

    file: SoundFile = Field(description="A .wav or .ogg file.")
    event: Tag | None = Field(None, description="The event that plays it. Without one, it plays when mounted.")
    volume: Number = Field(1.0, ge=0, le=1, description="From 0 to 1. An event's Value.Volume multiplies it.")
    loop: bool = Field(False, description="Repeat until removed, or until its event has a Value.Active of 0.")
    range: Positive = Field(10.0, description="The distance up to which it plays at full volume.")

    def apply(self, mount: Mount) -> None:
        mount.state = voice = _Voice(self, mount)
        if self.event is None:
            voice.start(1.0, heard=mount.shown and not (voice.emitter.is_hidden() or voice.emitter.is_stashed()))

    def on_event(self, mount: Mount, event: AttachmentEvent) -> None:
        voice = mount.state
        if self.event and cancels(event, self.event):
            voice.stop()
        elif self.event and event.matches(self.event):
            if self.loop and not event.value("Value.Active", 1):
                voice.stop()
            else:
                voice.start(event.value("Value.Volume", 1), mount.is_in_scene(voice.emitter))

    def for_picture(self) -> Fragment | None:
        return None


class _Voice:
    """The sound of one mounted `SoundFragment`."""

    def __init__(self, fragment: SoundFragment, mount: Mount) -> None:
        self._fragment, self._mount, self.emitter = fragment, mount, attach_empty(fragment, mount, "sound")
        self._loudness: float | None = None  # None while it is not meant to play
        self._sound = mount.own(mount.asset(fragment.file).make())
        self._sound.set_loop(fragment.loop)
        mount.on_remove(self.stop)
        if fragment.loop:
            mount.while_in_scene(self.emitter, lambda shown: self._play() if shown else self._sound.stop())

    def start(self, loudness: float, heard: bool) -> None:
        """Play now if it can be `heard`. A loop plays whenever it is in the scene, from now on."""
        self._loudness = loudness
        if self._mount.is_in_scene(self.emitter) if self._fragment.loop else heard:
            self._play()

    def stop(self) -> None:
        self._loudness = None
        self._sound.stop()

    def _play(self) -> None:
        if self._loudness is not None:
            camera, reach = self._mount.subsystem.base.cam, self._fragment.range
            distance = self.emitter.get_distance(camera) if camera and camera.is_same_graph(self.emitter) else 0.0
            self._sound.set_volume(min(1.0, self._fragment.volume * self._loudness * reach / max(distance, reach)))
            self._sound.play()
