"""A definition as applied to one component."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ..assets import AssetHandle
from ..content import Asset, AttachmentDefinition, AttachmentError, Fragment, WeaponPart
from ..content.toml_file import Location
from ..core.signals import log
from ..core.tags import fold, matches
from ..mesh.restyle import Layer
from ..rig.nodes import MissingMeshError, Node
from ..rig.prototypes import Prototype
from ..rig.sockets import Sockets, WrittenSockets, take_seat

WEAPON_KINDS = ("weapon", "part")
Handles = dict[Asset, AssetHandle]
MakeMount = Callable[["AppliedFragment"], object]


def is_build_root(definition: AttachmentDefinition) -> bool:
    """Whether it is a weapon or a body, or a part that is shown in place of a weapon."""
    return definition.kind in ("weapon", "body") or (isinstance(definition, WeaponPart) and definition.replaces_mesh)


class AppliedFragment:
    """What one fragment has made on one component, and the list that undoes it. Its `mount` adds to both."""

    # Defaults on the class keep it cheap to make.
    mount: Any = None
    node: Node | None = None
    """The first node that it put in the scene. Its child fragments attach to this."""
    model: Sockets | None = None
    """The sockets and rigs of the model that it shows, if it shows one."""
    garment: Prototype | None = None
    """The prototype that the model is a copy of, if it is worn."""
    names: frozenset[str] | None = None
    """The model's node names, case-folded. None once the game has been given the node, and may have changed them."""
    meshes: Sequence[str] = ()
    """The meshes that were picked from a rigid model's file, if it does not show them all."""
    spawned: tuple[object, ...] = ()
    removed = False

    def __init__(self, attachment: Attachment, fragment: Fragment, parent: AppliedFragment | None) -> None:
        self.attachment, self.fragment = attachment, fragment
        self.parent: AppliedFragment | None = parent if parent is None or parent.node is not None else parent.parent
        """The nearest ancestor that has a node."""
        self.undo: list[Callable[[], object]] = []

    @property
    def model_parent(self) -> AppliedFragment | None:
        """The nearest ancestor that shows a model."""
        return self.parent if self.parent is None or self.parent.model else self.parent.model_parent

    def remove(self, applied: bool = True) -> None:
        """Undo everything, last first. `Fragment.remove` is called only if it was `applied` without an error."""
        self.removed = True
        if applied:
            self.undo.append(lambda: self.fragment.remove(self.mount))
        while self.undo:
            try:
                self.undo.pop()()
            except Exception:
                log.exception("Removing %r raised", self.fragment)
        self.spawned = ()
        self.node = self.model = self.garment = self.mount.state = self.mount.actor = None
        self.mount = None


class Attachment:
    """A definition as shown by one component. Making one applies every fragment, or raises and undoes them all."""

    uses_owner = False
    """True if a fragment used the owner's meshes or joints, and so must be applied again on another owner."""
    stale = False
    """True if the component changed owner and must be applied again."""
    origin: Node | None = None
    """The node that carries the definition's `[sockets]` if its whole model moves. Otherwise the component's does."""

    def __init__(self, definition: AttachmentDefinition, handles: Handles, make_mount: MakeMount) -> None:
        self.definition, self.handles, self._make_mount = definition, handles, make_mount
        self.fragments: list[AppliedFragment] = []
        """Parents before children."""
        self.external_nodes: list[Node] = []
        """Its nodes that are not under the component's own node, such as garments."""
        self.overrides: list[tuple[tuple[str, ...], Layer | None]] = []
        """The owner's meshes that it hides, or with a layer paints."""
        self.unchecked_hides: list[str] = []
        """Names of meshes to hide, which can be checked only once all of its parts have loaded."""
        try:
            self._apply(definition.fragments, None, ("fragments",))
            if definition.sockets and self.models:
                self._check_sockets()
        except BaseException:
            self.remove()
            raise

    @property
    def models(self) -> list[Sockets]:
        return [applied.model for applied in self.fragments if applied.model]

    def remove(self) -> None:
        while self.fragments:
            self.fragments.pop().remove()
        self.external_nodes.clear()
        self.overrides.clear()

    def find(self, tag: str) -> list[AppliedFragment]:
        """Those that match a fragment tag: exact ones first, then other letter cases, then descendants."""
        found = [each for each in self.fragments if matches(each.fragment.tag, tag)]
        return sorted(found, key=lambda each: (each.fragment.tag != tag, fold(each.fragment.tag) != fold(tag)))

    def call_fragments(self, method: str, *arguments: object) -> None:
        """Call the named method of every fragment, with its mount. An exception is logged, and the rest still run."""
        for each in tuple(self.fragments):
            try:
                if not each.removed:
                    getattr(each.fragment, method)(each.mount, *arguments)
            except Exception:
                log.exception("%s: %s.%s raised", self.definition.id, type(each.fragment).__name__, method)

    def _apply(self, fragments: Sequence[Fragment], parent: AppliedFragment | None, location: Location) -> None:
        for index, fragment in enumerate(fragments):
            applied = AppliedFragment(self, fragment, parent)
            applied.mount = self._make_mount(applied)
            try:
                fragment.apply(applied.mount)
            except Exception as error:
                applied.remove(applied=False)
                raise self._explain(error, fragment, (*location, index)) from error
            self.fragments.append(applied)
            if fragment.children:
                self._apply(fragment.children, applied, (*location, index, "children"))

    def _check_sockets(self) -> None:
        """Raise if one of the definition's `[sockets]` is on a joint or node that its models lack."""
        models, problems = self.models, []
        written = WrittenSockets(models[0].root, self.definition, models[0].skeletons, list)
        for name in self.definition.sockets:
            try:
                if on := written.resolve(name)[0]:
                    take_seat(models, on, "").remove()
            except AttachmentError as error:
                problems.append(self.definition.problem(error.problems[0].message, "sockets", name, "on"))
        if problems:
            raise AttachmentError(problems)

    def _explain(self, error: Exception, fragment: Fragment, location: Location) -> AttachmentError:
        """The error, with the file and line of the fragment that raised it."""
        if not isinstance(error, AttachmentError):
            name = fragment.type_name or type(fragment).__name__
            message = f"the {name} fragment raised {type(error).__name__}: {error}"
            return AttachmentError(self.definition.problem(message, *location))
        problems = (self.definition.problem(item.message, *location, error.key) for item in error.problems)
        return MissingMeshError(problems) if isinstance(error, MissingMeshError) else AttachmentError(problems)
