"""Fields and event conventions that several fragment types share."""

from math import inf
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from pydantic import ConfigDict, Field

from ..content import AttachmentEvent, Fragment, ModelFile
from ..content.fragment import Placement, Provides
from ..content.model import Color as Color
from ..content.model import Model, Scale, Vector
from ..core.frozen import EMPTY
from ..core.names import find_name

if TYPE_CHECKING:
    from ..scene import Mount as Mount
    from ..scene.preparation import Preparation as Preparation
else:  # the real ones import Panda3D, which a server that only reads packs does without
    Mount = Preparation = object

AIM = "Event.Aim"


WHITE = (1.0, 1.0, 1.0, 1.0)


class BuiltInFragment(Fragment):
    """The base of the library's own fragment types, which the tools may mount outside a game."""

    model_config = ConfigDict(validate_default=False)  # ours are valid, and large packs load faster
    overlaps: ClassVar[bool] = True

    def for_check(self) -> Fragment | None:
        return self if self.overlaps else None  # a game's subclass may need the game


class PlacedFragment(BuiltInFragment):
    """A fragment that puts something in the scene."""

    provides: ClassVar[Provides] = "node"
    naming_keys: ClassVar[tuple[str, ...]] = ("socket",)

    socket: str | None = Field(None, description="A joint or node of the parent's mesh, or else of the owner.")
    pos: Vector = Field((0, 0, 0), description="Offset: right, forward, up.")
    hpr: Vector = Field((0, 0, 0), description="Heading, pitch and roll, in degrees.")
    scale: Scale = Field((1, 1, 1), description="One factor, or one for each axis.")

    def placement(self) -> Placement:
        return "offset" if self.socket is None else "socket"

    def without_owner(self, on_owner: bool, has_leader: bool) -> Fragment | None:
        return self.changed(socket=None) if on_owner and self.socket is not None else self


class Adjustment(Model):
    """What a mesh has instead on one body."""

    model: ModelFile | None = Field(None, description="Another model.")
    pos: Vector | None = Field(None, description="Another offset.")
    hpr: Vector | None = Field(None, description="Another heading, pitch and roll.")
    scale: Scale | None = Field(None, description="Another scale.")


class MeshFragment(PlacedFragment):
    """A fragment that shows a model."""

    provides: ClassVar[Provides] = "model"
    naming_keys: ClassVar[tuple[str, ...]] = ("socket", "meshes")

    model: ModelFile = Field(description="A .glb, .gltf, .vrm, .fbx, .obj, .bam or .egg file.")
    meshes: tuple[str, ...] = Field((), description="Show only the meshes of these names.")
    bodies: dict[str, Adjustment] = Field(EMPTY, description="By the name of a body, the keys that differ on it.")


Mesh = TypeVar("Mesh", bound=MeshFragment)


def adjusted_for_body(mesh: Mesh, where: Mount | Preparation) -> Mesh:
    """The fragment with its adjustment, if it has one, for the body that it is going on."""
    if mesh.bodies and (adjustment := find_name(mesh.bodies, where.body)):
        return mesh.changed(**{key: value for key, value in vars(adjustment).items() if value is not None})
    return mesh


def attach_empty(fragment: PlacedFragment, mount: Mount, name: str) -> Any:
    """A new, empty NodePath at the fragment's place."""
    from panda3d.core import NodePath

    return mount.attach(NodePath(name), fragment.socket, fragment.pos, fragment.hpr, fragment.scale)


def switched(event: AttachmentEvent, is_on: bool) -> bool:
    """The state that a toggle event asks for: its Value.Active, or else the opposite of the present one."""
    return bool(event.value("Value.Active", not is_on))


def duration(event: AttachmentEvent) -> float | None:
    """The event's Value.Duration: how many seconds the action that it begins will last. None if it does not say."""
    return seconds if 0 < (seconds := event.value("Value.Duration")) < inf else None


def cancels(event: AttachmentEvent, action: str) -> bool:
    """Whether an event cancels an action, as Event.ReloadCancelled cancels Event.Reload."""
    return event.matches(f"{action}Cancelled")


def is_local_aim(mount: Mount, event: AttachmentEvent) -> bool:
    """Whether the local player is aiming with this optic. Other players, and hidden optics, leave the view alone."""
    return mount.shown and event.matches(AIM) and bool(event.value("Value.Local", 1))
