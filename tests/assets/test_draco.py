"""A Draco attribute is read as its accessor says, whichever type the decoder hands it over in."""

import DracoPy
import numpy as np
import pytest

from attachment_runtime.assets.convert.document import Document
from attachment_runtime.assets.sources import Sources
from tests.support.gltf_builder import Gltf


@pytest.mark.parametrize(
    ("component", "normalized", "stored", "expected"),
    [
        (5121, True, np.uint8(51), 0.2),
        (5123, True, np.uint16(13107), 0.2),
        (5123, False, np.uint16(300), 300),
        (5120, True, np.float32(-127), -1),  # signed integers are decoded as floats
        (5122, True, np.float32(-16384), -0.5),
        (5122, True, np.float32(-0.5), -0.5),
        (5126, False, np.float32(2.5), 2.5),
    ],
)
def test_every_type_gives_its_value(tmp_path, component, normalized, stored, expected):
    gltf, points = Gltf().box("Box"), np.eye(3, dtype=np.float32)
    data = DracoPy.encode(points, np.array([(0, 1, 2)]), generic_attributes={7: np.full((3, 4), stored)})
    accessor = {"componentType": component, "normalized": normalized, "count": 3, "type": "VEC4"}
    (primitive,) = gltf.json["meshes"][0]["primitives"]
    primitive["attributes"]["COLOR_0"] = gltf.add("accessors", accessor)
    packed = {"bufferView": gltf.view(data), "attributes": {"COLOR_0": 7}}
    primitive["extensions"] = {"KHR_draco_mesh_compression": packed}
    document = Document(Sources(str(gltf.write(tmp_path / "a.glb")), None))
    rows = document.accessor(document.gltf.meshes[0].primitives[0].attributes["COLOR_0"], 4)
    assert np.allclose(rows, expected, atol=1e-4)
