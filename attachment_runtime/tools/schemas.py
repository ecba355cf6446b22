"""JSON Schemas for the files that people edit, made from the same models that read them."""

import json
from pathlib import Path
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, models_json_schema
from pydantic_core import core_schema

from ..builds.storage import FORMAT
from ..content.fragment import fragment_types
from ..content.model import Model
from ..content.pack import FORMAT as PACK_FORMAT
from ..content.pack import KINDS, Manifest

Schema = dict[str, Any]

SCHEMAS = "schemas"
_DRAFT = "http://json-schema.org/draft-07/schema#"  # the newest that TOML editors all read


class _ForToml(GenerateJsonSchema):
    """Adapts pydantic's schemas for TOML editors: TOML has no null, and draft 7 has no `prefixItems`."""

    def nullable_schema(self, schema: core_schema.NullableSchema) -> Schema:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> Schema:
        return {key: value for key, value in super().default_schema(schema).items() if value is not None}

    def encode_default(self, default: Any) -> Any:
        return super().encode_default(dict(default) if isinstance(default, dict) else default)

    def tuple_schema(self, schema: core_schema.TupleSchema) -> Schema:
        result = super().tuple_schema(schema)
        if items := result.pop("prefixItems", None):
            result["items"] = items[0] if all(item == items[0] for item in items) else items
        return result

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def schema_files() -> dict[str, bytes]:
    """The contents of each schema's file, by file name."""
    return {f"{name}.schema.json": (json.dumps(data, indent=2) + "\n").encode() for name, data in schemas().items()}


def pack_scaffold(pack: Path, has_settings: bool) -> dict[Path, bytes]:
    """The files that a new pack starts with: the schemas that it lacks, and a pack.toml unless it `has_settings`."""
    wanted = {pack / SCHEMAS / name: data for name, data in schema_files().items()}
    if not has_settings:
        wanted[pack / "pack.toml"] = f"#:schema ./{SCHEMAS}/pack.schema.json\nformat = {PACK_FORMAT}\n".encode()
    return {path: data for path, data in wanted.items() if not path.exists()}


def schemas() -> dict[str, Schema]:
    manifest = Manifest.model_json_schema(ref_template="#/definitions/{model}", schema_generator=_ForToml)
    manifest["definitions"] = manifest.pop("$defs")
    return {"definition": _definition(), "pack": {"$schema": _DRAFT, **manifest}, "build": _build()}


def _definition() -> Schema:
    types = {model.type_name: model for model in fragment_types().values()}
    references, shared = models_json_schema(
        [(model, "validation") for model in (*KINDS.values(), *types.values())],
        ref_template="#/definitions/{model}",
        schema_generator=_ForToml,
    )
    definitions = shared["$defs"]

    def choice(key: str, models: dict[str, type[Model]], default: str | None = None) -> list[Schema]:
        """Alternatives that `key` tells apart."""
        for name, model in models.items():
            own = definitions[references[model, "validation"]["$ref"].rpartition("/")[2]]
            own["properties"] = {key: {"const": name, "description": own.get("description", name)}, **own["properties"]}
            if name != default:
                own["required"] = [key, *own.get("required", ())]
        return [references[model, "validation"] for model in models.values()]

    kinds = choice("kind", dict(KINDS), "attachment")
    definitions["Fragment"] = {"description": "Does one thing while mounted.", "oneOf": choice("type", dict(types))}
    about = "An attachment, a weapon, a weapon's part or a body. It is named after its file."
    # What a file that extends another may leave out, its kind included, depends on that other.
    extends = {"type": "string", "description": "A definition whose keys this one starts from."}
    kinds.append({"type": "object", "required": ["extends"], "properties": {"extends": extends}})
    return {"$schema": _DRAFT, "title": "Definition", "description": about, "oneOf": kinds, "definitions": definitions}


def _build() -> Schema:
    def by_slot(kind: str, description: str) -> Schema:
        return {"type": "object", "additionalProperties": {"type": kind}, "description": description}

    return {
        "$schema": _DRAFT,
        "title": "Build",
        "description": "A weapon or a body, and the parts in its slots.",
        "type": "object",
        "oneOf": [{"required": ["weapon"]}, {"required": ["body"]}],
        "additionalProperties": False,
        "properties": {
            "format": {"type": "integer", "minimum": 1, "maximum": FORMAT, "description": "The format's version."},
            "guid": {"type": "string", "description": "Tells this weapon from others of the same build."},
            "weapon": {"type": "string", "description": "The weapon's name."},
            "body": {"type": "string", "description": "For an outfit, the body's name."},
            "looks": by_slot("object", 'By path, where "" is the whole build: colors, textures and morphs by name.'),
            "data": by_slot("object", "By path, the game's own values."),
            "parts": by_slot("string", 'Parts by their path of slots, such as "handguard/left".'),
            "positions": by_slot("number", "By path, how many metres a part is slid along its rail."),
        },
    }
