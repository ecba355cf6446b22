"""Tells whether a shader could notice that rigid meshes were merged, which moves their vertices into another space.

A dissolve or a sway reads a vertex's place in its own model. Most shaders only carry it to the world or the camera.
That must be plain from the text: whatever is not understood here counts as noticing.
"""

import re
from functools import lru_cache
from typing import Any

from panda3d.core import RenderState, Shader, ShaderAttrib

_LATER_STAGES = Shader.ST_tess_control, Shader.ST_tess_evaluation, Shader.ST_geometry, Shader.ST_fragment
_VECTORS = {"p3d_Vertex", "p3d_Normal", "p3d_Tangent", "p3d_Binormal"}
_OUT_OF_MODEL = {
    f"p3d_{space}Matrix{kind}"
    for space in ("Model", "ModelView", "ModelViewProjection", "Normal")
    for kind in ("", "InverseTranspose")
}
_OF_MODEL = re.compile(r"\b(?:p3d_Model|p3d_NormalMatrix|gl_ModelView|gl_Normal|gl_Vertex|ftransform)\w*|\w*_model\b")
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_INPUT = re.compile(r"(layout\s*\(.*\)\s*)?(uniform|attribute|in)\s[\w\s,\[\]]*")
_ASSIGNMENT = re.compile(r"(\w+\s+)?(\w+)\s*=(.*)", re.DOTALL)
_LINEAR = re.compile(r"\b(normalize|mat3|vec3|vec4)\b|\.xyz\b|,\s*[01](\.0*)?\s*\)|[\s*()]")
"""What may stand between the matrices and the vector of a product."""


def reads_model_space(state: RenderState) -> bool:
    """Whether the state has a shader whose picture may depend on a mesh's own coordinates."""
    shading: Any = state.get_attrib(ShaderAttrib)
    if shading is None or (shader := shading.get_shader()) is None:
        return False
    return _reads(shader.get_text(Shader.ST_vertex), "\n".join(map(shader.get_text, _LATER_STAGES)))


@lru_cache(maxsize=64)
def _reads(vertex_stage: str, later_stages: str) -> bool:
    code = _COMMENT.sub(" ", vertex_stage).replace("p3d_Tangent.w", "handedness")
    macros = "\n".join(re.findall(r"#.*", code))
    hidden_by_macros = {"include", *_VECTORS} & set(re.findall(r"\w+", macros))
    if "p3d_Vertex" not in code or hidden_by_macros or _OF_MODEL.search(later_stages + macros):
        return True
    vectors, placing, skinning = set(_VECTORS), set(_OUT_OF_MODEL), {"p3d_TransformTable"}
    for statement in map(str.strip, re.split(r"[;{}]", re.sub(r"#.*", "", code))):
        if _INPUT.fullmatch(statement):
            continue
        words, assignment = set(re.findall(r"\w+", statement)), _ASSIGNMENT.fullmatch(statement)
        if not (words & (vectors | placing) or _OF_MODEL.search(statement)):
            if words & skinning:
                skinning.update(re.findall(r"(\w+)\s*\+?=", statement))
            continue
        if assignment is None:
            return True
        declared, name, factors = assignment[1], assignment[2], set(_LINEAR.sub(" ", assignment[3]).split())
        has_vector, is_placed = bool(factors & vectors), bool(factors & placing)
        if factors - vectors - placing - skinning or not (declared or (has_vector and is_placed)):
            return True
        if has_vector != is_placed:  # a local variable that is still of the model
            (vectors if has_vector else placing).add(name)
    return False
