import numpy as np
import pytest
from panda3d.core import LightAttrib

from attachment_runtime import AttachmentError, AttachmentEvent, Catalog, PictureRenderer
from attachment_runtime.weapons import Item, WeaponBuild
from tests.support.gltf_builder import BLUE, RED, Gltf, png
from tests.support.offscreen import centre, colored, run_until, step


@pytest.fixture
def pictures(attachments, pack):
    attachments.catalog = Catalog.load(pack)
    renderer = PictureRenderer(attachments)
    yield renderer
    renderer.destroy()


@pytest.fixture
def draw(pictures, attachments, write_pack):
    def run(*subjects, files=None, size=64, **options):
        if files:
            write_pack(files)
            attachments.catalog.reload()
        return np.asarray(pictures.render(*subjects, size=size, **options)).astype(int)

    return run


def solid(image, channel):
    return colored(image[..., :3], channel) & (image[..., 3] == 255)


@pytest.mark.parametrize("size", [(100, 100), (150, 60), (30, 90)])
def test_a_picture_is_framed_smooth_and_transparent(draw, size):
    image = draw("Scope", size=size, margin=0.1)
    alpha = image[..., 3]
    rows, columns = np.nonzero(alpha)
    assert alpha.shape == size[::-1] and alpha[0, 0] == 0
    assert max((np.ptp(columns) + 1) / size[0], (np.ptp(rows) + 1) / size[1]) == pytest.approx(0.8, abs=0.05)
    assert [columns.min() + columns.max() + 1, rows.min() + rows.max() + 1] == pytest.approx(size, abs=2)
    edge = (alpha > 0) & (alpha < 255)
    assert edge.sum() > 10 and image[edge, 0].min() >= image[alpha == 255, 0].min() - 2  # no dark fringe


def test_a_texture_and_a_colour_of_one_grey_look_the_same(draw):
    mesh = '[[fragments]]\ntype = "static_mesh"\nmodel = "{}.glb"'
    files = {
        "Painted.toml": mesh.format("painted"),
        "painted.glb": Gltf().box("Cube", color=(0.2159,) * 3).glb(),  # sRGB 128, in linear light
        "Mapped.toml": mesh.format("mapped"),
        "mapped.glb": Gltf().box("Cube", color=(1, 1, 1), texture=png((128 / 255,) * 3)).glb(),
    }
    # With no gamma it would be 55, and with it twice 188. The software renderer lights a little more brightly.
    for name in ("Painted", "Mapped", "Mapped"):
        assert draw(name, files=files, view=(0, 0))[32, 32] == pytest.approx([128, 128, 128, 255], abs=12)


def test_a_build_has_its_parts_on_their_sockets(draw):
    default, heavy = draw("Rifle"), draw(WeaponBuild("Rifle", {"top": "Heavy"}))
    assert centre(solid(default, 0))[1] < centre(solid(default, 2))[1] - 20
    assert solid(heavy, 1).any() and not solid(heavy, 0).any()


def test_an_item_is_drawn_as_its_build_is(draw):
    assert (draw(Item("Rifle", {"top": "Heavy"})) == draw(WeaponBuild("Rifle", {"top": "Heavy"}))).all()
    for name in "Scope", "Jacket", "Hat":
        assert (draw(Item(name).with_data("", {"durability": 80})) == draw(name)).all()


@pytest.mark.parametrize("kind", ["attachment", "weapon"])
def test_a_download_shows_its_front_and_never_its_edge(draw, kind):
    mesh = f'kind = "{kind}"\n[[fragments]]\ntype = "static_mesh"\nmodel = "shield.glb"\n'
    shield = Gltf().box("Face", (1, 0.02, 1), RED, at=(0, -0.02, 0)).box("Back", (1, 0.02, 1), BLUE)
    files = {"Shield.toml": mesh, "Turned.toml": f"{mesh}hpr = [90, 0, 0]", "shield.glb": shield.glb()}
    assert solid(draw("Shield", files=files), 0).mean() > 0.5
    assert (draw("Turned")[..., 3] == 255).mean() > 0.5


@pytest.mark.parametrize("size", [1e25, 1e-25])
def test_a_model_of_no_usable_size_is_an_error(draw, size):
    files = {"Odd.toml": '[[fragments]]\ntype = "static_mesh"\nmodel = "a.glb"', "a.glb": Gltf().box("A", size).glb()}
    with pytest.raises(AttachmentError, match=r"Odd is .* units across"):
        draw("Odd", files=files)


def test_garments_alone_and_on_a_posed_rig(draw, pack):
    rig = pack.parent / "body.glb"
    assert solid(draw("Jacket"), 1).any() and solid(draw("Hat"), 0).any()
    dressed = draw("Jacket", "Hat", rig=rig)
    assert centre(solid(dressed, 0))[1] < centre(solid(dressed, 1))[1]
    rest, raised = (draw("Jacket", rig=rig, show_rig=False, animation="wave", frame=n)[..., 3] > 0 for n in (0, 29))
    assert rest.any(axis=0).sum() > 2 * rest.any(axis=1).sum() and raised.any(axis=1).sum() > raised.any(axis=0).sum()
    assert solid(draw(rig=rig), 2).any()  # the hair: hiding the rig did not touch the cached model


def test_effects_stay_out_of_the_picture_and_the_game(draw, pictures, attachments, base, pack):
    plain = draw("Scope")
    effects = "".join(f'\n[[fragments]]\ntype = "{kind}"' for kind in ("laser", "light", "zoom")) + "\nlevels = [4]"
    assert (draw("Fancy", files={"Fancy.toml": (pack / "Scope.toml").read_text() + effects}) == plain).all()
    picture, fov = pictures.request("Fancy", size=16), base.camLens.get_fov().x
    while not picture.done:
        step(base)
        attachments.broadcast(AttachmentEvent("Event.Aim"))
        assert base.camLens.get_fov().x == fov and not base.render.has_attrib(LightAttrib)


def test_requests_finish_over_frames_and_leave_nothing(draw, pictures, attachments, base):
    heard = []
    requests = [pictures.request(name, size=64) for name in ("Scope", "Nothing", "Heavy", "Rifle")]
    for request in requests:
        request.on_done(heard.append)
    requests[2].cancel()
    run_until(base, lambda: requests[-1].done)
    assert heard == [requests[0], requests[1], requests[3]]
    assert "Nothing" in str(requests[1].error) and requests[2].image is None
    assert (np.asarray(requests[3].image) == draw("Rifle")).all()
    assert requests[3].texture.has_all_ram_mipmap_images()
    texels = np.frombuffer(requests[3].texture.get_ram_image_as("RGBA"), np.uint8).reshape(64, 64, 4)
    assert (texels[::-1] == np.asarray(requests[3].image)).all()
    step(base, 2)
    assert not (
        attachments.components() or len(attachments.assets) or base.task_mgr.hasTaskNamed("attachment-pictures")
    )


def test_what_cannot_be_drawn(draw):
    with pytest.raises(AttachmentError, match="Rules has no mesh"):
        draw("Rules", files={"Rules.toml": ""})
    with pytest.raises(AttachmentError, match="4096"):
        draw("Scope", size=100_000)


def test_parts_that_are_only_rules_need_no_socket(draw):
    slot = '[[slots]]\nname = "top"\nsocket = "rail"\naccepts_parts = ["Perk"]\ndefault = "Perk"'
    with pytest.raises(AttachmentError, match="Rules has no mesh to draw"):
        draw("Rules", files={"Rules.toml": f'kind = "weapon"\n{slot}', "Perk.toml": 'kind = "part"'})
