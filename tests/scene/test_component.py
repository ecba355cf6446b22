import gc
import sys

import pytest
from panda3d.core import NodePath, Spotlight

from attachment_runtime import (
    AttachmentDefinition,
    AttachmentError,
    AttachmentEvent,
    AttachmentSubsystem,
    Catalog,
    Fragment,
    LightFragment,
    SkeletalMeshFragment,
    StaticMeshFragment,
)
from tests.support.gear import failure, mount, outline, settle, spawn, static
from tests.support.gltf_builder import Gltf
from tests.support.offscreen import centre, colored, project, run_until, screenshot, step


class Explode(Fragment):
    def apply(self, mount):
        mount.attach(NodePath("debris"))
        raise RuntimeError("boom")


class Label(Fragment):
    text: str

    def apply(self, mount):
        mount.owner.set_tag("label", self.text)

    def remove(self, mount):
        mount.owner.clear_tag("label")


def own_tasks(base):
    """But for those of the files that `load_model` has loaded."""
    names = (task.name for task in base.task_mgr.getAllTasks())
    return [
        name
        for name in names
        if name.startswith("attachment") and name not in ("attachment-linger", "attachment-colors")
    ]


def test_a_swap_changes_the_picture_in_one_frame(base, attachments, owner):
    component = mount(attachments, owner, "Red")
    request = component.swap("Green")
    while not request.done:
        assert component.definition.id == "Red"
        image = screenshot(base)
        assert (colored(image, 0).any(), colored(image, 1).any()) == (not request.done, request.done)
    assert request.applied
    assert len(attachments.assets) == 1


def test_the_latest_request_wins_whichever_loads_first(attachments, owner):
    warm = attachments.preload("Red", "Blue")
    attachments.wait_until_loaded()
    component, shown = attachments.add_component(owner), []
    component.on_loaded.connect(lambda loaded: shown.append(loaded.definition.id))
    for order in (("Red", "Blue", "Green"), ("Rifle", "Missing", "Red")):
        requests = [component.swap(name) for name in order]
        attachments.wait_until_loaded()
        assert [(r.done, r.applied, r.error) for r in requests] == [(True, False, None)] * 2 + [(True, True, None)]
    assert shown == ["Green", "Red"]
    warm.release()
    assert attachments.assets.references == 1


def test_requests_and_models_can_be_awaited_in_a_task(base, attachments, owner, models):
    seen = []

    async def dress():
        component = attachments.add_component(owner)
        component.on_failed.connect(lambda *_: None)
        seen.append((await component.swap("Red")).applied)
        seen.append((await component.swap("Missing")).applied)
        seen.append((await attachments.preload("Green")).errors)
        seen.append(bool((await attachments.load_model_async(models / "body.glb")).find("**/Hair")))

    run_until(base, base.task_mgr.add(dress()).done)
    assert seen == [True, False, [], True]


def test_a_failed_swap_leaves_the_old_attachment_and_nothing_else(attachments, actor, models, tmp_path):
    (tmp_path / "cut.glb").write_bytes((models / "rifle.glb").read_bytes()[:-200])
    exploding = static("Grenade", models / "green.glb", socket="head", children=[LightFragment(), Explode()])
    component, errors = mount(attachments, actor, "Red", socket="hand"), []
    component.on_failed.connect(lambda failed, error: errors.append(error))
    mesh, before = component.mesh("Mesh"), outline(actor.get_top())
    for definition, words in [
        ("Missing", "missing.glb"),
        (static("Cut", tmp_path / "cut.glb"), "cut.glb"),
        ("Gren", 'Did you mean "Green"?'),
        (static("Lost", models / "green.glb", socket="tail"), 'no socket "tail"'),
        (exploding, "AttachmentDefinition:Grenade: the Explode fragment raised RuntimeError: boom"),
    ]:
        assert words in failure(attachments, component, definition)
        assert (component.definition.id, component.mesh("Mesh")) == ("Red", mesh)
        assert outline(actor.get_top()) == before
        assert (len(attachments.assets), attachments.assets.references) == (1, 1)
    assert len(errors) == 5


def test_a_failure_that_nobody_listens_for_is_logged(attachments, owner, caplog):
    attachments.add_component(owner, definition="Missing")
    attachments.wait_until_loaded()
    assert "missing.glb" in caplog.text


def test_a_custom_fragment_never_undoes_its_successor_and_returns_after_a_failure(attachments, owner):
    component = mount(attachments, owner, AttachmentDefinition(fragments=[Label(text="a")]))
    component.swap(AttachmentDefinition(fragments=[Label(text="b")]))
    attachments.wait_until_loaded()
    assert owner.get_tag("label") == "b"
    failure(attachments, component, AttachmentDefinition(fragments=[Label(text="c"), Explode()]))
    assert owner.get_tag("label") == "b"


def test_children_get_their_parents_mesh_and_go_with_it(attachments, owner, models):
    parents = []

    class Probe(Fragment):
        def apply(self, mount):
            parents.append(mount.parent)

    nested = [Probe(children=[Probe()])]
    for level in range(50):
        nested = [StaticMeshFragment(model=models / "rifle.glb", tag=f"L{level}", socket="rail", children=nested)]
    component = mount(attachments, owner, static("Tower", models / "rifle.glb", children=nested))
    assert parents == [component.mesh("L0")] * 2
    assert component.mesh("L0").get_z(owner) == pytest.approx(50 * 0.4, abs=1e-3)
    component.unload()
    attachments.wait_until_loaded()
    assert not owner.find("**/+GeomNode")
    assert component.definition is None


def test_load_brings_back_what_was_unloaded(attachments, owner):
    component = mount(attachments, owner, "Red")
    for request, shown in ((component.unload, None), (component.load, attachments.catalog["Red"])):
        request()
        attachments.wait_until_loaded()
        assert component.definition is shown


def test_the_five_lookups(attachments, actor, models):
    fragments = [
        StaticMeshFragment(tag="Mesh.Rigid", model=models / "red.glb"),
        SkeletalMeshFragment(tag="Mesh.Worn", model=models / "jacket.glb", leader_pose=True),
        SkeletalMeshFragment(tag="Mesh", model=models / "body.glb", loop="wave"),
        LightFragment(tag="Torch", shape="spot"),
    ]
    component = mount(attachments, actor, AttachmentDefinition(fragments=fragments))
    assert component.fragment("mesh.worn") is fragments[1]
    assert component.fragment("Mesh") is fragments[2]
    assert component.mesh("Mesh.Rigid") == component.static_mesh("Mesh")
    assert component.mesh("Mesh.Worn") == component.skeletal_mesh("Mesh.Worn")
    assert component.skeletal_mesh("Mesh").get_current_anim() == "Wave"
    assert isinstance(component.spawned("Torch", Spotlight).node(), Spotlight)
    misses = [component.static_mesh("Mesh.Worn"), component.skeletal_mesh("Mesh.Rigid"), component.mesh("Torch")]
    assert [*misses, component.spawned("Mesh", Spotlight), component.fragment("Nothing")] == [None] * 5


def test_a_hundred_users_load_once_and_the_last_release_frees(base, attachments):
    components = [attachments.add_component(base.render.attach_new_node("n"), definition="Red") for _ in range(100)]
    attachments.wait_until_loaded()
    assert (attachments.assets.loads, attachments.assets.references) == (1, 100)
    for survivors in (components[:1], []):
        for component in set(components) - set(survivors):
            component.unload()
        step(base, 50)
        assert len(attachments.assets) == len(survivors)


def test_events_reach_global_listeners_then_the_components_under_the_target(attachments, owner, actor):
    heard = []
    attachments.on_event.connect(lambda event: heard.append("global"))
    for tag, node in (("Slot.Optic", owner), ("Slot.Optic.Backup", actor), ("Slot.Optical", owner)):
        attachments.add_component(node, tag).on_event.connect(lambda event, tag=tag: heard.append(tag))
    attachments.broadcast(AttachmentEvent("Event.Aim", target="slot.optic"))
    assert heard == ["global", "Slot.Optic", "Slot.Optic.Backup"]
    heard.clear()
    attachments.broadcast(AttachmentEvent("Event.Aim"), within=owner)
    assert heard == ["global", "Slot.Optic", "Slot.Optical"]


@pytest.mark.parametrize("action", ["unload", "destroy"])
def test_unloading_from_a_handler_waits_for_the_next_tick(base, attachments, owner, action):
    component = mount(attachments, owner, "Red")
    component.on_event.connect(lambda event: getattr(component, action)())
    attachments.broadcast(AttachmentEvent("Event.Break"))
    assert owner.find("**/Cube")
    assert not colored(screenshot(base), 0).any()
    assert attachments.assets.references == 0


@pytest.mark.parametrize("loaded", [False, True], ids=["mid-load", "loaded"])
def test_a_removed_owner_ends_clean(base, attachments, actor, loaded):
    component = attachments.add_component(actor, "Slot.Hand", "hand", "Rifle")
    attachments.add_component(component, "Slot.Optic", "rail", "Red")
    attachments.add_component(actor, "Slot.Torso", definition="Jacket")
    if loaded:
        attachments.wait_until_loaded()
    actor.cleanup()
    run_until(base, lambda: not own_tasks(base))
    assert (attachments.components(), len(attachments.assets), component.destroyed) == ([], 0, True)


def test_a_removed_owner_hears_no_more_events(attachments, owner):
    heard = []
    attachments.add_component(owner, "Slot").on_event.connect(heard.append)
    owner.remove_node()
    attachments.broadcast(AttachmentEvent("Event.Aim", "Slot"))
    assert heard == []


def test_the_components_under_a_level_can_go_at_once(base, attachments, owner):
    level = base.render.attach_new_node("level")
    mount(attachments, level.attach_new_node("lamp post"), "Red")
    survivor = mount(attachments, owner, "Green")
    attachments.destroy_components(under=level)
    attachments.wait_until_loaded()
    assert (attachments.components(), len(attachments.assets)) == ([survivor], 1)


def test_a_detached_owner_keeps_its_gear(base, attachments, owner):
    mount(attachments, owner, "Red", tag="Slot")
    owner.detach_node()
    assert len(attachments.components("Slot")) == 1
    owner.reparent_to(base.render)
    assert colored(screenshot(base), 0).any()


def test_a_child_component_follows_its_parents_swaps(base, attachments, owner, tmp_path):
    tall = Gltf().box("Receiver", 0.1).node("rail", pos=(0, 0, 0.9)).write(tmp_path / "tall.glb")
    gun, errors = attachments.add_component(owner, definition="Rifle"), []
    scope = mount(attachments, gun, "Red", socket="rail")
    scope.on_failed.connect(lambda component, error: errors.append(str(error)))
    for definition, height in (("Rifle", 2.0), ("Green", None), (None, None), (static("Tall", tall), 2.5)):
        gun.swap(definition)
        attachments.wait_until_loaded()
        red = colored(screenshot(base), 0)
        assert centre(red) == pytest.approx(project(base, (0.5, 0, height)), abs=1.5) if height else not red.any()
    assert ['green.glb has no socket "rail"' in error for error in errors] == [True]
    gun.destroy()
    assert scope.destroyed
    with pytest.raises(AttachmentError, match="destroyed"):
        scope.swap("Red")


def test_an_invisible_component_shows_nothing_wherever_its_fragments_went(base, attachments, actor, models):
    jacket = attachments.catalog["Jacket"].fragments[0]
    elsewhere = StaticMeshFragment(model=models / "red.glb", socket="hand")
    bare = screenshot(base)
    component = mount(attachments, actor, AttachmentDefinition(fragments=[jacket, elsewhere, LightFragment()]))
    dressed = screenshot(base)
    component.visible = False
    assert (screenshot(base) == bare).all()
    component.visible = True
    assert (screenshot(base) == dressed).all()
    assert (bare != dressed).any()


def test_fitting_a_heavy_garment_is_spread_over_frames(base, attachments, actor, clock):
    warm = attachments.preload("Jacket")
    attachments.wait_until_loaded()
    clock.step, attachments.frame_budget = 1e-6, 0
    request = attachments.add_component(actor).swap("Jacket")
    step(base, 2)
    assert not request.done
    run_until(base, lambda: request.applied)
    warm.release()


def test_components_wait_for_a_catalog_that_loads_in_the_background(base, attachments, owner, write_pack):
    attachments.catalog = Catalog.load_in_background(write_pack({f"Hat{n}.toml": "" for n in range(200)}))
    assert mount(attachments, owner, "hat7").definition.id == "Hat7"


def test_refresh_follows_changed_definitions_and_files_only(base, attachments, owner, tmp_path, models):
    attachments.catalog.add(static("Hat", Gltf().box("Hat", 0.5, (1, 0, 0)).write(tmp_path / "hat.glb")))
    hat, other = mount(attachments, owner, "Hat"), mount(attachments, owner, "Blue")
    Gltf().box("Hat", 0.5, (0, 1, 0)).write(tmp_path / "hat.glb")
    assert len(attachments.refresh([str(tmp_path / "hat.glb")])) == 1
    attachments.wait_until_loaded()
    assert colored(screenshot(base), 1).any()
    attachments.catalog.add(static("Hat", models / "rifle.glb"))
    assert len(attachments.refresh()) == 1
    attachments.wait_until_loaded()
    assert hat.mesh("Mesh").find("**/Receiver") and other.definition.id == "Blue"


@pytest.mark.parametrize("where", ["props in view", "characters out of view"])
def test_idle_attachments_cost_no_python_each(base, attachments, models, where):
    def calls_in_a_frame_with_more(count):
        for _ in range(count):
            if where == "props in view":
                owners.append(base.render.attach_new_node("prop"))
                mount(attachments, owners[-1], "Red")
            else:
                owners.append(spawn(attachments, models / "body.glb", y=-50))
                for name in ("Red", "Jacket", "Rifle"):
                    mount(attachments, owners[-1], name, socket="hand")
        settle(attachments)
        step(base, 30)  # after a load, the scene's colours are watched for a while
        counts = []
        for _ in range(5):
            calls = []
            sys.setprofile(lambda frame, event, _, calls=calls: event == "call" and calls.append(frame.f_code))
            step(base)
            sys.setprofile(None)
            counts.append(sum("attachment_runtime" in code.co_filename for code in calls))
        return min(counts)

    owners = []
    assert calls_in_a_frame_with_more(2) == calls_in_a_frame_with_more(40)


def test_two_subsystems_share_nothing_and_destroy_leaves_nothing(base, attachments, actor, models):
    before, tasks = outline(actor), set(base.task_mgr.getAllTasks())
    other, heard = AttachmentSubsystem(base, attachments.catalog), []
    mount(other, actor, "Jacket").on_event.connect(heard.append)
    other.add_component(actor, socket="hand", definition="Rifle")
    other.preload("Red")
    other.load_model(models / "blue.glb")
    attachments.broadcast(AttachmentEvent("Event.Aim"))
    other.destroy()
    gc.collect()
    assert (heard, len(other.assets), outline(actor)) == ([], 0, before)
    assert set(base.task_mgr.getAllTasks()) == tasks


def test_a_games_own_loads_share_a_model_for_a_while_but_see_a_change(base, attachments, tmp_path, monkeypatch):
    def vertices():
        mesh = attachments.load_model(path).find("**/+GeomNode")
        return mesh.node().get_geom(0).get_vertex_data().get_array(0)

    monkeypatch.setattr("attachment_runtime.assets.cache.LINGER_SECONDS", 0.05)
    path = Gltf().box("Crate", 1).write(tmp_path / "crate.glb")
    first = vertices()
    assert vertices().this == first.this
    Gltf().box("Crate", 2).write(path)
    changed = vertices()
    assert changed.get_handle().get_data() != first.get_handle().get_data()
    run_until(base, lambda: not base.task_mgr.hasTaskNamed("attachment-linger"))
    assert vertices().this != changed.this
