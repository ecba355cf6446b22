"""Keeps the scene graph in step with a WeaponSubsystem."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any, cast
from weakref import WeakValueDictionary

from direct.actor.Actor import Actor
from panda3d.core import Camera

from ..builds.build import Outfit
from ..content import AttachmentError, AttachmentEvent
from ..core.pending import Completion, Pending
from ..rig.nodes import Node
from ..scene.component import AttachmentComponent
from ..scene.subsystem import AttachmentSubsystem
from ..weapons.play import BuildChange, Loot, WeaponActor, WeaponCharComponent, WeaponSubsystem
from ..weapons.play.registry import simulation_of
from ..weapons.play.wearing import worn_at
from .body_model import load_body
from .build_view import BuildView
from .character_view import CharacterView, EmbodyOptions
from .clips import Clip
from .first_person import FirstPerson
from .ground import Ground, LootView
from .socket import Socket
from .weapon_view import WeaponView


class WeaponScene:
    """Shows the weapons and outfit of each character that is given a body, and whatever lies on the ground.

    Dropped things lie under `ground`, or under `render` without one or once that has left the scene.
    """

    def __init__(self, attachments: AttachmentSubsystem, weapons: WeaponSubsystem, ground: Node | None = None) -> None:
        self._attachments, self._weapons = attachments, weapons
        self._ground = Ground(attachments, ground)
        self._bodies: dict[WeaponCharComponent, CharacterView] = {}
        self._shown: dict[WeaponActor, WeaponView] = {}
        self._first_persons: WeakValueDictionary[WeaponCharComponent, FirstPerson] = WeakValueDictionary()
        """Weak, so that a disabled view is freed when the game drops it. An enabled one is held by its task."""
        self._loot: dict[Loot, LootView] = {}
        self._loading: dict[WeaponActor, Completion] = {}
        self._to_remount: dict[WeaponActor | WeaponCharComponent | Loot, None] = {}
        """Things whose components the game destroyed. The next update mounts them again."""
        self._connections: dict[object, list[Callable[[], None]]] = {
            self: [
                weapons.on_actor_added.connect(self._add_actor),
                weapons.on_actor_removed.connect(self._remove_actor),
                weapons.on_loot_added.connect(self._show_loot),
                weapons.on_loot_removed.connect(self._show_loot),
                weapons.on_character_removed.connect(self.disembody),
                simulation_of(weapons).after_update.connect(self._remount),
                attachments.on_destroyed.connect(self.destroy),
            ]
        }
        for actor in weapons.actors.values():
            self._add_actor(actor)
        for loot in weapons.loot.values():
            self._show_loot(loot)

    def embody(
        self,
        character: WeaponCharComponent,
        node: Node | None = None,
        hand: Socket | str | None = None,
        holsters: Mapping[str, Socket | str | Sequence[Socket | str]] | None = None,
        *,
        off_hand: Socket | str | None = None,
        draw_animation: Clip = None,
        holster_animation: Clip = None,
        reload_animation: Clip = None,
        attack_animation: Clip = None,
        animate: bool = True,
        grab: float = 0.4,
        part: str | None = None,
        camera: bool | None = None,
    ) -> Any:
        """Show a character with its gear, and return its Actor, or the node that was given.

        With no `node`, the body's model is loaded into a new Actor under `render`. That Actor follows a change of body,
        and is cleaned up when the character goes. Hands, holsters and animations default to those in the body's
        definition, unless you give a node of another model, or both a node and a `hand`. `animate=False` leaves all
        animation to the game.

        A weapon takes the first free holster under a tag that it carries, and leaves it at the share `grab` of a draw.
        Each animation is a name, or names by weapon tag, and plays on the Actor's `part` for as long as its action;
        holstering defaults to the draw, backwards. `camera` says whether its aim zooms the camera, and is by default
        true for the first local player.
        """
        if not 0 <= grab <= 1:
            raise ValueError(f"grab is a share of the draw, from 0 to 1, and cannot be {grab}.")
        if camera is None:
            camera = character is next((p.character for p in self._weapons.players.values() if p.local), None)
        clips = {"draw": draw_animation, "holster": holster_animation}
        clips |= {"reload": reload_animation, "attack": attack_animation}
        options = EmbodyOptions(hand, off_hand, holsters, clips if animate else None, grab, part, camera)
        if node is not None:
            before = self._body_of(character)
            self._attach(character, node, options, before.files if before and before.owner.node is node else None)
            return node
        with ExitStack() as on_error:
            on_error.callback((actor := Actor()).cleanup)
            actor.reparent_to(self._attachments.base.render)
            self._load_body(character, actor, options)
            on_error.pop_all()
        return actor

    def disembody(self, character: WeaponCharComponent) -> None:
        """Take a character's gear off its node, and clean up an Actor that `embody` made. The state stays as it is."""
        self._detach(character, successor=None)

    def first_person(
        self, character: WeaponCharComponent, fov: float = 55.0, camera: Node | None = None
    ) -> FirstPerson:
        """Draw an embodied character's arms and weapons in front of `camera`, by default `base.cam`, and hide its body
        from that camera. `fov` is theirs alone, in degrees from top to bottom. The game still places the camera.
        """
        self._embodied(character)  # raises if it has no body
        camera = self._attachments.base.cam if camera is None else camera
        if not (camera and isinstance(camera.node(), Camera)):
            raise AttachmentError(f"First person needs the NodePath of a Camera, such as base.cam, not {camera}.")
        find_body, on_switched = partial(self._embodied, character), partial(self._place_weapons, character)
        made = FirstPerson(find_body, camera, fov, on_switched)
        if before := self._first_persons.get(character):
            before.destroy()
        self._first_persons[character], made.enabled = made, True
        return made

    def support(self, character: WeaponCharComponent, on: bool) -> None:
        """Say whether a body's free hand holds the weapon, as it does by default, or is left to the game's clips."""
        self._embodied(character).supporting = on
        self._update_support_hand(character)

    def view(self, actor: WeaponActor | Loot | None) -> BuildView[Any] | None:
        """The view that shows a weapon or loot. None while the actor is unequipped, or its character has no body."""
        if isinstance(actor, Loot):
            return self._loot.get(actor)
        return self._shown[actor].view if actor in self._shown else None

    def outfit(self, character: WeaponCharComponent) -> BuildView[Outfit] | None:
        """The view of what a character wears. None if it has no body here, or nothing to show."""
        return body.outfit if (body := self._bodies.get(character)) else None

    def garment(self, character: WeaponCharComponent, slot: str) -> AttachmentComponent | None:
        """The component of what a character wears in a slot. None if the slot is empty, or it has no body."""
        view, path = self.outfit(character), worn_at(character.outfit_build, slot, self._attachments.catalog)
        component = view.component(path) if view and path else None
        return None if component is None or component.destroyed else component

    def destroy(self) -> None:
        """Remove everything that it shows. The state stays as it is."""
        for character in list(self._bodies):
            self.disembody(character)
        for source in list(self._connections):
            self._disconnect(source)
        for actor in list(self._shown):
            self._place(actor)
        for loot in list(self._loot):
            self._show_loot(loot)
        self._ground.release()

    def _load_body(self, character: WeaponCharComponent, actor: Actor, options: EmbodyOptions) -> None:
        """Give an Actor that the scene made the model of the character's present body, and put the gear on it."""
        with load_body(self._attachments, character.outfit_build, actor) as files:
            self._attach(character, actor, options, kept := ExitStack())
            kept.push(files.pop_all())

    def _attach(
        self, character: WeaponCharComponent, node: Node, options: EmbodyOptions, files: ExitStack | None
    ) -> None:
        """Move a character's gear to a node. If a socket or an animation is missing, it stays where it was."""
        queue_remount = partial(self._to_remount.setdefault, character, None)
        body = CharacterView(self._attachments, character, node, options, files, queue_remount, self.view)
        self._detach(character, successor=body)
        self._bodies[character] = body
        self._connections[character] = [
            body.owner.on_released.connect(partial(self.disembody, character)),
            character.on_outfit_build_changed.connect(lambda outfit: self._dress(character)),
            character.on_weapons_changed.connect(partial(self._assign_holsters, character)),
            character.on_hands_moved.connect(partial(self._follow_hands, character)),
            character.on_transition.connect(lambda phase: self._follow_hands(character)),
        ]
        body.dress()
        body.assign_holsters()
        self._follow_hands(character)
        self._place_weapons(character)

    def _detach(self, character: WeaponCharComponent, successor: CharacterView | None) -> None:
        if body := self._bodies.pop(character, None):
            self._disconnect(character)
            if first_person := self._first_persons.pop(character, None):
                first_person.destroy()
            body.grips.release()
            body.undress()
            self._place_weapons(character)
            body.release(successor)

    def _add_actor(self, actor: WeaponActor) -> None:
        self._connections[actor] = [
            actor.on_build_changed.connect(partial(self._follow_build, actor)),
            actor.on_moved.connect(partial(self._place, actor)),
            actor.gameplay.on_event.connect(partial(self._follow_action, actor)),
        ]
        self._assign_holsters(actor.character)
        self._place(actor)

    def _remove_actor(self, actor: WeaponActor) -> None:
        self._disconnect(actor)
        self._place(actor)

    def _disconnect(self, source: object) -> None:
        for disconnect in self._connections.pop(source, ()):
            disconnect()

    def _follow_build(self, actor: WeaponActor, change: BuildChange) -> None:
        """Show a weapon's new build, and make its `on_build_complete` wait until the parts have loaded."""
        self._assign_holsters(actor.character)
        self._place(actor)
        self._update_support_hand(actor.character)
        if (view := self.view(actor)) and not view.loaded:
            change.loading.append(Pending(self._loading.setdefault(actor, Completion())))

    def _finish_loading(self, actor: WeaponActor) -> None:
        if actor in self._loading:
            self._loading.pop(actor).finish()

    def _dress(self, character: WeaponCharComponent) -> None:
        body = self._body_of(character)
        if body and body.files and body.name != character.outfit_build.root:
            body.name = ""  # if the new body is faulty, its model may be left, so any next one must load
            with ExitStack() as afterwards:
                if view := self._first_persons.pop(character, None):  # it pauses, and goes on with the new arms
                    afterwards.callback(self._resume_first_person, character, view, view.enabled)
                    view.enabled = False
                self._load_body(character, cast(Actor, body.owner.node), body.options)
        self._to_remount[character] = None
        self._remount()

    def _resume_first_person(self, character: WeaponCharComponent, view: FirstPerson, enabled: bool) -> None:
        self._first_persons[character], view.enabled = view, enabled

    def _show_loot(self, loot: Loot) -> None:
        """Remove the view of some loot, and make a new one if the loot is still on the ground."""
        if view := self._loot.pop(loot, None):
            view.destroy()
        catalog = self._attachments.catalog
        if self in self._connections and self._weapons.loot.get(loot.guid) is loot and loot.item.name in catalog:
            build = loot.item.as_build(catalog)
            view = self._loot[loot] = LootView(self._attachments, self._ground.add_holder(*loot.place), build)
            view.root.on_destroyed.connect(partial(self._queue_remount, loot))

    def _assign_holsters(self, character: WeaponCharComponent | None) -> None:
        if body := self._body_of(character):
            for actor in body.assign_holsters():
                self._place(actor)

    def _follow_hands(self, character: WeaponCharComponent) -> None:
        """Show the present step of a draw or a holstering: the arms, and the weapons that enter or leave the hands."""
        if body := self._body_of(character):
            body.follow_hands()
            before, body.in_hands = body.in_hands, [hand.weapon for hand in character.hands]
            for actor in dict.fromkeys(filter(None, (*before, *body.in_hands))):
                self._place(actor)
            self._update_support_hand(character)

    def _follow_action(self, actor: WeaponActor, event: AttachmentEvent) -> None:
        if event.tag.startswith(("Event.Reload", "Event.Attack")) and (body := self._body_of(actor.character)):
            self._update_support_hand(body.character)
            body.follow_action()
            simulation_of(self._weapons).keep_ticking(body.follow_action)

    def _update_support_hand(self, character: WeaponCharComponent | None) -> None:
        if body := self._body_of(character):
            body.support(self.view(body.character.in_hand))

    def _queue_remount(self, thing: WeaponActor | Loot, root: AttachmentComponent) -> None:
        if thing in self._shown or thing in self._loot:
            self._to_remount[thing] = None

    def _remount(self, dt: float = 0.0) -> None:
        while self._to_remount:
            del self._to_remount[thing := next(iter(self._to_remount))]
            with suppress(AttachmentError):  # the Actor was cleaned up
                if isinstance(thing, WeaponActor):
                    self._place(thing)
                elif isinstance(thing, Loot):
                    self._show_loot(thing)
                elif body := self._body_of(thing):
                    body.dress()

    def _embodied(self, character: WeaponCharComponent) -> CharacterView:
        if (body := self._body_of(character)) is None:
            raise AttachmentError(f"{character!r} has no body in this scene. Call embody first.")
        return body

    def _body_of(self, character: WeaponCharComponent | None) -> CharacterView | None:
        """The character's view, if it has one. A character whose node the game has removed is disembodied here."""
        body = self._bodies.get(character) if character else None
        if body and body.owner.node.is_empty():
            self.disembody(body.character)
            return None
        return body

    def _place_weapons(self, character: WeaponCharComponent) -> None:
        for actor in character.weapons:
            self._place(actor)

    def _place(self, actor: WeaponActor) -> None:
        """Make, move or remove a weapon's view, so that it is in a hand, in a holster, on the ground or nowhere."""
        build, body, shown = actor.build, self._body_of(actor.character), self._shown.get(actor)
        nowhere = actor not in self._connections or actor.definition is None or not (body or actor.place)
        if shown and (nowhere or shown.view.root.destroyed):
            self._shown.pop(actor).destroy()
            shown = None
        if nowhere or build is None:
            self._finish_loading(actor)
            return
        if body:
            owner, (socket, visible) = body.owner, body.socket_of(actor)
        else:
            owner, socket, visible = self._ground.add_holder(*actor.place or ()), Socket(), True
        if shown is None:
            shown = self._shown[actor] = WeaponView(self._attachments, actor, build, owner, socket)
            shown.view.on_loaded.connect(partial(self._finish_loading, actor))
            shown.view.on_loaded.connect(lambda: self._update_support_hand(actor.character))
            shown.view.root.on_destroyed.connect(partial(self._queue_remount, actor))
        shown.show(build, owner, socket)
        shown.set_ground_node(None if body else owner)
        shown.set_visible(visible)
        first_person = self._first_persons.get(body.character) if body else None
        shown.view.muted = bool(first_person and first_person.enabled)
        if body:
            shown.use_camera(body.camera and not shown.view.muted)
