"""What weapons and outfits look like. It follows their state, wherever that was changed."""

from .body import Socket
from .build_view import BuildView
from .weapon_scene import WeaponScene

__all__ = ["BuildView", "Socket", "WeaponScene"]
