"""The scene graph's side: components, and the subsystem that loads and mounts their definitions."""

from .component import AttachmentComponent
from .hold import Hold
from .mount import Mount
from .requests import LoadRequest
from .subsystem import AttachmentSubsystem

__all__ = ["AttachmentComponent", "AttachmentSubsystem", "Hold", "LoadRequest", "Mount"]
