"""What the machine can draw with."""

import os
import sys

from panda3d.core import GraphicsOutput

_SOFTWARE_RENDERERS = ("llvmpipe", "softpipe", "swiftshader", "software", "gdi generic", "basic render")


def is_software(window: GraphicsOutput) -> bool:
    """Whether the processor draws this window, so that every pixel counts."""
    return any(name in window.get_gsg().driver_renderer.lower() for name in _SOFTWARE_RENDERERS)


def display_lacks_opengl() -> bool:
    """Whether the X server has no GLX, as over some remote desktops. Panda3D crashes if asked for OpenGL there."""
    if sys.platform != "linux" or not os.environ.get("DISPLAY"):
        return False
    try:
        import ctypes  # a game frozen for ARM Linux has none: Panda3D's wheel leaves out its libffi

        xlib = ctypes.CDLL("libX11.so.6")
    except (ImportError, OSError):
        return False
    xlib.XOpenDisplay.restype = ctypes.c_void_p
    if not (display := ctypes.c_void_p(xlib.XOpenDisplay(None))):
        return False
    has_glx = xlib.XQueryExtension(display, b"GLX", *(ctypes.pointer(ctypes.c_int()) for _ in range(3)))
    xlib.XCloseDisplay(display)
    return not has_glx
