"""What this machine's graphics can do: whether there is OpenGL, of which profile, and whether it is in software."""

import os
import sys

from panda3d.core import GraphicsOutput, Shader

_SOFTWARE_RENDERERS = ("llvmpipe", "softpipe", "swiftshader", "software", "gdi generic", "basic render")
_LEGACY = (
    "#version 120\n#define in attribute\n#define out varying\n",
    "#version 120\n#define in varying\n#define texture texture2D\n#define p3d_FragColor gl_FragColor\n",
)
_CORE = "#version 150\n", "#version 150\nout vec4 p3d_FragColor;\n"


def is_software(window: GraphicsOutput) -> bool:
    """Whether this window is drawn by a software renderer, on which large buffers are slow."""
    return any(name in window.get_gsg().driver_renderer.lower() for name in _SOFTWARE_RENDERERS)


def portable_shader(window: GraphicsOutput, vertex: str, fragment: str, *defines: str) -> Shader:
    """A shader for any profile of OpenGL: macOS has only GLSL 1.20 in its legacy one, and no 1.20 in its core one.

    Write GLSL 1.50 with no `#version`, and only what 1.20 can also do. The result goes to `p3d_FragColor`.
    """
    gsg, switches = window.get_gsg(), "".join(f"#define {name}\n" for name in defines)
    heads = _CORE if (gsg.driver_shader_version_major, gsg.driver_shader_version_minor) >= (1, 50) else _LEGACY
    return Shader.make(Shader.SL_GLSL, heads[0] + switches + vertex, heads[1] + switches + fragment)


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
