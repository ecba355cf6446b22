"""Which shaders let rigid parts be merged. test_batching_is_invisible.py draws one that does not."""

import pytest
from panda3d.core import RenderState, Shader, ShaderAttrib

from attachment_runtime.mesh.model_space import reads_model_space

HEAD = "#version 120\nuniform mat4 p3d_ModelViewProjectionMatrix, p3d_ModelMatrix;\nattribute vec4 p3d_Vertex;\n"
PLACED = "gl_Position = p3d_ModelViewProjectionMatrix * p3d_Vertex;"


def reads(body, before="", fragment="void main() {}"):
    shader = Shader.make(Shader.SL_GLSL, f"{HEAD}{before}\nvoid main() {{ {body} }}", fragment)
    return reads_model_space(RenderState.make(ShaderAttrib.make(shader)))


@pytest.mark.parametrize(
    "body",
    [
        PLACED + " // local = p3d_Vertex;\n",
        PLACED + "world = (p3d_ModelMatrix * vec4(p3d_Vertex.xyz, 1.0)).xyz;",
        "mat4 skin = p3d_TransformTable[0]; vec4 at = skin * p3d_Vertex;" + PLACED.replace("p3d_Vertex", "at"),
    ],
)
def test_a_shader_that_only_places_its_vertices_cannot_tell(body):
    assert not reads(body)


@pytest.mark.parametrize(
    "more",
    [
        "local = p3d_Vertex.xyz;",
        "vec4 at = p3d_Vertex; height = at.z;",
        "vec4 at = p3d_Vertex; at.x += sin(time);",
        "world = p3d_ModelMatrix * wind * p3d_Vertex;",
        "world = p3d_ModelMatrix * (p3d_Vertex + vec4(p3d_Normal, 0));",
        "origin = p3d_ModelMatrix[3];",
        "origin = p3d_ModelMatrix * vec4(0, 0, 0, 1);",
        "eye = p3d_ModelViewMatrixInverse[3];",
        "if (p3d_Vertex.z > 1) hide();",
        "local = gl_Vertex;",
    ],
)
def test_any_other_use_of_the_models_space_can(more):
    assert reads(PLACED + more)


def test_so_can_a_macro_or_a_later_stage():
    assert reads(PLACED + "local = HERE;", before="#define HERE p3d_Vertex")
    assert reads(PLACED, fragment="uniform mat4 p3d_ModelMatrixInverse; void main() {}")


def test_simplepbr_cannot_tell(base, shading):
    shading("simplepbr")
    assert base.render.get_shader() and not reads_model_space(base.render.get_state())
