"""A character's own animations for drawing, reloading and attacking."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..content import AttachmentError, Catalog
from ..core.problems import suggest
from ..core.tags import matches
from ..rig.actor_internals import play_mode
from ..weapons.play import WeaponCharComponent
from ..weapons.play.handling import handling_of

Clip = str | Mapping[str, str] | None
"""An animation's name, or one for each weapon tag."""


class ActionClips:
    """Poses the Actor by how far an action has got, so that a clip lasts as long, turns back and ends with it."""

    def __init__(self, actor: Any, catalog: Catalog, part: str | None, clips: Mapping[str, Clip]) -> None:
        self._clips = {action: {"": clip} if isinstance(clip, str) else clip or {} for action, clip in clips.items()}
        self._catalog, self._part = catalog, part
        self.draws = bool(self._clips.get("draw"))
        self._posing: tuple[str, str] | None = None
        self._resume: tuple[str, str] | None = None
        wanted = [name for by_tag in self._clips.values() for name in by_tag.values()]
        names = actor.get_anim_names() if wanted and hasattr(actor, "get_anim_names") else []
        for name in wanted:
            if name not in names:
                raise AttachmentError(f'"{actor.name}" has no animation "{name}".' + suggest(name, names, "It has"))

    def follow(self, actor: Any, character: WeaponCharComponent) -> bool:
        """Returns whether a clip is under way."""
        now, before = self._now(character) if any(self._clips.values()) else None, self._posing
        if not (last := now or before):
            return False
        if playing := actor.get_current_anim(self._part):  # posing stops any, so this is the game's latest
            self._resume = play_mode(actor.get_anim_control(playing, self._part)), playing
        self._posing, (action, name) = now, last
        actor.pose(name, _progress(character, action) * (actor.get_num_frames(name, self._part) - 1), self._part)
        if not now and self._resume:
            (starter, name), self._resume = self._resume, None
            getattr(actor, starter)(name, partName=self._part)
        return now is not None

    def _now(self, character: WeaponCharComponent) -> tuple[str, str] | None:
        """The action under way, and its clip for the weapon in hand."""
        weapon, _, phase = character.hands[0]
        if weapon is None:
            return None
        actions = {"holstering": ["holster", "draw"], "drawing": ["draw"]}.get(phase, [])
        actions += ["reload"] * weapon.gameplay.reloading + ["attack"] * (weapon.gameplay.attack_progress is not None)
        tags = handling_of(weapon.build, self._catalog).tags
        clips = ((action, query, name) for action in actions for query, name in self._clips.get(action, {}).items())
        return next(((action, name) for action, query, name in clips if has_tag(tags, query)), None)


def _progress(character: WeaponCharComponent, action: str) -> float:
    weapon, raised, _ = character.hands[0]
    if action in ("draw", "holster"):
        return raised if action == "draw" else 1 - raised
    progress = weapon and (weapon.gameplay.reload_progress if action == "reload" else weapon.gameplay.attack_progress)
    return progress or 0.0


def has_tag(tags: tuple[str, ...], query: str) -> bool:
    """Whether any of the tags is `query` or a descendant of it. An empty query takes any weapon."""
    return not query or any(matches(tag, query) for tag in tags)
