"""The smallest unit of behaviour."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self, TypeAlias

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, SerializeAsAny, ValidationInfo, model_serializer
from pydantic_core import PydanticCustomError

from ..core.plugins import FRAGMENT_PROVIDERS
from ..core.problems import Problem, suggest
from ..core.tags import Tag, fold
from .assets import Asset
from .model import Model

if TYPE_CHECKING:
    from .events import AttachmentEvent

# The scene's classes of these names, which this layer does not import.
Mount: TypeAlias = Any
Preparation: TypeAlias = Any

Provides = Literal["nothing", "effect", "node", "model", "skeleton"]
"""An effect is a node that has no part in the size of an item, such as a beam."""
Placement = Literal["none", "offset", "socket", "pose"]

_TYPES: dict[str, type[Fragment]] = {}


@cache
def fragment_types() -> Mapping[str, type[Fragment]]:
    """The classes that packs may name, by case-folded type. A game's own replace built-in ones of that name."""
    games_own = dict(_TYPES)
    for define_types in FRAGMENT_PROVIDERS:
        define_types()
    _TYPES.update(games_own)
    return _TYPES


def _build_fragment(value: object, info: ValidationInfo) -> object:
    if not isinstance(value, dict):
        return value
    fields = dict(value)
    name = str(fields.pop("type", ""))
    types = fragment_types()
    if (found := types.get(fold(name))) is None:
        fault = f'unknown fragment type "{name}".' if name else 'a fragment needs a "type".'
        raise PydanticCustomError("fragment_type", "{text}", {"text": fault + suggest(name, types, "Known types")})
    return found.__pydantic_validator__.validate_python(fields, context=info.context)


def _assets_in(value: object) -> Iterator[Asset]:
    if isinstance(value, Asset):
        yield value
    elif isinstance(value, BaseModel) and not isinstance(value, Fragment):  # children answer for themselves
        yield from _assets_in(vars(value))
    elif isinstance(value, dict | tuple | list | set | frozenset):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _assets_in(item)


AnyFragment = Annotated[SerializeAsAny["Fragment"], BeforeValidator(_build_fragment)]


class Fragment(Model):
    """Does one thing while mounted. `class Spin(Fragment, type="spin")` makes a type that packs can name.

    A fragment is shared by everything that mounts it, so whatever one use creates belongs to its `Mount`.
    """

    model_config = ConfigDict(validate_default=True)  # so that a default path becomes an Asset

    type_name: ClassVar[str] = ""
    """What a pack writes as the `type` of this class."""
    overlaps: ClassVar[bool] = False
    """Whether it may stay applied until its successor has been. Then a failed swap does not disturb it at all."""

    provides: ClassVar[Provides] = "nothing"
    """What it puts in the scene for its children."""
    naming_keys: ClassVar[tuple[str, ...]] = ()
    """Its keys that name something in a model. `check` tries each name on its own, and so finds every wrong one."""

    tag: Tag = Field("", validate_default=False, description="Identifies this fragment in lookups, such as Mesh.Scope.")
    children: tuple[AnyFragment, ...] = Field((), description="Fragments that are given this one's mesh.")

    def __init_subclass__(cls, type: str = "", **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "overlaps" not in vars(cls) and not cls.__module__.startswith("attachment_runtime."):
            cls.overlaps = False  # a game's subclass of a built-in may well do more than it
        if type:
            cls.type_name = type
            _TYPES[fold(type)] = cls

    @model_serializer(mode="wrap")
    def _with_type(self, serialize: Any) -> Any:
        return {"type": self.type_name, **serialize(self)}

    def soft_refs(self) -> Iterator[Asset]:
        """The files to load before `apply`. By default, every asset in this fragment's own fields."""
        return _assets_in(vars(self))

    def prepare(self, preparation: Preparation) -> Iterator[None]:
        """Do slow work ahead of `apply`, yielding wherever it may pause for a frame. It is skipped when blocking."""
        return iter(())

    def apply(self, mount: Mount) -> None:
        """Take effect. The soft references are loaded. If this raises, all that went through `mount` is undone."""

    def remove(self, mount: Mount) -> None:
        """Undo whatever `mount` does not know about. Children are removed before their parent."""

    def on_hidden(self, mount: Mount) -> None:
        """Stop whatever shows outside the fragment's own nodes: the component is no longer visible."""

    def on_event(self, mount: Mount, event: AttachmentEvent) -> None:
        """React to an event that reached the component."""

    def for_check(self) -> Fragment | None:
        """What `check` mounts for it, outside any game. With None, only its keys and files are checked."""
        return None

    def check(self, mount: Mount) -> Iterator[Problem]:
        """What `check` should report about it, now that it has been mounted without an error."""
        return iter(())

    def placement(self) -> Placement:
        """What places it. With "offset" or "socket", `preview` can nudge its `pos`, `hpr` and `scale`."""
        return "none"

    def hidden_meshes(self) -> tuple[str, ...]:
        """The meshes that it must find on whatever carries it, for `check` to look for."""
        return ()

    def for_picture(self) -> Fragment | None:
        """What stands for it in an icon. With None, it and its children are left out."""
        return self

    def without_owner(self, on_owner: bool, has_leader: bool) -> Fragment | None:
        """What stands for it with nothing to mount on. With None, it is left out and its children stay.

        `on_owner` says that no ancestor provides a node, and `has_leader` that its parent provides a skeleton.
        """
        return self

    def changed(self, **fields: object) -> Self:
        """A copy with other values."""
        return self.model_copy(update=fields)
