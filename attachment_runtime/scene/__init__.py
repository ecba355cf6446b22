"""The scene graph's side: components, and the subsystem that loads and mounts their definitions."""

from .component import AttachmentComponent
from .effects.blade import Blade
from .effects.sights import ScopePicture
from .hold import Hold
from .mount import Mount
from .requests import LoadRequest
from .subsystem import AttachmentSubsystem

__all__ = ["AttachmentComponent", "AttachmentSubsystem", "Blade", "Hold", "LoadRequest", "Mount", "ScopePicture"]
