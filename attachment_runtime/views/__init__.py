"""What weapons and outfits look like. It follows their state, wherever that was changed."""

from .build_view import BuildView as BuildView
from .first_person import FirstPerson as FirstPerson
from .socket import Socket as Socket
from .weapon_scene import WeaponScene as WeaponScene
