"""Colours and textures show in every pipeline."""

import io
import subprocess
import sys
import wave

import numpy as np
import pytest
from panda3d.core import AmbientLight, CardMaker, DirectionalLight
from PIL import Image

from attachment_runtime import SoundFile, TextureFile
from tests.support.gltf_builder import BLUE, GREEN, RED, Gltf, png
from tests.support.offscreen import centre, colored, project, screenshot

PLACES = [(-1.5, 8, 0), (0, 8, 0), (1.5, 8, 0)]


def three_boxes():
    gltf = Gltf().box("Plain", color=RED, pos=PLACES[0]).box("Textured", texture=png(GREEN, (10, 6)), pos=PLACES[1])
    gltf.rig({"bone": (None, (0, 0, 0))}).box("Metal", color=BLUE, at=PLACES[2], weights="bone")
    gltf.json["materials"][2]["pbrMetallicRoughness"]["metallicFactor"] = 1
    return gltf


@pytest.mark.parametrize("lit", [False, True], ids=["unlit", "lit"])
@pytest.mark.parametrize("pipeline", ["fixed", "generator"])
def test_colours_show(base, load, tmp_path, request, pipeline, lit):
    if pipeline == "generator":
        request.getfixturevalue("opengl")
        base.render.set_shader_auto()
    if lit:
        for light in DirectionalLight("sun"), AmbientLight("sky"):
            light.color = (0.4, 0.4, 0.4, 1)
            base.render.set_light(base.render.attach_new_node(light))
    load(three_boxes().write(tmp_path / "boxes.glb")).set_y(0.01)  # Panda3D misplaces its first draw if unmoved
    image = screenshot(base)
    for channel, place in enumerate(PLACES):
        assert np.allclose(centre(colored(image, channel)), project(base, place), atol=6)


SIMPLEPBR = """
import sys, simplepbr
from direct.showbase.ShowBase import ShowBase
from panda3d.core import DirectionalLight, load_prc_file_data
from attachment_runtime import AttachmentSubsystem, Catalog
from tests.support.offscreen import OFFSCREEN_CONFIG, colored, screenshot

load_prc_file_data("", OFFSCREEN_CONFIG + "win-size 96 64")
base = ShowBase()
simplepbr.init(max_lights=1, enable_shadows=False, msaa_samples=0, use_normal_maps=True)
base.set_background_color(0, 0, 0)
base.render.set_light(base.render.attach_new_node(DirectionalLight("sun")))
AttachmentSubsystem(base, Catalog()).load_model(sys.argv[1]).reparent_to(base.render)
screenshot(base)
print(*(colored(screenshot(base), channel).sum() for channel in range(3)))
"""


def test_colours_show_under_simplepbr(opengl, tmp_path, pytestconfig):
    command = [sys.executable, "-c", SIMPLEPBR, three_boxes().write(tmp_path / "boxes.glb")]
    counts = subprocess.check_output(command, cwd=pytestconfig.rootpath, timeout=120).split()
    assert [int(count) > 100 for count in counts] == [True] * 3


def test_a_texture_is_upright_and_follows_its_uv_transform(base, load, tmp_path):
    image, file = Image.new("RGB", (8, 8), "blue"), io.BytesIO()
    image.paste("red", (0, 0, 8, 4))
    image.save(file, "PNG")
    gltf = Gltf().box("Box", texture=file.getvalue(), pos=(0, 4, 0), hpr=(-90, 0, 0))

    def red_is_above_blue():
        model = load(gltf.write(tmp_path / "box.glb"))
        picture = screenshot(base)
        model.detach_node()
        return centre(colored(picture, 0))[1] < centre(colored(picture, 2))[1]

    assert red_is_above_blue()
    use = gltf.json["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"]
    use["extensions"] = {"KHR_texture_transform": {"offset": [0, 0.5]}}
    assert not red_is_above_blue()


def test_a_mirrored_mesh_shows_its_outside(base, load, tmp_path):
    gltf = Gltf().box("Outer", color=RED, pos=(0, 4, 0), scale=(-1, 1, 1)).box("Inner", 0.5, GREEN, pos=(0, 4, 0))
    load(gltf.write(tmp_path / "box.glb"))
    image = screenshot(base)
    assert colored(image, 0).any()
    assert not colored(image, 1).any()


def test_equal_looks_in_two_files_are_one_state(load, tmp_path):
    def state(name, color, texture):
        model = load(Gltf().box(name, color=color, texture=png(texture)).write(tmp_path / f"{name}.glb"))
        return model.find(name).node().get_geom_state(0)

    assert state("A", RED, GREEN) == state("B", BLUE, GREEN) != state("C", RED, BLUE)


def test_a_texture_file_keeps_its_alpha_and_its_size(base, fetch, tmp_path):
    (tmp_path / "dot.png").write_bytes(png((0, 1, 0, 0.5), (12, 6)))
    texture = fetch(tmp_path / "dot.png", kind=TextureFile).value
    card = base.render.attach_new_node(CardMaker("card").generate())
    card.set_pos(-0.5, 4, -0.5)
    card.set_texture(texture)
    card.set_transparency(True)
    assert (texture.orig_file_x_size, texture.orig_file_y_size) == (12, 6)
    assert np.allclose(screenshot(base)[128, 128], (0, 128, 0), atol=4)


def test_a_sound_loads_with_no_audio_device(fetch, tmp_path):
    with wave.open(str(tmp_path / "click.wav"), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(1600))
    voice = fetch(tmp_path / "click.wav", kind=SoundFile).value.make()
    assert voice.get_type().name == "NullAudioSound"
