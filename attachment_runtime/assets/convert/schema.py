"""The part of glTF 2.0 that we read. Decoding into these types is the first check of a file."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

Index = Annotated[int, Meta(ge=0)]
Vec3 = tuple[float, float, float]
Vec4 = tuple[float, float, float, float]
ComponentType = Literal[5120, 5121, 5122, 5123, 5125, 5126]


class _Object(Struct, rename="camel", kw_only=True):
    name: str | None = None
    extras: Any = None
    extensions: dict[str, Any] = {}


class Buffer(_Object):
    byte_length: Index
    uri: str | None = None


class BufferView(_Object):
    buffer: Index
    byte_length: Index
    byte_offset: Index = 0
    byte_stride: Index = 0


class Meshopt(BufferView, kw_only=True):
    count: Index
    mode: Literal["ATTRIBUTES", "TRIANGLES", "INDICES"]
    filter: Any = None


class Draco(_Object):
    buffer_view: Index
    attributes: dict[str, Index]


class SparsePart(_Object):
    buffer_view: Index
    byte_offset: Index = 0
    component_type: Literal[5121, 5123, 5125] = 5125


class Sparse(_Object):
    count: Index
    indices: SparsePart
    values: SparsePart


class Accessor(_Object):
    component_type: ComponentType
    count: Index
    type: Literal["SCALAR", "VEC2", "VEC3", "VEC4", "MAT2", "MAT3", "MAT4"]
    buffer_view: Index | None = None
    byte_offset: Index = 0
    normalized: bool = False
    sparse: Sparse | None = None


class Image(_Object):
    uri: str | None = None
    buffer_view: Index | None = None


class Sampler(Struct, rename="camel", frozen=True):
    mag_filter: int = 9729
    min_filter: int = 9987
    wrap_s: int = 10497
    wrap_t: int = 10497


class Texture(_Object):
    source: Index | None = None
    sampler: Index | None = None


class TextureUse(_Object):
    index: Index
    tex_coord: Index = 0


class MetallicRoughness(_Object):
    base_color_factor: Vec4 = (1.0, 1.0, 1.0, 1.0)
    base_color_texture: TextureUse | None = None
    metallic_factor: float = 1.0
    roughness_factor: float = 1.0
    metallic_roughness_texture: TextureUse | None = None


class SpecularGlossiness(_Object):
    diffuse_factor: Vec4 = (1.0, 1.0, 1.0, 1.0)
    diffuse_texture: TextureUse | None = None
    specular_factor: Vec3 = (1.0, 1.0, 1.0)
    glossiness_factor: float = 1.0
    specular_glossiness_texture: TextureUse | None = None


class Material(_Object):
    pbr_metallic_roughness: MetallicRoughness = field(default_factory=MetallicRoughness)
    normal_texture: TextureUse | None = None
    emissive_texture: TextureUse | None = None
    emissive_factor: Vec3 = (0.0, 0.0, 0.0)
    alpha_mode: Literal["OPAQUE", "MASK", "BLEND"] = "OPAQUE"
    alpha_cutoff: float = 0.5
    double_sided: bool = False


class Primitive(_Object):
    attributes: dict[str, Index]
    indices: Index | None = None
    material: Index | None = None
    mode: Literal[0, 1, 2, 3, 4, 5, 6] = 4
    targets: list[dict[str, Index]] = []


class GltfMesh(_Object):
    primitives: list[Primitive]
    weights: list[float] = []


class GltfNode(_Object):
    children: list[Index] = []
    mesh: Index | None = None
    skin: Index | None = None
    matrix: Annotated[list[float], Meta(min_length=16, max_length=16)] | None = None
    translation: Vec3 = (0.0, 0.0, 0.0)
    rotation: Vec4 = (0.0, 0.0, 0.0, 1.0)
    scale: Vec3 = (1.0, 1.0, 1.0)
    weights: list[float] = []


class GltfSkin(_Object):
    joints: Annotated[list[Index], Meta(min_length=1)]
    inverse_bind_matrices: Index | None = None


class AnimationSampler(_Object):
    input: Index
    output: Index
    interpolation: Literal["LINEAR", "STEP", "CUBICSPLINE"] = "LINEAR"


class Target(_Object):
    path: str
    node: Index | None = None


class Channel(_Object):
    sampler: Index
    target: Target


class Animation(_Object):
    channels: list[Channel] = []
    samplers: list[AnimationSampler] = []


class GltfScene(_Object):
    nodes: list[Index] = []


class Gltf(_Object):
    extensions_required: list[str] = []
    extensions_used: list[str] = []
    scene: Index = 0
    scenes: list[GltfScene] = []
    nodes: list[GltfNode] = []
    meshes: list[GltfMesh] = []
    skins: list[GltfSkin] = []
    animations: list[Animation] = []
    materials: list[Material] = []
    textures: list[Texture] = []
    images: list[Image] = []
    samplers: list[Sampler] = []
    accessors: list[Accessor] = []
    buffer_views: list[BufferView] = []
    buffers: list[Buffer] = []


class Header(Struct):
    """Read first, since a glTF 1.0 file fits none of the types above."""

    class About(Struct):
        version: str | float

    asset: About
