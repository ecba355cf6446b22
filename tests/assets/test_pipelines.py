"""One file gives one picture, in a plain window, an sRGB one, on the software renderer and under shaders."""

import json
import subprocess
import sys
from textwrap import dedent

import numpy as np
import pytest
from direct.actor.Actor import Actor
from panda3d.core import DirectionalLight, Shader

from attachment_runtime import ModelFile
from attachment_runtime.assets.conventions import added_backs, source_material
from tests.support.gltf_builder import RED, Gltf, png
from tests.support.offscreen import run_until, screenshot, step

GREY = 0.2158
TINY = "load-display p3tinydisplay\n"
UNDER_SIMPLEPBR = 148
"""What its film curve makes of that grey with no lights, as for any model of that colour."""


@pytest.fixture
def run(pytestconfig):
    def run(script, config=""):
        command = [sys.executable, "-m", "tests.assets.pipelines", config, dedent(script)]
        return np.array(json.loads(subprocess.check_output(command, cwd=pytestconfig.rootpath, timeout=120)))

    return run


def matte(**surface):
    return {"pbrMetallicRoughness": {"metallicFactor": 0, **surface}}


@pytest.fixture
def greys(tmp_path):
    """The same grey as a factor, vertex colours, a texture, and a factor on a skinned mesh."""
    factor = matte(baseColorFactor=[GREY] * 3 + [1])
    painted, textured = Gltf().square("A", matte()), Gltf()
    painted.json["meshes"][0]["primitives"][0]["attributes"]["COLOR_0"] = painted.accessor([[GREY] * 3] * 24)
    textured.square("A", matte(baseColorTexture=textured.texture(png([128 / 255] * 3))))
    skinned = Gltf().rig({"bone": (None, (0, 0, 0))}).square("A", factor, weights="bone")
    files = Gltf().square("A", factor), painted, textured, skinned
    return [str(gltf.write(tmp_path / f"{number}.glb")) for number, gltf in enumerate(files)]


@pytest.mark.parametrize("config", ["", "framebuffer-srgb 1", TINY, TINY + "framebuffer-srgb 1"])
def test_linear_grey_is_128_lit_or_unlit(run, greys, config):
    script = f"""
        models = [load(path) for path in {greys}]
        results += map(color, models)
        base.render.set_light(sun)
        results += map(color, models)
    """
    assert np.allclose(run(script, config), 128, atol=2)


@pytest.mark.parametrize("order", ["pbr(); {load}", "{load}; pbr()", "{load}; [*map(color, models * 5)]; pbr()"])
def test_simplepbr_gets_linear_colours_whenever_it_starts(opengl, run, greys, order):
    load = f"models = [load(path) for path in {greys}]"
    script = f"{order.format(load=load)}; results += map(color, [*models, load({greys[0]!r})])"
    assert np.allclose(run(script), UNDER_SIMPLEPBR, atol=2)


OWN_SHADER = (
    """#version 120
    uniform mat4 p3d_ModelViewProjectionMatrix; attribute vec4 p3d_Vertex, p3d_Color; varying vec4 color;
    void main() { gl_Position = p3d_ModelViewProjectionMatrix * p3d_Vertex; color = p3d_Color; }""",
    """#version 120
    uniform sampler2D p3d_Texture0; varying vec4 color;
    void main() { gl_FragColor = color * texture2D(p3d_Texture0, vec2(0.5)); }""",
)


@pytest.mark.parametrize("flattened", [False, True])
@pytest.mark.parametrize("on_render", [False, True])
def test_a_games_own_shader_gets_linear_colours_from_its_first_frame(
    opengl, base, attachments, greys, on_render, flattened
):
    changes = []
    attachments.assets.colors.on_changed.connect(
        lambda: changes.append(attachments.assets.colors.from_linear([GREY] * 3))
    )
    for path in greys:
        model = attachments.load_model(path)
        model.reparent_to(base.render)
        model.set_y(6)
        if flattened:
            model.flatten_strong()
        shaded, seen = base.render if on_render else model, [screenshot(base)[128, 128]]
        shaded.set_shader(Shader.make(Shader.SL_GLSL, *OWN_SHADER))
        seen.append(screenshot(base)[128, 128])
        shaded.clear_shader()
        seen.append(screenshot(base)[128, 128])
        model.detach_node()
        assert np.allclose(seen, [[128], [55], [128]], atol=1), path
    assert np.allclose(changes, [[GREY] * 3 + [1], [128 / 255] * 3 + [1]] * len(greys), atol=1e-3)


def test_a_shader_on_one_model_does_not_darken_another(opengl, base, load, greys):
    plain, shaded = load(greys[0]), load(greys[1])
    plain.set_y(6)
    shaded.set_shader(Shader.make(Shader.SL_GLSL, *OWN_SHADER))
    step(base, 3)
    assert np.allclose(screenshot(base)[128, 128], 128, atol=1)


def test_the_data_of_a_model_that_nobody_holds_is_let_go(base, new_cache, greys):
    cache = new_cache()
    handle = cache.acquire(ModelFile.at(greys[0]))
    cache.wait()
    assert cache._color_keeper._shared
    cache.release(handle)
    run_until(base, lambda: not cache._color_keeper._shared, seconds=5)


def bumpy(**node):
    """A square whose normal map leans up and to the right."""
    gltf = Gltf().rig({"bone": (None, (3, 0, 2))}) if "weights" in node else Gltf()
    return gltf.square("A", {**matte(), "normalTexture": gltf.texture(png((0.7, 0.8, 0.85)))}, **node)


def lit_from_four_sides(run, paths, **options):
    script = f"""
        pbr(**{options})
        base.render.set_light(sun)
        for model in map(load, {[str(path) for path in paths]}):
            results.append([sun.set_hpr(h, p, 0) or color(model)[0] for h, p in [(50, 0), (-50, 0), (0, 50), (0, -50)]])
    """
    return run(script)


@pytest.mark.parametrize("gpu", [False, True])
def test_a_normal_map_turns_and_mirrors_with_its_mesh(opengl, run, tmp_path, gpu):
    def skinned(**fields):
        gltf = bumpy(weights="bone")
        gltf.json["nodes"][gltf.index["Armature"]] |= fields
        return gltf

    rolled = bumpy(weights="bone")
    rolled.json["nodes"][rolled.index["bone"]] |= {"rotation": [0, 0, 1, 0], "translation": [-3, -2, 0]}
    files = bumpy(), bumpy(hpr=(0, 0, 180)), rolled, bumpy(scale=(-1, 1, 1)), skinned(scale=[-1, 1, 1])
    paths = [gltf.write(tmp_path / f"{number}.glb") for number, gltf in enumerate(files)]
    plain, *others = lit_from_four_sides(run, paths, use_hardware_skinning=gpu)
    assert min(plain[0] - plain[1], plain[3] - plain[2]) > 20
    assert np.allclose(others, [plain[[1, 0, 3, 2]]] * 2 + [plain[[1, 0, 2, 3]]] * 2, atol=3)


@pytest.mark.parametrize("start", ["", "pbr()"])
def test_a_double_sided_material_is_lit_from_behind(opengl, run, tmp_path, start):
    material = {**matte(baseColorFactor=[GREY] * 3 + [1]), "doubleSided": True}
    rigid = Gltf().square("A", material).write(tmp_path / "a.glb")
    skinned = Gltf().rig({"bone": (None, (0, 0, 0))}).square("A", material, weights="bone").write(tmp_path / "b.glb")
    script = f"""
        {start}
        base.render.set_light(sun)
        for model in map(load, {[str(rigid), str(skinned)]}):
            results += [model.set_h(h) or color(model) for h in (0, 180)]
    """
    colors = run(script)
    assert colors.min() > 60
    assert np.ptp(colors) <= 1


def test_a_characters_closed_shells_get_no_backs(load, tmp_path):
    gltf = Gltf().rig({"bone": (None, (0, 0, 0))}).box("Body", weights="bone")
    gltf.json["materials"][0]["doubleSided"] = True
    geom = load(gltf.write(tmp_path / "a.glb")).find("**/Body").node().get_geom(0)
    assert geom.get_primitive(0).get_num_primitives() == 12


@pytest.mark.parametrize(("size", "backs"), [(0.5, 0), (4, 12)])
def test_a_box_of_two_materials_gets_backs_only_if_it_may_be_a_room(load, tmp_path, size, backs):
    gltf = Gltf().box("Box", size=size)
    gltf.json["materials"] = [{"name": name, "doubleSided": True} for name in "ab"]
    corners = np.array([[4 * face + corner] for face in range(6) for corner in (0, 1, 2, 0, 2, 3)])
    (whole,) = gltf.json["meshes"][0]["primitives"]
    gltf.json["meshes"][0]["primitives"] = [
        {**whole, "material": number, "indices": gltf.accessor(half, "uint16")}
        for number, half in enumerate(np.split(corners, 2))
    ]
    node = load(gltf.write(tmp_path / "a.glb")).find("**/Box").node()
    assert sum(geom.get_primitive(0).get_num_primitives() for geom in node.get_geoms()) == 12 + backs
    assert added_backs(node) == backs


def test_an_open_garment_gets_the_backs_that_show_and_few_others(base, load, shared):
    model = load(shared / "assets/quaternius/scifi_torso.glb")
    assert sum(added_backs(mesh.node()) for mesh in model.find_all_matches("**/+GeomNode")) < 3238 * 0.6
    low, high = model.get_tight_bounds()
    base.camera.set_pos((low + high) / 2 - (0, 2.5, 0))
    pivot = base.render.attach_new_node("pivot")
    pivot.set_pos((low + high) / 2)
    model.wrt_reparent_to(pivot)
    model.set_color((1, 1, 1, 1), 1)
    model.set_material_off(1)
    for hpr in np.random.default_rng(1).uniform(0, 360, (40, 3)):
        pivot.set_hpr(*hpr)
        model.clear_two_sided()
        ours = screenshot(base)
        model.set_two_sided(True, 1)
        assert np.ptp(ours) and (ours != screenshot(base)).any(axis=2).sum() <= 2


@pytest.mark.parametrize("textured", [False, True])
def test_specular_glossiness_gold_is_gold(base, load, tmp_path, textured):
    gltf, gold = Gltf(), (255, 226, 155)
    older = {"diffuseFactor": [0, 0, 0, 1], "glossinessFactor": 0.75}
    if textured:
        older["specularGlossinessTexture"] = gltf.texture(png(np.divide(gold, 255)))
    else:
        older["specularFactor"] = [1, 0.766, 0.336]
    gltf.square("A", {"extensions": {"KHR_materials_pbrSpecularGlossiness": older}}, pos=(0, 6, 0))
    model = load(gltf.write(tmp_path / "a.glb"))
    base.render.set_light(base.render.attach_new_node(DirectionalLight("sun")))
    assert np.allclose(screenshot(base)[128, 128], gold, atol=3)
    material = model.find_all_materials()[0]
    assert (material.metallic, material.roughness) == (1, 1 if textured else 0.25)


def test_gpu_skinning_draws_many_joints_and_morph_targets(opengl, run, tmp_path):
    places = {f"j{n}": (n % 12 / 5 - 1.1, 0, n // 12 / 5 - 1) for n in range(120)}
    many = Gltf().rig({name: (None, place) for name, place in places.items()})
    for name, place in places.items():
        many.box(f"box{name}", 0.15, at=place, weights=name)
    many.json["meshes"][0]["primitives"] = [mesh["primitives"][0] | {"material": 0} for mesh in many.json["meshes"]]
    for name in list(places)[1:]:
        del many.json["nodes"][many.index[f"box{name}"]]["mesh"]
    files = [many.animation("Move", {name: {"pos": [np.add(place, 0.1)] * 2} for name, place in places.items()})]
    for gltf, weights in (Gltf().rig({"bone": (None, (0, 0, 0))}), "bone"), (Gltf(), None):
        gltf.box("Face", weights=weights, morphs={"Fat": (0.6, 0, 0)})
        files.append(gltf.animation("Move", {"Face": {"weights": [1, 1]}}))
    paths = [str(gltf.write(tmp_path / f"{number}.glb")) for number, gltf in enumerate(files)]
    script = f"results += [model.pose('Move', 0) or picture(model).tolist() for model in map(load, {paths})]"
    on_cpu, on_gpu = (run(f"pbr(use_hardware_skinning={gpu}); {script}") for gpu in (False, True))
    assert on_cpu.any(axis=(1, 2, 3)).all()
    assert np.allclose(on_cpu, on_gpu, atol=2)


def test_each_geom_knows_its_material_and_still_shares_its_state(load, tmp_path):
    gltf = Gltf().rig({"bone": (None, (0, 0, 0))})
    gltf.box("Body", color=RED, weights="bone").box("Other", color=(0.25, 0.5, 1), weights="bone")
    gltf.json["meshes"][0]["primitives"] += gltf.json["meshes"][1]["primitives"]
    for material, name in zip(gltf.json["materials"], ("Skin", 'Tissu "é" #material:'), strict=True):
        material["name"] = name
    node = Actor(load(gltf.write(tmp_path / "a.glb"))).find("**/Body").node()
    found = [source_material(node, index) for index in range(2)]
    assert found == [("Skin", (1, 0, 0, 1)), ('Tissu "é" #material:', (0.25, 0.5, 1, 1))]
    assert node.get_geom_state(0) == node.get_geom_state(1)


@pytest.mark.parametrize("kept_by", ["a camera", "its gear"])
def test_a_still_pose_outside_render_follows_a_later_shader(run, greys, kept_by):
    script = f"""
        from panda3d.core import NodePath
        actor, menu = load({greys[3]!r}), NodePath("menu")
        actor.control_joint(None, "modelRoot", "bone").set_x(0.01)
        results.append(color(actor))
        actor.reparent_to(menu)
        if {kept_by!r} == "a camera":
            base.make_camera(base.win.make_texture_buffer("menu", 8, 8)).reparent_to(menu)
        else:
            attachments.add_component(actor)
        screenshot(base, 2)
        pbr()
        screenshot(base, 2)
        results.append(color(actor))
    """
    before, after = run(script)
    assert abs(before - 128).max() <= 2 and abs(after - UNDER_SIMPLEPBR).max() <= 2


def test_unlit_and_toon_materials_show_their_base_colour_alone_under_simplepbr(opengl, run, tmp_path):
    def material(extension, metal=0, glow=0, color=GREY):
        surface = matte(baseColorFactor=[color] * 3 + [1], metallicFactor=metal)
        return {**surface, "emissiveFactor": [glow] * 3, "extensions": {extension: {}}}

    unlit, toon = "KHR_materials_unlit", "VRMC_materials_mtoon"
    materials = [material(unlit, color=0), material(unlit), material(unlit, 1, 1), material(toon, 0.5, 1)]
    files = [Gltf().square("A", each) for each in (*materials, material("EXT_other", 0, 1))]
    files[-1].json["extensions"] = {"VRM": {"materialProperties": [{"shader": "VRM/MToon"}] * 2}}
    files[-1].json["materials"][-1]["doubleSided"] = True  # it is turned round
    paths = [str(gltf.write(tmp_path / f"{number}.glb")) for number, gltf in enumerate(files)]
    black, *greys = run(f"pbr(); base.render.set_light(sun); results += [color(load(path)) for path in {paths}]")
    assert not black.any() and np.allclose(greys, 139, atol=2)  # the film curve of that grey


def test_emissive_strength_multiplies_the_emission(opengl, run, tmp_path):
    def glowing(glow, strength):
        extensions = {"KHR_materials_emissive_strength": {"emissiveStrength": strength}}
        material = {**matte(baseColorFactor=[0, 0, 0, 1]), "emissiveFactor": [glow] * 3, "extensions": extensions}
        return str(Gltf().square("A", material).write(tmp_path / f"{glow} {strength}.glb"))

    paths = [glowing(0.25, 4), glowing(1, 1), glowing(1, 4)]
    raised, plain, bright = run(f"models = [*map(load, {paths})]; pbr(); results += map(color, models)")[:, 0]
    assert raised == plain < bright - 15
