"""Pictures of parts and garments, drawn in the background when first wanted."""

from collections import OrderedDict
from collections.abc import Collection

from panda3d.core import Texture

from ..builds.build import Build
from ..scene import AttachmentSubsystem
from .pictures import Picture, PictureRenderer
from .stage import LINEAR_BYTES

_MAX_KEPT = 128
_TO_LINEAR = LINEAR_BYTES.tolist() * 3 + [*range(256)]


class Icons:
    """Textures of builds, and of definitions by name. Panda3D's own renderer needs a `size` of powers of two."""

    def __init__(self, attachments: AttachmentSubsystem, size: tuple[int, int] = (256, 128)) -> None:
        self.changed = False
        """Set whenever a picture arrives."""
        self._attachments, self._size = attachments, size
        self._renderer = PictureRenderer(attachments)
        self._pictures: OrderedDict[str | Build, Picture] = OrderedDict()
        self._stop_following = attachments.catalog.on_changed.connect(self._on_catalog_changed)

    @property
    def busy(self) -> bool:
        """Whether any is still being drawn."""
        return not all(picture.done for picture in self._pictures.values())

    def get(self, name: str | Build, view: tuple[float, float] | None = None) -> Texture | None:
        """The icon of a definition or a build. It is None until it is drawn, and for what has nothing to draw."""
        if (picture := self._pictures.get(name)) is None:
            picture = self._pictures[name] = self._renderer.request(name, size=self._size, view=view)
            picture.on_done(self._on_drawn)
            if len(self._pictures) > _MAX_KEPT:
                self._pictures.popitem(last=False)[1].cancel()
        self._pictures.move_to_end(name)
        return picture.texture if picture.done and not picture.error else None

    def keep_waiting_for(self, names: Collection[object]) -> None:
        """Cancel every unfinished icon but these, so that those in view do not queue behind those scrolled past."""
        for name in [name for name, picture in self._pictures.items() if not picture.done and name not in names]:
            self._pictures.pop(name).cancel()

    def destroy(self) -> None:
        """Stop drawing, and free the buffer."""
        self._stop_following()
        self._renderer.destroy()

    def _on_drawn(self, picture: Picture) -> None:
        self.changed = True
        if picture.image is not None and self._attachments.base.win.get_fb_properties().srgb_color:
            # The window would brighten it, and the software renderer has no sRGB textures.
            picture.image = picture.image.point(_TO_LINEAR)

    def _on_catalog_changed(self) -> None:
        self.keep_waiting_for(set())
        self._pictures.clear()
