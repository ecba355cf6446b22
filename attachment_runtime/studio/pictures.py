"""Framed, anti-aliased, transparent pictures of definitions and builds."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from panda3d.core import (
    FrameBufferProperties,
    GraphicsOutput,
    GraphicsPipe,
    OrthographicLens,
    Texture,
    WindowProperties,
)
from PIL import Image

from ..assets.srgb import to_srgb
from ..assets.tasks import Task
from ..builds.build import Build
from ..content import AttachmentError
from ..core.pending import Completion, Pending
from ..core.steps import Job, Steps, Wait
from ..rig.nodes import Node, own_meshes
from ..scene import AttachmentSubsystem
from ..scene.services import TICK_SORT
from .exhibit import MIN_SIZE, Exhibit, Subject, model_definition
from .stage import SRGB_TO_LINEAR, Stage, decode_textures

MAX_SIZE = 4096
_MAX_BUFFER = 4096
_MAX_SAMPLES = 3  # along each axis
_BYTES = np.arange(256, dtype=np.float32) / 255


@dataclass(frozen=True)
class _PictureOptions:
    """The keyword arguments of `PictureRenderer.request`, checked."""

    size: int | tuple[int, int] = 256
    view: tuple[float, float] | None = None
    margin: float = 0.06
    rig: str | os.PathLike[str] | None = None
    clips: Sequence[str] = ()
    socket: str | None = None
    animation: str | None = None
    frame: int = 0
    show_rig: bool = True

    def __post_init__(self) -> None:
        if not all(1 <= side <= MAX_SIZE for side in self.pixels) or not 0 <= self.margin < 0.5:
            raise AttachmentError(f"A picture is 1 to {MAX_SIZE} pixels a side, with a margin of 0 to under 0.5.")

    @property
    def pixels(self) -> tuple[int, int]:
        return (self.size, self.size) if isinstance(self.size, int) else self.size


class Picture(Pending):
    """A picture on its way. Once it is done it has an `image` or an `error`."""

    def __init__(self, completion: Completion, power_of_two: bool = False) -> None:
        super().__init__(completion)
        self._power_of_two = power_of_two
        self.image: Image.Image | None = None
        """The picture as a Pillow image in RGBA, once it has been drawn."""
        self.error: AttachmentError | None = None
        """Why it could not be drawn, or None."""

    @cached_property
    def texture(self) -> Texture:
        """The image, for a GUI."""
        if self.image is None:
            raise self.error or AttachmentError("The picture has not been drawn.")
        texture, image = Texture("picture"), self.image
        if self._power_of_two:
            image = image.resize((Texture.up_to_power_2(image.width), Texture.up_to_power_2(image.height)))
        texture.setup_2d_texture(*image.size, Texture.T_unsigned_byte, Texture.F_rgba8)
        texture.set_ram_image(image.tobytes("raw", "BGRA", 0, -1))
        texture.minfilter, texture.quality_level = Texture.FT_linear_mipmap_linear, Texture.QL_best
        texture.generate_ram_mipmap_images()  # a software driver would stall a frame to make them
        texture.wrap_u = texture.wrap_v = Texture.WM_clamp
        return texture

    def cancel(self) -> None:
        """Stop drawing it. Its listeners are not called."""
        self._completion.clear()
        self._completion.finish()


class PictureRenderer:
    """Makes pictures of definitions and builds while the game runs, such as an inventory's icons.

    Draws in a scene and a buffer of its own, a step in each frame, with the game's window and asset cache.
    """

    def __init__(self, attachments: AttachmentSubsystem) -> None:
        self._attachments = attachments
        self._queue: deque[tuple[Picture, Completion, Job[None]]] = deque()
        self._task = Task("pictures", self._step, TICK_SORT + 1)
        self._downsampler = ThreadPoolExecutor(1, "attachment-pictures")
        self._buffer: GraphicsOutput | None = None
        self._buffer_kind = (0, 0, False)
        self._frame_texture = Texture("frame")
        self._stage = Stage(attachments)

    def request(self, *subjects: Subject, **options: Any) -> Picture:
        """Start a picture of some names, definitions or builds, and return at once. The options are size, view, margin,
        rig, clips, socket, animation, frame and show_rig.
        """
        window = self._attachments.base.win
        picture = Picture(completion := Completion(), bool(window and not window.gsg.supports_tex_non_pow2))
        self._queue.append((picture, completion, Job(self._draw(picture, subjects, _PictureOptions(**options)))))
        self._task.start()
        return picture

    def render(self, *subjects: Subject, **options: Any) -> Image.Image:
        """Draw a picture as `request` does, but block and return the image, or raise an `AttachmentError`."""
        picture = self.request(*subjects, **options)
        while not picture.done:
            self._step()()
        if picture.image is None:
            raise picture.error or AttachmentError("The picture was cancelled.")
        return picture.image

    def destroy(self) -> None:
        """Cancel what is not done, and free the buffer."""
        while self._queue:
            picture, _, job = self._queue.pop()
            picture.cancel()
            job.steps.close()
        self._task.stop()
        self._downsampler.shutdown(wait=False)
        self._close_buffer()

    def _step(self) -> Wait:
        """Advance the oldest picture, and start on the next as soon as that one is done."""
        while self._queue:
            picture, completion, job = self._queue[0]
            try:
                if not picture.done and (pause := job.advance()):
                    return pause
            except AttachmentError as error:
                picture.error = error
            job.steps.close()
            self._queue.popleft()
            completion.finish()
        self._task.stop()
        return lambda: None

    def _draw(self, picture: Picture, subjects: Sequence[Subject], options: _PictureOptions) -> Steps[None]:
        """Load, pose, frame, render and downsample one picture."""
        attachments = self._attachments
        while not attachments.catalog.ready:
            yield attachments.catalog.wait
        width, height = options.pixels
        samples = min(_MAX_SAMPLES, _MAX_BUFFER // max(width, height))
        rig = None if options.rig is None else model_definition(options.rig, options.clips)
        exhibit = Exhibit(attachments, self._stage, subjects, rig, options.socket, lambda each: each.for_picture())
        try:
            while not exhibit.done:
                yield attachments.wait_until_loaded
            if any(isinstance(subject, Build) and subject.looks for subject in subjects):
                yield attachments.wait_until_loaded  # a texture goes on in the frame after it has loaded
            exhibit.raise_errors()
            _pose(exhibit, options)
            _aim_camera(self._stage.camera.node, exhibit, options)
            self._stage.match_colors()
            if linear := not attachments.assets.colors.encoded:
                decode_textures(exhibit.root)
            buffer = self._open_buffer(width * samples, height * samples, linear)
            yield from self._render_to_ram(buffer)
        finally:
            exhibit.destroy()
        pixels, encoded = self._frame_texture.get_ram_image(), buffer.get_fb_properties().srgb_color or not linear
        frame_size = self._frame_texture.get_x_size(), self._frame_texture.get_y_size()
        image = self._downsampler.submit(_downsample, memoryview(pixels), frame_size, (width, height), samples, encoded)  # type: ignore[arg-type]
        while not image.done():
            yield lambda: wait([image])
        picture.image = image.result()

    def _render_to_ram(self, buffer: GraphicsOutput) -> Steps[None]:
        """Draw the stage into the buffer, and wait until its pixels have been copied back."""
        region = buffer.make_display_region()
        region.camera = self._stage.camera.node
        self._frame_texture.clear_ram_image()
        buffer.active = True
        engine = self._attachments.base.graphics_engine
        try:
            for _ in range(2 * engine.threading_model.get_draw_stage()):  # a draw thread is frames behind
                yield engine.render_frame
            copied = buffer.trigger_copy()
            while not (copied.done() and self._frame_texture.has_ram_image()):
                yield engine.render_frame
        finally:
            buffer.active = False
            buffer.remove_display_region(region)

    def _open_buffer(self, width: int, height: int, srgb: bool) -> GraphicsOutput:
        if self._buffer is not None and self._buffer_kind == (width, height, srgb):
            return self._buffer
        self._close_buffer()
        base = self._attachments.base
        if base.win is None:
            raise AttachmentError("Pictures need a ShowBase with a window, which may be an offscreen one.")
        wanted = FrameBufferProperties()
        wanted.set_rgba_bits(8, 8, 8, 8)
        wanted.depth_bits, wanted.rgb_color, wanted.srgb_color = 24, True, srgb
        size, flags = WindowProperties(size=(width, height)), GraphicsPipe.BF_refuse_window
        buffer = base.graphics_engine.make_output(
            base.pipe, "picture", -100, wanted, size, flags, base.win.gsg, base.win
        )
        if buffer is None:
            raise AttachmentError(f"The graphics driver cannot make a buffer of {width}x{height} pixels.")
        buffer.set_clear_color((0, 0, 0, 0))
        buffer.set_clear_color_active(True)
        buffer.set_clear_depth_active(True)
        buffer.add_render_texture(self._frame_texture, GraphicsOutput.RTM_triggered_copy_ram)
        self._buffer, self._buffer_kind = buffer, (width, height, srgb)
        return buffer

    def _close_buffer(self) -> None:
        if self._buffer is not None:
            self._attachments.base.graphics_engine.remove_window(self._buffer)
            self._buffer = None


def _pose(exhibit: Exhibit, options: _PictureOptions) -> None:
    """Put every Actor in a fixed frame, and hide the rig if it is not wanted."""
    for actor in exhibit.actors:
        if playing := actor.get_current_anim():
            actor.pose(playing, 0)  # the same picture every time
    if options.animation is not None:
        actor, name = exhibit.find_animation(options.animation)
        actor.pose(name, options.frame)
    if exhibit.rig is not None and not options.show_rig:
        for mesh in own_meshes(exhibit.rig.mounts[0].node or exhibit.root):  # but not what is mounted on it
            mesh.node().remove_all_geoms()


def _aim_camera(camera: Node, exhibit: Exhibit, options: _PictureOptions) -> None:
    """Fit an orthographic camera around the exhibit, leaving only the margin."""
    lens = OrthographicLens()
    camera.node().set_lens(lens)
    camera.set_pos_hpr((0, 0, 0), (*exhibit.direction(options.view), 0))
    box = exhibit.bounds(camera)
    exhibit.check_size(box)  # as it is posed
    if box is None or (extent := box[1] - box[0]).xz.length() < MIN_SIZE / 2:
        raise AttachmentError(f"{exhibit.title} has no mesh to draw.")
    width, height = options.pixels
    scale = max(extent.x / width, extent.z / height) / (1 - 2 * options.margin)
    lens.set_film_size(width * scale, height * scale)
    reach = extent.length()
    lens.set_near_far(reach / 4, reach * 2)
    camera.set_pos(camera, (box[0] + box[1]) / 2 - (0, reach, 0))


def _downsample(
    pixels: memoryview, frame_size: tuple[int, int], size: tuple[int, int], samples: int, encoded: bool
) -> Image.Image:
    """Turn a supersampled frame into an image. Averaging in linear light keeps edges free of dark fringes.

    `pixels` is BGRA with premultiplied alpha, bottom row first; `encoded` says whether it is sRGB or linear.
    """
    frame = np.frombuffer(pixels, np.uint8).reshape(frame_size[1], frame_size[0], 4)
    frame = frame[: size[1] * samples, : size[0] * samples][::-1]

    def averaged(channel: int, table: np.ndarray) -> np.ndarray:
        return np.asarray(Image.fromarray(table.take(frame[..., channel])).reduce(samples))

    alpha = averaged(3, _BYTES)
    result = np.empty((size[1], size[0], 4), np.uint8)
    result[..., 3] = alpha * 255 + 0.5
    for channel in range(3):
        linear = (averaged(2 - channel, SRGB_TO_LINEAR if encoded else _BYTES) / np.maximum(alpha, 1e-6)).clip(0, 1)
        result[..., channel] = to_srgb(linear) * 255 + 0.5
    return Image.fromarray(result)
