"""Dressed and armed people who have no Actor."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import count
from math import inf
from typing import Any

from direct.actor.Actor import Actor
from panda3d.core import CollisionEntry

from ..builds.build import Build, Outfit
from ..builds.search.generate import default_build
from ..content import AttachmentError
from ..rig.actor_internals import play_mode
from ..rig.nodes import MOUNTED, Node
from ..scene.subsystem import AttachmentSubsystem
from .crowd_baker import CrowdBaker
from .dressed_actor import CrowdBody, DressedActor, Equipment
from .person import Member, Person

_TAG = "attachment-person"
_MEGABYTE = 2**20
_numbers = count()


class Crowd:
    """Shows people under `parent`, by default `render`, from frames that are skinned once, in the background.

    `budget` is the megabytes that those frames may take. `detail` is the error on screen, in pixels, that levels of
    detail may have; 0 turns them off.
    """

    def __init__(
        self, attachments: AttachmentSubsystem, parent: Node | None = None, *, budget: float = 256, detail: float = 1.0
    ) -> None:
        if not 0 < budget < inf:
            raise ValueError(f"budget is a number of megabytes, and cannot be {budget}.")
        if not 0 <= detail < inf:
            raise ValueError(f"detail is the error to allow on screen, in pixels, and cannot be {detail}.")
        self._attachments = attachments
        self.root: Node = (attachments.base.render if parent is None else parent).attach_new_node("crowd")
        """The node that people are added under."""
        self._baker = CrowdBaker(attachments, self.root, budget * _MEGABYTE, detail)
        self._bodies: dict[str, CrowdBody] = {}
        self._people: dict[str, tuple[Person, Member]] = {}
        self._children: dict[Member, tuple[list[Node], list[Node]]] = {}  # while promoted: the game's, the model's
        self._disconnects = [
            attachments.on_destroyed.connect(self.destroy),
            attachments.catalog.on_changed.connect(self._baker.start_over),
            attachments.assets.colors.on_changed.connect(self._baker.start_over),
        ]

    @property
    def people(self) -> list[Person]:
        """Everyone, in the order in which they were added."""
        return [person for person, _ in self._people.values()]

    @property
    def loaded(self) -> bool:
        """Whether everyone is shown as they were last asked to be."""
        return not self._baker.busy

    @property
    def memory(self) -> float:
        """The megabytes that baked frames take now."""
        return self._baker.flipbooks.used / _MEGABYTE

    def add(self, outfit: Outfit | str, held: Sequence[Build | str] = ()) -> Person:
        """Add a person, who appears once their frames are baked. A name means its default build.

        `held` go in the body's main hand and the other. The first person of each body blocks while its model loads.
        """
        if not self._disconnects:
            raise AttachmentError("This Crowd has been destroyed.")
        body, equipment = self._checked(outfit, held)
        member = Member(body, equipment, self._follow)
        member.node.reparent_to(self.root)
        member.node.set_tag(_TAG, number := str(next(_numbers)))
        self._people[number] = (person := Person(member, partial(self._equip, member))), member
        person.loop(body.first_clip) if body.first_clip else self._follow(member)
        return person

    def person_of(self, hit: Node | CollisionEntry) -> Person | None:
        """The person whom a collision went into, or whom a node belongs to, such as their promoted Actor."""
        node = hit.get_into_node_path() if isinstance(hit, CollisionEntry) else hit
        found = self._people.get(node.get_net_tag(_TAG)) if node else None
        return found[0] if found else None

    def promote(self, person: Person, *, dressed: bool = True) -> Actor:
        """Put a real Actor in a person's place, with their pose, playing clip, gear, state and children.

        It blocks until the gear is on. `dressed=False` gives the bare Actor, for `WeaponScene.embody` to dress.
        """
        member = self._member_of(person)
        if member.promoted:
            raise AttachmentError("This person has been promoted already.")
        member.remove_actor()
        member.actor = model = DressedActor(self._attachments, member.body.outfit)
        member.promoted, actor = True, model.actor
        carried = [child for child in member.node.children if child.node() != member.figure]
        self._children[member] = carried, list(actor.children)
        _replace(member.node, actor, carried)
        actor.stop()
        for clip, rate in member.rates.items():
            actor.set_play_rate(rate, clip)
        if member.clip is not None:
            member.drive(actor.get_anim_control(member.clip), member.clock.get_full_frame())
        if dressed:
            model.dress(member.equipment)
            self._attachments.wait_until_loaded()
        return actor

    def demote(self, actor: Actor) -> Person:
        """Put the person back where their Actor now is, on its clip and frame. The crowd cleans the Actor up."""
        member = self._member_of(actor)
        if not (member.promoted and member.actor and member.actor.actor == actor):
            raise AttachmentError(f'"{actor.name}" is not an Actor that this crowd promoted.')
        clip, control = _present_clip(actor, member.body.clips)
        carried, own = self._children.pop(member)
        games = [each for each in actor.children if each in carried or not (each in own or each.has_tag(MOUNTED))]
        _replace(actor, member.node, games)
        actor.node().copy_all_properties(Node("").node())
        actor.reparent_to(member.node)  # until the person's own frames are ready
        member.promoted = False
        member.clear()
        if clip is None:
            self._follow(member)
        else:
            member.rates[clip], mode = control.get_play_rate(), play_mode(control) if control.is_playing() else "pose"
            first, last = member.span if (clip, mode) == (member.clip, member.mode) else (None, None)
            member.start(mode, clip, first, last, control.get_frame())
        return self._people[member.node.get_tag(_TAG)][0]

    def wait_until_loaded(self) -> None:
        """Block until `loaded`, as behind a loading screen. Place the people and the camera first."""
        while self._baker.busy:
            if wait := self._baker.work(inf):
                wait()

    def destroy(self) -> None:
        """Remove everyone, promoted or not, and free their frames and files. The subsystem's `destroy` does too."""
        for person in self.people:
            person.remove_node()
        self._baker.close()
        while self._bodies:
            self._bodies.popitem()[1].model.remove()
        while self._disconnects:
            self._disconnects.pop()()
        self.root.remove_node()

    def _member_of(self, node: Node) -> Member:
        if (found := self._people.get(node.get_tag(_TAG)) if node else None) is None:
            raise AttachmentError("That is nobody in this crowd. It may have been removed.")
        return found[1]

    def _checked(self, outfit: Outfit | str, held: Sequence[Build | str]) -> tuple[CrowdBody, Equipment]:
        catalog = self._attachments.catalog
        if isinstance(held, str | Build):
            raise AttachmentError("held is a list of builds, with one for each hand.")
        for name in (each if isinstance(each, str) else each.root for each in held):
            if (kind := catalog[name].kind) == "body":
                raise AttachmentError(f"{name} is a body, and cannot be held.")
            if kind != "weapon":
                advice = 'Put it in a slot of the outfit, or write kind = "weapon" in its definition.'
                raise AttachmentError(f"{name} is a part, and only a weapon can be held. {advice}")
        worn, *builds = (default_build(each, catalog) if isinstance(each, str) else each for each in (outfit, *held))
        if not isinstance(worn, Outfit) or catalog[worn.root].kind != "body":
            raise AttachmentError(f"A person needs an outfit, and {worn.root} is not a body.")
        if (body := self._bodies.get(worn.root)) is None:
            body = self._bodies[worn.root] = CrowdBody(self._attachments, worn)
        if len(builds) > (hands := len(body.model.hands)):
            raise AttachmentError(f"{worn.root} can hold {hands}, not {len(builds)}. Its hand and off_hand say where.")
        return body, Equipment(worn, tuple(builds))

    def _equip(self, member: Member, outfit: Outfit, held: Sequence[Build | str]) -> None:
        self._member_of(member.node)
        body, equipment = self._checked(outfit, held)
        if body is not member.body:
            raise AttachmentError(f"A {member.body.outfit.root} cannot become a {body.outfit.root}. Add a new person.")
        if member.actor and member.actor.views:
            member.actor.dress(equipment)
        member.equipment = equipment
        self._follow(member)

    def _follow(self, member: Member) -> None:
        self._baker.update(member)
        if member.removed:
            del self._people[member.node.get_tag(_TAG)]
            self._children.pop(member, None)
            member.remove_actor()
            member.clear()
            member.node.detach_node()


def _replace(old: Node, new: Node, children: list[Node]) -> None:
    """Put one node in another's place, with its transform, state, tags, visibility and these of its children."""
    new.node().copy_all_properties(old.node())
    new.reparent_to(old.get_parent()) if old.has_parent() else new.detach_node()
    old.detach_node()
    for child in children:
        child.reparent_to(new)


def _present_clip(actor: Any, clips: list[str]) -> tuple[str | None, Any]:
    """Of these clips, the one that has the most effect on an Actor's pose, with its control."""
    known = next(iter(actor.get_anim_control_dict().values()))["modelRoot"]
    bound = {clip: control for clip in clips if (control := known[clip].animControl)}
    effects = {clip: control.get_part().get_control_effect(control) for clip, control in bound.items()}
    clip = max(filter(effects.get, effects), key=effects.__getitem__, default=None)
    return clip, bound.get(clip or "")
