"""Plays, pauses and scrubs one of an exhibit's animations."""

from direct.actor.Actor import Actor

from ...core.tags import fold
from ...studio.exhibit import Exhibit


class ClipPlayer:
    """The animation that the preview shows, and its current frame."""

    def __init__(self, playing: bool) -> None:
        self.clips: dict[str, Actor] = {}
        self.name: str | None = None
        """The chosen animation, or None for the rest pose."""
        self.frame = 0.0
        self.playing = playing

    @property
    def last_frame(self) -> int:
        return 0 if self.name is None else (self.clips[self.name].get_num_frames(self.name) or 1) - 1

    def follow(self, exhibit: Exhibit) -> None:
        """Carry on with the same animation and frame, if the exhibit has them."""
        clips = {name: actor for actor in reversed(exhibit.actors) for name in actor.get_anim_names()}
        self.clips = {name: clips[name] for name in sorted(clips, key=fold)}
        self.name = self.name if self.name in clips else None
        self.advance(0)

    def choose(self, name: str | None) -> None:
        if self.name is not None:
            for bundle in self.clips[self.name].get_part_bundles():
                bundle.clear_control_effects()
        self.name, self.frame = name, 0.0
        self.advance(0)

    def cycle(self, step: int) -> None:
        names = [None, *self.clips]
        self.choose(names[(names.index(self.name) + step) % len(names)])

    def seek(self, frame: float) -> None:
        self.playing, self.frame = False, float(max(0, min(self.last_frame, round(frame))))
        self.advance(0)

    def advance(self, seconds: float) -> None:
        if self.name is not None:
            actor = self.clips[self.name]
            if self.playing:
                self.frame += seconds * (actor.get_base_frame_rate(self.name) or 0)
            self.frame %= self.last_frame + 1
            actor.pose(self.name, self.frame)  # type: ignore[arg-type]
