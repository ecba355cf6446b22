"""One small shape as OBJ, FBX, Draco and meshopt."""

import DracoPy
import meshopt
import numpy as np

from tests.support.gltf_builder import Gltf

OBJ = "mtllib {}\no Blade\nv 0 0 0\nv 1 0 0\nv 1 2 0\nv 0 2 \\\n3\nvt 0 0\nusemtl Stahl ü\nf 1/1 2/1 3/1 4/1\n"
MTL = "newmtl Stahl ü\nKd 0.5 0.25 0\n"
FBX = """; FBX 7.4.0 project file
FBXHeaderExtension:  {
 FBXVersion: 7400
}
GlobalSettings:  {
 Properties70:  {
  P: "UpAxis", "int", "Integer", "",2
  P: "CoordAxis", "int", "Integer", "",0
  P: "FrontAxis", "int", "Integer", "",1
  P: "FrontAxisSign", "int", "Integer", "",-1
  P: "UnitScaleFactor", "double", "Number", "",1
 }
}
Objects:  {
 Geometry: 1, "Geometry::", "Mesh" {
  Vertices: *9 {
   a: 0,0,0,100,0,0,0,200,300
  }
  PolygonVertexIndex: *3 {
   a: 0,1,-3
  }
  LayerElementMaterial: 0 {
   MappingInformationType: "AllSame"
   ReferenceInformationType: "IndexToDirect"
   Materials: *1 {
    a: 0
   }
  }
  Layer: 0 {
   LayerElement:  {
    Type: "LayerElementMaterial"
    TypedIndex: 0
   }
  }
 }
 Model: 2, "Model::Blade", "Mesh" {
  Version: 232
 }
 Model: 3, "Model::tip", "Null" {
  Properties70:  {
   P: "Lcl Translation", "Lcl Translation", "", "A",0,0,50
   P: "PreRotation", "Vector3D", "Vector", "",0,0,90
  }
 }
 Material: 4, "Material::Steel", "" {
  ShadingModel: "phong"
 }
 Texture: 5, "Texture::t", "" {
  RelativeFilename: "C:\\art\\steel.png"
 }
 MORE
}
Connections:  {
 C: "OO",2,0
 C: "OO",1,2
 C: "OO",3,2
 C: "OO",4,2
 C: "OP",5,4, "DiffuseColor"
}
"""


def compressed(kind, spoil=lambda data: data):
    gltf = Gltf().box("Box")
    (primitive,) = gltf.json["meshes"][0]["primitives"]
    points, faces = np.array([(0, 0, 0), (1, 0, 0), (0, 2, 3)], np.float32), np.array([(0, 1, 2)], np.uint32)
    accessor = {"componentType": 5126, "count": 3, "type": "VEC3"}
    if kind == "KHR_draco_mesh_compression":
        view = gltf.view(spoil(DracoPy.encode(points, faces)))
        primitive["extensions"] = {kind: {"bufferView": view, "attributes": {"POSITION": 0}}}
    else:
        packed = gltf.json["bufferViews"][gltf.view(spoil(meshopt.encode_gltf_buffer(points, "ATTRIBUTES")))]
        extension = {**packed, "count": 3, "byteStride": 12, "mode": "ATTRIBUTES"}
        accessor["bufferView"] = gltf.add(
            "bufferViews", {"buffer": 1, "byteLength": 36, "extensions": {kind: extension}}
        )
        del primitive["indices"]
    primitive["attributes"] = {"POSITION": gltf.add("accessors", accessor)}
    gltf.json["extensionsRequired"] = [kind]
    return gltf
