"""One member of a crowd: the NodePath that the game holds, and the nodes under it that play baked frames."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from panda3d.core import BoundingSphere, CallbackNode, LODNode, NodePath, PandaNode, SequenceNode

from ..builds.build import Build, Outfit
from ..content import AttachmentError
from ..core.problems import suggest
from ..mesh.costume import Flipbook
from ..rig.nodes import Node
from .dressed_actor import CrowdBody, DressedActor, Equipment

if TYPE_CHECKING:
    _NodePath = NodePath[Any]
else:
    _NodePath = NodePath


class Member:
    """The inside of a `Person`. `on_changed` is called with it whenever it has to be drawn anew."""

    def __init__(self, body: CrowdBody, equipment: Equipment, on_changed: Callable[[Member], object]) -> None:
        self.node: Node = Node("person")
        self.body, self.equipment, self.on_changed = body, equipment, on_changed
        self.clip: str | None = None
        self.clock = SequenceNode("clip")
        """Has no children. Each level of detail plays in a copy of it."""
        self.mode: str = "pose"
        self.span = 0.0, 0.0
        self.rates: dict[str, float] = {}
        self.drawn: Mapping[int, Flipbook] = {}
        self.figure = LODNode("figure")
        self.node.node().add_child(self.figure)
        self.actor: DressedActor | None = None
        """What is shown in its place: while it is promoted, and afterwards until its own frames are ready."""
        self.promoted = self.removed = False
        self._sensors: list[CallbackNode] = []

    def frames_of(self, clip: str) -> Any:
        """The body's AnimControl for a clip."""
        if self.removed:
            raise AttachmentError("This person has been removed from the crowd.")
        if clip not in self.body.clips:
            fault = f'{self.body.outfit.root} has no animation "{clip}".'
            raise AttachmentError(fault + suggest(clip, self.body.clips, "It has"))
        return self.body.actor.get_anim_control(clip)

    def start(self, mode: str, clip: str, first: float | None, last: float | None, at: float | None = None) -> None:
        """Play, loop, pingpong or pose a clip between two frames, starting `at` one."""
        control, clock = self.frames_of(clip), self.clock
        self.clip, self.mode = clip, mode
        self.span = first or 0, control.get_num_frames() - 1 if last is None else last
        clock.frame_rate, clock.play_rate = control.get_anim().get_base_frame_rate(), self.rates.get(clip, 1.0)
        self.drive(clock, at)
        self.on_changed(self)

    def drive(self, control: Any, at: float | None) -> None:
        """Set a clock, or an Actor's control, going as this is. With no frame to be `at`, it restarts."""
        first, last = self.span
        control.pose(first if at is None else at)
        if self.mode == "play":
            control.play(first if at is None else at, last)
        elif self.mode != "pose":
            getattr(control, self.mode)(at is None, first, last)

    def draw(
        self, books: Mapping[int, Flipbook], starts: Sequence[float], wanted: Callable[[int], object] | None
    ) -> None:
        """Show each level of detail from its start on. Where one is missing the nearest stands in, and a camera that
        sees that calls `wanted` with the level.
        """
        self.clear()
        self.drawn, players = dict(books), {}
        for level, book in books.items():
            players[level] = self.clock.make_copy()
            players[level].copy_children(book.frames)
        for level, (start, end) in enumerate(zip(starts, (*starts[1:], float("inf")), strict=True)):
            if (node := players.get(level)) is None:
                node = PandaNode("missing")
                if players:
                    node.add_child(players[max((each for each in players if each < level), default=min(players))])
                if wanted:
                    self._sensors.append(sensor := CallbackNode("sensor"))
                    sensor.set_bounds(BoundingSphere((0, 0, 0), self.body.size))
                    sensor.set_cull_callback(partial(_sense, wanted, level))
                    node.add_child(sensor)
            self.figure.add_child(node)
            self.figure.add_switch(end, start)
        self.figure.set_final(True)

    def clear(self) -> None:
        while self._sensors:
            self._sensors.pop().clear_cull_callback()
        self.figure.remove_all_children()
        self.figure.clear_switches()
        self.drawn = {}

    def remove_actor(self) -> None:
        if actor := self.actor:
            self.actor = None
            actor.remove()


def _sense(wanted: Callable[[int], object], level: int, _: object) -> None:
    wanted(level)


class Person(_NodePath):
    """Someone in a `Crowd`. Move, hide and tint it like any NodePath, and animate it like an Actor."""

    def __init__(self, member: Member, equip: Callable[[Outfit, Sequence[Build | str]], object]) -> None:
        super().__init__(member.node)
        self._member, self._equip = member, equip

    @property
    def outfit(self) -> Outfit:
        """What they wear. Set it to another of the same body: the old one shows until the new one is ready."""
        return self._member.equipment.outfit

    @outfit.setter
    def outfit(self, outfit: Outfit) -> None:
        self._equip(outfit, self.held)

    @property
    def held(self) -> Sequence[Build]:
        """The builds in the main hand and the other. Set it to change them."""
        return self._member.equipment.held

    @held.setter
    def held(self, held: Sequence[Build]) -> None:
        self._equip(self.outfit, held)

    def loop(
        self, animName: str, restart: bool = True, *, fromFrame: float | None = None, toFrame: float | None = None
    ) -> None:
        """Repeat one of the body's clips. With `restart=False` it goes on from the frame that it is on in that clip."""
        self._member.start("loop", animName, fromFrame, toFrame, self._resumed(animName, restart))

    def pingpong(
        self, animName: str, restart: bool = True, *, fromFrame: float | None = None, toFrame: float | None = None
    ) -> None:
        """As `loop`, but forwards and backwards in turn."""
        self._member.start("pingpong", animName, fromFrame, toFrame, self._resumed(animName, restart))

    def _resumed(self, clip: str, restart: bool) -> float | None:
        return None if restart or clip != self._member.clip else self._member.clock.get_full_fframe()

    def play(self, animName: str, *, fromFrame: float | None = None, toFrame: float | None = None) -> None:
        """Play a clip once, and stay on its last frame."""
        self._member.start("play", animName, fromFrame, toFrame)

    def pose(self, animName: str, frame: float) -> None:
        """Stay on one frame of a clip."""
        self._member.start("pose", animName, None, None, frame)

    def stop(self, animName: str | None = None) -> None:
        """Stay on the present frame. With a name, only if that is the clip."""
        if (clip := self._member.clip) is not None and animName in (None, clip):
            self.pose(clip, self._member.clock.get_full_frame())

    def set_play_rate(self, rate: float, animName: str) -> None:
        """Multiply a clip's speed, for this person."""
        member = self._member
        member.frames_of(animName)
        member.rates[animName] = rate
        if animName == member.clip:
            member.clock.play_rate = rate
            member.on_changed(member)

    def get_anim_names(self) -> list[str]:
        """The body's clips."""
        return list(self._member.body.clips)

    def get_current_anim(self) -> str | None:
        """The clip that is playing, if one is."""
        return self._member.clip if self._member.clock.is_playing() else None

    def get_current_frame(self) -> int:
        """The frame that they are on."""
        member = self._member
        return member.clock.get_full_frame() % self.get_num_frames(member.clip) if member.clip else 0

    def get_num_frames(self, animName: str) -> int:
        """The length of one of the body's clips."""
        return int(self._member.frames_of(animName).get_num_frames())

    def cleanup(self) -> None:
        """Leave the crowd and the scene, along with any Actor that they were promoted to."""
        if not self._member.removed:
            self._member.removed = True
            self._member.on_changed(self._member)

    def remove_node(self, *_: Any) -> None:
        """`cleanup`, and then become an empty NodePath."""
        self.cleanup()
        super().remove_node()

    # Panda3D's other spellings
    removeNode, setPlayRate = remove_node, set_play_rate  # type: ignore[assignment]
    getAnimNames, getNumFrames = get_anim_names, get_num_frames
    getCurrentAnim, getCurrentFrame = get_current_anim, get_current_frame
