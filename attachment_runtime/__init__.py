"""Modular gear for Panda3D games.

Each name is imported on first use, so that a dedicated server or a command never pays for Panda3D.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from .core.plugins import FRAGMENT_PROVIDERS

if TYPE_CHECKING:
    from .builds.build import Build as Build
    from .builds.build import Outfit as Outfit
    from .content import *  # noqa: F403
    from .fragments import *  # noqa: F403
    from .fragments.blade_effect import Blade as Blade
    from .fragments.sight_effects import ScopePicture as ScopePicture
    from .gear import Gear as Gear
    from .scene import *  # noqa: F403
    from .scene.hot_reload import HotReload as HotReload
    from .studio.display import display_lacks_opengl as display_lacks_opengl
    from .studio.gunsmith import *  # noqa: F403
    from .studio.pictures import Picture as Picture
    from .studio.pictures import PictureRenderer as PictureRenderer
    from .studio.theme import Theme as Theme
    from .views import *  # noqa: F403
    from .weapons import *  # noqa: F403
    from .weapons.play import *  # noqa: F403

_EXPORTS = {
    "gear": ("Gear",),
    "content": (
        "AttachmentDefinition",
        "AttachmentError",
        "AttachmentEvent",
        "BodyDefinition",
        "Catalog",
        "Fragment",
        "Look",
        "ModelFile",
        "SoundFile",
        "TextureFile",
        "WeaponMaster",
        "WeaponPart",
    ),
    "builds.build": ("Build", "Outfit"),
    "fragments.blade_effect": ("Blade",),
    "fragments.sight_effects": ("ScopePicture",),
    "scene": ("AttachmentComponent", "AttachmentSubsystem", "Hold", "LoadRequest", "Mount"),
    "views": ("BuildView", "Crowd", "FirstPerson", "Person", "Socket", "WeaponScene"),
    "weapons": (
        "candidates",
        "complete_build",
        "compute_stats",
        "default_build",
        "explain_stats",
        "optimize",
        "preview",
        "random_build",
        "resolve_build",
        "validate_build",
    ),
    "weapons.play": (
        "Shot",
        "WeaponActor",
        "WeaponCharComponent",
        "WeaponGameplayComponent",
        "WeaponNetComponent",
        "WeaponSubsystem",
    ),
    "scene.hot_reload": ("HotReload",),
    "studio.display": ("display_lacks_opengl",),
    "studio.gunsmith": ("Goal", "Gunsmith", "open_gunsmith"),
    "studio.pictures": ("Picture", "PictureRenderer"),
    "studio.theme": ("Theme",),
}
"""The names that each module gives to this package. Every class of `fragments` is exported too."""


@FRAGMENT_PROVIDERS.append
def _define_built_in_fragments() -> None:
    from . import fragments  # noqa: F401  (a statement, so that build_apps finds it)


if not TYPE_CHECKING:
    _MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names}

    def __getattr__(name: str) -> object:
        if name == "__all__":
            return __dir__()
        if name not in _MODULE_OF and not name.endswith("Fragment"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f".{_MODULE_OF.get(name, 'fragments')}", __name__), name)

    def __dir__() -> list[str]:
        fragments = dir(import_module(".fragments", __name__))
        return sorted([*_MODULE_OF, *(name for name in fragments if name.endswith("Fragment"))])
