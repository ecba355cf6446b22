"""The built-in fragment types.

They import Panda3D only when applied, so that a dedicated server reads the same packs without it.
"""

from .blade import BladeFragment
from .hide import HideFragment
from .laser import LaserFragment
from .light import LightFragment
from .material import MaterialFragment
from .motion import MotionFragment
from .reticle import ReticleFragment
from .scope import ScopeFragment
from .skeletal_mesh import SkeletalMeshFragment
from .sound import SoundFragment
from .springs import SpringsFragment
from .stat import StatFragment
from .static_mesh import StaticMeshFragment
from .zoom import ZoomFragment

__all__ = [
    "BladeFragment",
    "HideFragment",
    "LaserFragment",
    "LightFragment",
    "MaterialFragment",
    "MotionFragment",
    "ReticleFragment",
    "ScopeFragment",
    "SkeletalMeshFragment",
    "SoundFragment",
    "SpringsFragment",
    "StatFragment",
    "StaticMeshFragment",
    "ZoomFragment",
]
