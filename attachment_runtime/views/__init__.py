"""What weapons and outfits look like. It follows their state, wherever that was changed."""

from .build_view import BuildView as BuildView
from .crowd import Crowd as Crowd
from .first_person import FirstPerson as FirstPerson
from .person import Person as Person
from .socket import Socket as Socket
from .weapon_scene import WeaponScene as WeaponScene
