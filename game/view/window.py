"""Opens the window on the best renderer there is, and says what to do when there is none."""

import os
import sys
from collections.abc import Iterator
from itertools import chain, tee

import click
from direct.showbase.ShowBase import ShowBase
from panda3d.core import (
    FrameBufferProperties,
    GraphicsOutput,
    GraphicsPipe,
    GraphicsPipeSelection,
    WindowProperties,
    load_prc_file_data,
)

from attachment_runtime import display_lacks_opengl
from attachment_runtime.studio.display import is_software

CONFIG = """
window-title attachment-runtime
framebuffer-stencil 1
texture-quality-level best
print-pipe-types 0
notify-level-device fatal
notify-level-display fatal
notify-level-egldisplay fatal
notify-level-x11display fatal
notify-level-glxdisplay fatal
notify-level-audio fatal
default-directnotify-level error
"""
NO_DISPLAY = (
    "No display: run this on a desktop, or add --offscreen --frames 60 --screenshot demo.png to draw without one."
)
NO_OPENGL = "No OpenGL: install a graphics driver (on Debian, libgl1 and libgl1-mesa-dri), or add --look tiny."
NO_HDR = "This driver has no multisampled floating-point buffers, which the full look needs. Using the fast look."


def open_window(look: str, size: tuple[int, int], offscreen: bool, smooth: bool = False) -> tuple[ShowBase, str]:
    """Returns the ShowBase, and the look that it can draw. `smooth` multisamples even where that is slow."""
    load_prc_file_data("demo", CONFIG + f"win-size {size[0]} {size[1]}\n" + "audio-library-name null\n" * offscreen)
    if not (offscreen or _may_have_display()):
        raise click.ClickException(NO_DISPLAY)
    made, pipes = tee(_pipes(look, offscreen))
    pipes = filter(GraphicsPipe.is_valid, pipes)
    first = next(pipes, None)
    if first is None:  # Either OpenGL's module did not load, or it found no display.
        any_pipe = next(made, None) or _tiny_pipe(offscreen)
        raise click.ClickException(NO_OPENGL if offscreen or (any_pipe and any_pipe.is_valid()) else NO_DISPLAY)

    base = ShowBase(windowType="none")
    base.windowType = "offscreen" if offscreen else "onscreen"
    for pipe in chain([first], pipes):
        if window := _open(base, pipe, samples=4):
            if _is_tiny(pipe):
                return base, "tiny"
            software = is_software(window)
            if software and not smooth:  # In software, multisampling triples the cost of a frame.
                base.close_window(window)
                _open(base, pipe, samples=0)
            if look == "full" or (look == "auto" and not software):
                if _has_hdr_buffers(base):
                    return base, "full"
                click.echo(NO_HDR, err=True)
            return base, "fast"
    raise click.ClickException(NO_OPENGL)


def _has_hdr_buffers(base: ShowBase) -> bool:
    """Asks for the buffer that simplepbr will, as a failure there leaves its shaders on the scene."""
    assert base.win is not None
    wanted = FrameBufferProperties()
    wanted.set_rgba_bits(16, 16, 16, 16)
    wanted.rgb_color, wanted.float_color, wanted.depth_bits, wanted.multisamples = True, True, 24, 4
    size, flags = WindowProperties(size=(16, 16)), GraphicsPipe.BF_refuse_window | GraphicsPipe.BF_resizeable
    buffer = base.graphics_engine.make_output(base.pipe, "trial", 0, wanted, size, flags, base.win.gsg, base.win)
    return buffer is not None and base.graphics_engine.remove_window(buffer)


def _may_have_display() -> bool:
    """With no DISPLAY, Panda3D would try :0, which may be someone else's screen."""
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY"))


def _pipes(look: str, offscreen: bool) -> Iterator[GraphicsPipe]:
    """Best first. Offscreen, Panda3D's own renderer stands in for a missing OpenGL."""
    modules = ["p3headlessgl"] * offscreen + ["pandagl"] * (_may_have_display() and not display_lacks_opengl())
    for module in [] if look == "tiny" else modules:
        if pipe := GraphicsPipeSelection.get_global_ptr().make_module_pipe(module):
            yield pipe
    if (look == "tiny" or (look == "auto" and offscreen)) and (tiny := _tiny_pipe(offscreen)):
        yield tiny


def _tiny_pipe(offscreen: bool) -> GraphicsPipe | None:
    selection = GraphicsPipeSelection.get_global_ptr()
    if offscreen:
        return selection.make_pipe("TinyOffscreenGraphicsPipe", "p3tinydisplay")
    pipe = selection.make_module_pipe("p3tinydisplay")
    return pipe if pipe and pipe.get_supported_types() & GraphicsPipe.OT_window else None


def _is_tiny(pipe: GraphicsPipe) -> bool:
    return pipe.interface_name == "TinyPanda"


def _open(base: ShowBase, pipe: GraphicsPipe, samples: int) -> GraphicsOutput | None:
    # With no shaders to correct the gamma of the pack's linear colours, the framebuffer has to.
    srgb = _is_tiny(pipe)
    wanted = FrameBufferProperties(FrameBufferProperties.get_default())
    wanted.srgb_color, wanted.multisamples = srgb, samples
    base.pipe = pipe
    if base.open_main_window(pipe=pipe, fbprops=wanted, requireWindow=False):
        base.disable_mouse()
    return base.win
