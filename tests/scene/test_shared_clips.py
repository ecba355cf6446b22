"""A clip from another file is fitted once for all the mounts of a model."""

from attachment_runtime import AttachmentDefinition, ModelFile, SkeletalMeshFragment
from tests.assets.test_clips import TURN, bare_skeleton, body


def test_mounts_share_a_fitted_clip_but_play_it_apart(attachments, tmp_path):
    clip = bare_skeleton().animation("turn", {"arm": TURN}, 1).write(tmp_path / "turn.glb")

    def mount(model):
        mesh = SkeletalMeshFragment(tag="Mesh", model=ModelFile(model), animations={"turn": ModelFile(clip)})
        owner = attachments.base.render.attach_new_node("owner")
        component = attachments.add_component(owner, definition=AttachmentDefinition(fragments=[mesh]))
        attachments.wait_until_loaded()
        return component.skeletal_mesh("Mesh").get_anim_control("turn")

    short, long = body().write(tmp_path / "short.glb"), body(2).write(tmp_path / "long.glb")
    first, second, other = mount(short), mount(short), mount(long)
    assert first.get_anim().this == second.get_anim().this != other.get_anim().this
    first.pose(1)
    assert (first.get_frame(), second.get_frame()) == (1, 0)
