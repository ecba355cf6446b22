import pytest
import simplepbr
from panda3d.core import AmbientLight

from attachment_runtime import Catalog
from tests.support.gear import spawn, write_gear


@pytest.fixture(scope="session")
def gear(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gear")
    return folder, write_gear(folder)


@pytest.fixture
def models(gear):
    return gear[0]


@pytest.fixture
def attachments(attachments, gear, base):
    attachments.catalog = Catalog(gear[1])
    base.camera.set_pos(0.5, -5, 1.6)
    return attachments


class Clock:
    """Stands still, but for `step` seconds each time that it is read."""

    seconds = step = 0.0

    def __call__(self):
        self.seconds += self.step
        return self.seconds


@pytest.fixture
def clock(attachments):
    """What the frame budget is spent by, so that how busy the machine is makes no difference."""
    attachments._world.services.clock = clock = Clock()
    return clock


@pytest.fixture
def actor(attachments, models):
    return spawn(attachments, models / "body.glb")


@pytest.fixture
def owner(base):
    node = base.render.attach_new_node("crate")
    node.set_pos(0.5, 0, 1.6)
    return node


@pytest.fixture
def shading(base, request):
    """Switches the scene to one of the pipelines that games use, under an even white light."""

    def use(pipeline):
        if pipeline == "fixed function":
            return
        request.getfixturevalue("opengl")
        light = AmbientLight("fill")
        base.render.set_light(base.render.attach_new_node(light))
        if pipeline == "shader generator":
            if not base.win.gsg.supports_basic_shaders:
                pytest.skip("Panda3D's shader generator needs Cg, which this build or driver lacks")
            base.render.set_shader_auto()
        else:
            tasks = set(base.task_mgr.getAllTasks())
            pbr = simplepbr.init(enable_shadows=False, msaa_samples=0, use_normal_maps=True)
            request.addfinalizer(pbr._filtermgr.cleanup)
            request.addfinalizer(
                lambda: base.task_mgr.remove(list(set(base.task_mgr.getTasksNamed("simplepbr update")) - tasks))
            )

    return use
