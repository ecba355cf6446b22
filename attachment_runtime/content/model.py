"""The base of everything that a pack file holds."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

# Strict, so that `true` and "4" are reported rather than read as numbers.
Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Positive = Annotated[Number, Field(gt=0)]
Vector = tuple[Number, Number, Number]


def _per_axis(scale: object) -> object:
    return (scale,) * 3 if isinstance(scale, int | float) else scale


def _refuse_zero(scale: Vector) -> Vector:
    if 0 in scale:
        raise ValueError("a scale cannot be zero")
    return scale


Scale = Annotated[
    Vector, BeforeValidator(_per_axis, json_schema_input_type=float | Vector), AfterValidator(_refuse_zero)
]
Color = Annotated[
    tuple[Annotated[Number, Field(ge=0)], ...],
    Field(min_length=3, max_length=4),
    AfterValidator(lambda color: (*color, 1.0)[:4]),
]


class Model(BaseModel):
    """Immutable, so that every user shares one instance. An unknown key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        copy = super().model_copy(update=update, deep=deep)
        for cached in vars(copy).keys() - type(self).model_fields.keys():  # worked out from the old fields
            del vars(copy)[cached]
        return copy
