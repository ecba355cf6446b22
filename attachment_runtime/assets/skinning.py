"""Keeps off the graphics card the meshes that a skinning shader would draw wrongly."""

from typing import Any

from panda3d.core import NodePath, ShaderAttrib

GPU_JOINTS = 100
"""The size of simplepbr's table of joints."""
ON_CPU = ShaderAttrib.make().set_flag(ShaderAttrib.F_hardware_skinning, False)


def limit_gpu_skinning(model: "NodePath[Any]") -> None:
    """Has Panda3D itself skin each geom with morph targets or too many joints. A .bam file cannot hold this state."""
    for path in model.find_all_matches("**/+GeomNode"):
        node: Any = path.node()
        for index, geom in enumerate(node.get_geoms()):
            data = geom.get_vertex_data()
            blends = data.get_transform_blend_table()
            if data.get_slider_table() or (blends and blends.get_num_transforms() > GPU_JOINTS):
                # simplepbr's shadow pass has an override of 1.
                node.set_geom_state(index, node.get_geom_state(index).set_attrib(ON_CPU, 1))
