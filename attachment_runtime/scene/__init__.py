"""The scene graph's side: components, and the subsystem that loads and mounts their definitions."""

from .component import AttachmentComponent as AttachmentComponent
from .hold import Hold as Hold
from .mount import Mount as Mount
from .requests import LoadRequest as LoadRequest
from .subsystem import AttachmentSubsystem as AttachmentSubsystem
