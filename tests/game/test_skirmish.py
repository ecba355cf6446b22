"""The skirmish, with no window: between players on a server, and among bots."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest

from game.rules import loadout
from game.rules.bots import Bot
from game.rules.field import ARENA
from game.rules.session import Session
from game.rules.shooter import Pose, direction_of
from game.rules.skirmish import KILLS_TO_WIN, SECONDS_DOWN, is_down, is_fighting, on_the_ground

STEP = 1 / 30


class Duel(SimpleNamespace):
    """Ann hosts, and Bob is her guest over a real socket."""

    def play(self, seconds=0.4, ann_runs=None):
        for _ in range(round(seconds / STEP)):
            self.ann.update(STEP, ann_runs, run=True), self.bob.update(STEP)
            self.host.update(STEP), self.guest.update(STEP)
            time.sleep(0.001)

    def bob_fires(self, height=1.2, ahead=0):
        """At Ann as his screen shows her."""
        x, y, *_ = Pose.seen(self.guest.weapons.characters[self.ann.player.id])
        left, up = self.bob.bearing(x + ahead, y, height)
        return self.bob.player.fire(None, self.bob.eye, direction_of(self.bob.heading + left, self.bob.pose.pitch + up))

    def harm_of_a_shot(self, **options):
        before = self.ann.character.shared["health"]
        self.bob_fires(**options), self.play()
        return before - self.ann.character.shared["health"]


@pytest.fixture
def duel():
    with ExitStack() as stack, ThreadPoolExecutor(1) as pool:
        host, guest = (stack.enter_context(closing(Session(bots=0, seed=1))) for _ in range(2))
        host.listen("127.0.0.1", 0, None, print)
        ann, joining = host.enter("Ann"), pool.submit(guest.enter, "Bob", f"127.0.0.1:{host.server.port}")
        while not joining.done():
            host.update(0.001), time.sleep(0.001)
        duel = Duel(host=host, guest=guest, ann=ann, bob=joining.result())
        for shooter in (duel.ann, duel.bob):
            loadout.arm(shooter.player, host.catalog)
            shooter.player.send("skirmish", True)
        duel.play()
        assert duel.ann.area is duel.bob.area is ARENA
        duel.ann.enter(ARENA, (-2, 5)), duel.bob.enter(ARENA, (-1, 12))
        duel.play()
        yield duel


def test_the_head_counts_double_and_armour_softens_a_hit(duel):
    assert [duel.harm_of_a_shot(height=height) for height in (1.2, 1.65, 2.0)] == [28, 56, 0]
    duel.ann.player.share(health=100)
    duel.ann.player.inventory.add("PlateCarrier")
    assert duel.ann.player.wear("Garment.Vest", "PlateCarrier").ok
    assert duel.harm_of_a_shot() == round(28 * 100 / 150)


def test_a_wall_stops_a_bullet(duel):
    duel.ann.enter(ARENA, (0, 23)), duel.bob.enter(ARENA, (0, 17)), duel.play()
    assert duel.harm_of_a_shot() == 0


@pytest.mark.parametrize(("leads", "health"), [(False, 72), (True, 100)])
def test_a_runner_is_hit_where_the_shooter_saw_her_and_not_where_she_is(duel, leads, health):
    duel.play(0.6, ann_runs=-90)
    lag = duel.ann.x - Pose.seen(duel.guest.weapons.characters[duel.ann.player.id]).x
    assert lag > 0.5
    duel.bob_fires(ahead=lag * leads), duel.play(ann_runs=-90)
    assert duel.ann.character.shared["health"] == health


def test_a_guest_sets_no_health_conjures_no_armour_and_shoots_from_nowhere_else(duel):
    bob = duel.bob.player
    bob.share(health=999, kills=5), bob.wear("Garment.Vest", "PlateCarrier")
    from_afar = bob.fire(None, (-2, 6, 1.2), (0, -1, 0))
    duel.play()
    served = duel.host.weapons.characters[bob.id]
    assert (served.shared["health"], served.shared["kills"], dict(served.outfit)) == (100, 0, {})
    assert (from_afar.ok, duel.ann.character.shared["health"]) == (False, 100)


def test_the_fallen_drop_their_gear_for_others_to_take_and_all_is_given_back(duel):
    ann, bob, catalog = duel.ann.player, duel.bob.player, duel.host.catalog
    ann.inventory.add("Helmet"), ann.inventory.add("Scope4x")
    assert ann.wear("Garment.Head", "Helmet").ok
    assert ann.set_part("optic", "Scope4x", weapon=ann.character.active).ok
    while not is_down(ann.character):
        assert duel.harm_of_a_shot(height=1.65)
    assert (bob.character.shared["kills"], ann.character.active, dict(ann.character.outfit)) == (1, None, {})

    rifle, helmet = on_the_ground(duel.guest.weapons)
    too_far = bob.pick_up(helmet)
    duel.play()
    assert too_far.reason == "That is too far away."
    duel.bob.enter(ARENA, (-2, 6)), duel.play()
    for thing in on_the_ground(duel.guest.weapons):
        loadout.take(bob, thing, catalog), duel.play()
    served = duel.host.weapons.characters[bob.id]
    assert (served.active.guid, served.active.build.part_at("optic")) == (rifle.guid, "Scope4x")
    assert (served.stats["armor"], len(served.weapons)) == (25, len(loadout.FIRST_WEAPONS))

    duel.play(SECONDS_DOWN)
    assert (ann.character.shared["health"], len(ann.character.weapons)) == (100, len(loadout.FIRST_WEAPONS))
    ann.send("skirmish", False), bob.send("skirmish", False), duel.play()
    assert not (is_fighting(bob.character) or bob.character.outfit or on_the_ground(duel.guest.weapons))
    assert loadout.carried(bob.character, "Carbine").build.part_at("optic") == "Holographic"


def test_bots_come_with_the_first_player_fight_until_someone_wins_and_go():
    session, told = Session(bots=3, seed=1), []
    ann = session.enter("Ann")
    loadout.arm(ann.player, session.catalog)
    ann.player.on_told.connect(lambda kind, value: told.append((kind, value)))
    ann.player.send("skirmish", True)
    stand_in = Bot(ann)
    while is_fighting(ann.character):
        assert session.weapons.time < 180
        others = [each for each in session.weapons.characters.values() if each is not ann.character]
        assert len(others) == 3
        stand_in.fight(STEP, [each for each in others if not is_down(each)])
        session.update(STEP)
    kind, (_, winner) = told[-1]
    assert kind == "won"
    assert [value[0] for kind, value in told if kind == "felled"].count(winner) == KILLS_TO_WIN
    assert list(session.weapons.players.values()) == [ann.player]
