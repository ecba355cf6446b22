"""What packs describe, as plain data: fragments, definitions, and the catalog that holds them."""

from ..core.problems import AttachmentError as AttachmentError
from ..core.problems import Problem as Problem
from .assets import Asset as Asset
from .assets import ModelFile as ModelFile
from .assets import SoundFile as SoundFile
from .assets import TextureFile as TextureFile
from .catalog import Catalog as Catalog
from .definition import AttachmentDefinition as AttachmentDefinition
from .events import AttachmentEvent as AttachmentEvent
from .fragment import Fragment as Fragment
from .kinds import BodyDefinition as BodyDefinition
from .kinds import WeaponMaster as WeaponMaster
from .kinds import WeaponPart as WeaponPart
from .look import Look as Look
from .slots import Slot as Slot
from .slots import SocketDefinition as SocketDefinition
from .stats import Modifier as Modifier
from .stats import StatChange as StatChange
from .stats import StatDeclaration as StatDeclaration
