"""The built-in fragment types.

They import Panda3D only when applied, so that a dedicated server reads the same packs without it.
"""

from .blade import BladeFragment as BladeFragment
from .hide import HideFragment as HideFragment
from .laser import LaserFragment as LaserFragment
from .light import LightFragment as LightFragment
from .material import MaterialFragment as MaterialFragment
from .motion import MotionFragment as MotionFragment
from .reticle import ReticleFragment as ReticleFragment
from .scope import ScopeFragment as ScopeFragment
from .skeletal_mesh import SkeletalMeshFragment as SkeletalMeshFragment
from .sound import SoundFragment as SoundFragment
from .springs import SpringsFragment as SpringsFragment
from .stat import StatFragment as StatFragment
from .static_mesh import StaticMeshFragment as StaticMeshFragment
from .zoom import ZoomFragment as ZoomFragment
