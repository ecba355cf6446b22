"""The kinds of definition that have keys of their own: weapons and bodies, which are roots of builds, and parts."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field, field_validator

from ..core.frozen import EMPTY, FrozenDict
from ..core.roles import role_named
from ..core.tags import Tag
from .definition import AttachmentDefinition
from .slots import keyed_by_name, refuse_repeats
from .stats import Amount


class RootDefinition(AttachmentDefinition):
    """What a build starts from. It fits no slot."""

    stats: Annotated[dict[str, Amount], keyed_by_name("stats")] = Field(
        {}, description="Base values. A stat with none starts at its default, or else at 0."
    )


class WeaponMaster(RootDefinition):
    """A weapon, before any part is fitted."""

    kind: ClassVar[str] = "weapon"


class BodyDefinition(RootDefinition):
    """A character, before anything is worn: the root of an outfit."""

    kind: ClassVar[str] = "body"

    joints: dict[str, Annotated[str, Field(min_length=1)]] = Field(
        EMPTY, description="Joint names by role, where the skeleton's own names would mislead."
    )
    hand: str | None = Field(None, description="The socket that holds a weapon. On a humanoid, its right hand.")
    off_hand: str | None = Field(None, description="The socket that holds a second weapon.")
    holsters: dict[Tag, str | tuple[str, ...]] = Field(
        EMPTY, description="By weapon tag, the socket or sockets where a weapon is kept while it is put away."
    )
    actions: dict[Literal["draw", "holster", "reload", "attack"], str | dict[Tag, str]] = Field(
        EMPTY, description="For each action, the animation that it plays, or a table of animations by weapon tag."
    )

    @field_validator("joints")
    @classmethod
    def _distinct_roles(cls, joints: dict[str, str]) -> dict[str, str]:
        roles = [role_named(role) for role in joints]
        refuse_repeats(roles, "roles")
        return FrozenDict(zip(roles, joints.values(), strict=True))


class WeaponPart(AttachmentDefinition):
    """Something that fits a weapon's slot, and may convert the weapon."""

    kind: ClassVar[str] = "part"

    replaces_tags: tuple[Tag, ...] | None = Field(
        None, description="For a conversion kit: other rules see these instead of the weapon's own tags."
    )
    replaces_mesh: bool = Field(
        False, description="For a conversion kit: this part's fragments are shown instead of the weapon's."
    )
