"""What weapons and outfits look like. It follows their state, wherever that was changed."""

from .build_view import BuildView
from .first_person import FirstPerson
from .socket import Socket
from .weapon_scene import WeaponScene

__all__ = ["BuildView", "FirstPerson", "Socket", "WeaponScene"]
