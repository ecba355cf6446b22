"""What a held arm adds to a frame."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import median

from panda3d.core import CardMaker, ClockObject, LMatrix4

from attachment_runtime import AttachmentDefinition, AttachmentSubsystem
from benchmarks.harness import Row, cpu_seconds, tiny_base
from benchmarks.support.crowd_models import REAL
from game.rules import loadout
from tests.support.gear import mount, settle, spawn
from tests.support.offscreen import step

COUNT = 30
GRIP = AttachmentDefinition(sockets={"grip": {"pos": (0, 0, 0.1)}})


def _arms(base, name: str, path, clip: str, left: str, right: str) -> Iterable[Row]:
    """Whole frames of one crowd, holding and not by turns. It has no skin, which would drown the result."""
    attachments, crowd, guns = AttachmentSubsystem(base), base.render.attach_new_node("crowd"), {}
    for _ in range(COUNT):
        actor = spawn(attachments, path)
        actor.find_all_matches("**/+GeomNode").detach()
        actor.reparent_to(crowd)
        actor.loop(clip)
        guns[actor] = gun = mount(attachments, actor, GRIP, socket=right)
        gun.node.attach_new_node(CardMaker("").generate()).set_scale(0.01)  # so that it is posed when seen
    times = defaultdict(list)
    for held in (False, True) * 9:
        holds = [attachments.hold(actor, left, gun, "grip", blend=0) for actor, gun in guns.items() if held]
        for seen in False, True:
            crowd.set_y(10 if seen else -50)
            settle(attachments)
            step(base, 3)
            times[held, seen].append(cpu_seconds(base.task_mgr.step, rounds=5, calls=4))
        actor.pose(clip, 24)
        step(base)
        actor.get_joints(jointName=left)[0].get_net_transform(hand := LMatrix4())
        grip = gun.socket_transform("grip", actor.find("**/+Character")).get_pos()
        assert not held or hand.get_row3(3).almost_equal(grip, 0.005)
        actor.loop(clip)
        for hold in holds:
            hold.release()
    for seen, where in (True, "in view"), (False, "out of view"):
        added = (median(times[True, seen]) - median(times[False, seen])) / COUNT * 1e6
        yield Row(f"A held arm {where}: {name}", added, "µs a frame", at_most=50 if seen else None)
    attachments.destroy()
    crowd.remove_node()


def run() -> Iterable[Row]:
    base, clock = tiny_base(), ClockObject.get_global_clock()
    clock.mode, clock.dt = ClockObject.M_non_real_time, 1 / 60
    yield from _arms(
        base, "the demo's soldier", loadout.PACK / "character/character.glb", "aim_rifle", "hand_l", "grip"
    )
    if (knight := REAL.parent / "kaykit/Knight.glb").exists():
        yield from _arms(base, "KayKit's Knight", knight, "2H_Melee_Attack_Chop", "handslot.l", "handslot.r")
