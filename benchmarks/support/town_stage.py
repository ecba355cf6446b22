"""One side's town in a window of its own. To profile ours:

town = Town("Ours", kit := knights(), square(kit))
town.spawn()
town.settle()
town.frames(100)
"""

import ctypes
import gc
import multiprocessing
import os
import random
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import Any, Self

import numpy as np
from direct.actor.Actor import Actor
from direct.showbase.ShowBase import ShowBase
from panda3d import core

from benchmarks.support.town_kits import Kit, Place
from tests.support.offscreen import OFFSCREEN_CONFIG

FRAME_RATE = 60
SKY = (255, 0, 255)
_MODULES = {"Ours": "ours", "InCrowd": "crowd", "OutOfCrowd": "crowd"}
_VERTEX = """#version 120
uniform mat4 p3d_ModelViewProjectionMatrix, p3d_TransformTable[100];
uniform mat3 p3d_NormalMatrix;
attribute vec4 p3d_Vertex, p3d_Color, transform_weight, transform_index;
attribute vec3 p3d_Normal;
attribute vec2 p3d_MultiTexCoord0;
varying vec4 color;
varying vec2 uv;
void main() {
    mat4 skin = mat4(0);
    for (int i = 0; i < 4; ++i) skin += p3d_TransformTable[int(transform_index[i])] * transform_weight[i];
    gl_Position = p3d_ModelViewProjectionMatrix * (skin * p3d_Vertex);
    vec3 normal = normalize(p3d_NormalMatrix * (mat3(skin) * p3d_Normal));
    color = vec4(p3d_Color.rgb * (0.4 + 0.6 * max(dot(normal, vec3(0.4, 0.6, 0.7)), 0.0)), 1);
    uv = p3d_MultiTexCoord0;
}"""
_FRAGMENT = """#version 120
uniform sampler2D p3d_Texture0;
varying vec4 color;
varying vec2 uv;
void main() { gl_FragColor = color * texture2D(p3d_Texture0, uv); }"""


class Town:
    """Seen from the origin at 1280x720 through 70 degrees. One to a process, as Mesa reads its settings once.

    `side` names a class of `town_baselines`, or one of ours. Unless `drawn`, Mesa accepts every call and draws nothing.
    Times are the CPU seconds of all threads.
    """

    def __init__(self, side: str, kit: Kit, places: list[Place], shader: bool = False, drawn: bool = False) -> None:
        os.environ.update(GALLIUM_NOOP=str(int(not drawn)), LP_NUM_THREADS="0")
        core.load_prc_file_data("town", OFFSCREEN_CONFIG + "win-size 1280 720")
        base = self.base = ShowBase()
        base.disable_mouse()
        base.set_background_color(*np.divide(SKY, 255))
        base.camera.set_z(1.7)
        base.camLens.set_fov(70)
        base.camLens.set_near_far(0.2, 1000)
        clock = core.ClockObject.get_global_clock()
        clock.mode, clock.dt = core.ClockObject.M_non_real_time, 1 / FRAME_RATE
        if shader:
            program = core.ShaderAttrib.make(core.Shader.make(core.Shader.SL_GLSL, _VERTEX, _FRAGMENT))
            base.render.set_attrib(program.set_flag(core.ShaderAttrib.F_hardware_skinning, True))
        else:
            sun, sky = core.DirectionalLight("sun"), core.AmbientLight("sky")
            sun.direction, sun.color, sky.color = (-0.4, 0.7, -0.6), (0.6, 0.6, 0.6, 1), (0.4, 0.4, 0.4, 1)
            for light in (sun, sky):
                base.render.set_light(base.render.attach_new_node(light))
        module = import_module(f"benchmarks.support.town_{_MODULES.get(side, 'baselines')}")
        self.side, self.kit, self.places = getattr(module, side)(base, kit), kit, places
        self._lead_in = 0 if side in _MODULES else kit.lead_in
        self.people: list[list[Actor]] = []
        self._outfits, self._rng, self._frame = [list(place.outfit) for place in places], random.Random(3), 0
        # Every side has drawn one character before anything is measured.
        first = self._person(places[0]._replace(x=0, y=5), walking=True)
        self.settle()
        for actor in reversed(first):
            actor.cleanup()
        self.settle()

    def spawn(self, walking: bool = True, wait: bool = True) -> tuple[float, int]:
        """The seconds and the frames until everyone in view has been drawn dressed."""
        start, frames = time.process_time(), 0
        self.people = [self._person(place, walking) for place in self.places]
        waiting = [actors[0] for actors, place in zip(self.people, self.places, strict=True) if _in_view(place)]
        while wait and (waiting or not frames):
            self.base.task_mgr.step()
            frames += 1
            while waiting and self.side.is_dressed(waiting[-1]):
                waiting.pop()
        return time.process_time() - start, frames

    def settle(self) -> None:
        idle = 0
        with self.side.hurrying():
            while idle < 3:
                self.base.task_mgr.step()
                idle = 0 if self.side.is_busy() else idle + 1

    def restart(self) -> None:
        """Puts everyone in step with a town that is restarted too."""
        for actors, place in zip(self.people, self.places, strict=True):
            self._start(actors, place, walking=True)

    def look_away(self) -> None:
        self.base.camera.set_y(max(place.y for place in self.places) + 10)

    def frames(self, count: int, swaps_a_second: int = 0) -> list[float]:
        times = []
        for _ in range(count):
            start = time.process_time()
            if swaps_a_second and self._frame % (FRAME_RATE // swaps_a_second) == 0:
                self._swap()
            self._frame += 1
            self.base.task_mgr.step()
            times.append(time.process_time() - start)
        return times

    def picture(self) -> np.ndarray:
        """The last frame."""
        image = np.frombuffer(self.base.win.get_screenshot().get_ram_image_as("RGB"), np.uint8)
        return image.reshape(self.base.win.get_y_size(), -1, 3)[::-1].copy()

    def kilobytes(self) -> int:
        gc.collect()
        ctypes.CDLL(None).malloc_trim(0)  # what loading freed would else hide the first characters
        return int(Path("/proc/self/status").read_text().partition("VmRSS:")[2].split()[0])

    def _person(self, place: Place, walking: bool) -> list[Actor]:
        actors = self.side.spawn(place.outfit)
        actors[0].reparent_to(self.base.render)
        actors[0].set_pos_hpr((place.x, place.y, 0), (place.heading, 0, 0))
        self._start(actors, place, walking)
        return actors

    def _start(self, actors: list[Actor], place: Place, walking: bool) -> None:
        for actor in actors:
            actor.pose(self.kit.clip, place.frame + self._lead_in)
            if walking:
                actor.loop(self.kit.clip, restart=False)

    def _swap(self) -> None:
        number, slot = self._rng.randrange(len(self.people)), self._rng.randrange(len(self.kit.garments))
        choice = self._outfits[number][slot] = (self._outfits[number][slot] + 1) % len(self.kit.garments[slot])
        self.side.swap(self.people[number][0], slot, choice)


class Remote:
    """A Town in a process of its own, with the same methods."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        self._process = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        self._process.submit(_open, *arguments, **options).result()

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return lambda *arguments: self._process.submit(_call, method, *arguments).result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.shutdown()


_towns: list[Town] = []


def _open(*arguments: Any, **options: Any) -> None:
    _towns.append(Town(*arguments, **options))


def _call(method: str, *arguments: Any) -> Any:
    return getattr(_towns[0], method)(*arguments)


def _in_view(place: Place) -> bool:
    """Within the lens, or by an arm's length of it."""
    return abs(place.x) < 0.7 * place.y + 1.5 and place.y > 0
