"""The built-in fragment types.

They import Panda3D only when applied, so that a dedicated server reads the same packs without it.
"""

from .hide import HideFragment
from .laser import LaserFragment
from .light import LightFragment
from .material import MaterialFragment
from .reticle import ReticleFragment
from .skeletal_mesh import SkeletalMeshFragment
from .sound import SoundFragment
from .stat import StatFragment
from .static_mesh import StaticMeshFragment
from .zoom import ZoomFragment

__all__ = [
    "HideFragment",
    "LaserFragment",
    "LightFragment",
    "MaterialFragment",
    "ReticleFragment",
    "SkeletalMeshFragment",
    "SoundFragment",
    "StatFragment",
    "StaticMeshFragment",
    "ZoomFragment",
]
