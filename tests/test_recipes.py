"""Each recipe, as a program of its own after the page's set-up, played with its keys."""

import re
from textwrap import dedent

import pytest

from tests.test_manual import ROOT, run

SECTIONS = {
    section.partition("\n")[0]: "".join(re.findall(r"^```python\n(.*?)^```", section, re.DOTALL | re.MULTILINE))
    for section in (ROOT / "docs/recipes.md").read_text("utf-8").split("\n## ")[1:]
}
CONTROLS = """
from tests.support.offscreen import run_until, screenshot, step
base.clock.mode, base.clock.dt = base.clock.M_non_real_time, 1 / 10

def press(*keys, frames=10):
    for key in keys:
        base.messenger.send(key)
        step(base, frames)
    attachments.wait_until_loaded()

press("nothing")
"""


@pytest.fixture
def play(tmp_path):
    def play(title, script):
        recipe = SECTIONS[title].replace('Saves(weapons, ".")', f"Saves(weapons, {str(tmp_path)!r})")
        recipe = recipe.replace("(market, 100)", "(market, 20)")  # each is a frame of software rendering
        (tmp_path / "recipe.py").write_text(SECTIONS["The set-up"] + recipe + CONTROLS + dedent(script), "utf-8")
        return run(tmp_path / "recipe.py")

    return play


def test_the_creator_changes_what_is_worn(play):
    script = """
        before = me.character.outfit_build
        press("c", frames=2)
        assert creator.is_open
        press("arrow_down", "arrow_right", "enter", "escape", "escape", frames=2)
        assert not creator.is_open and me.character.outfit_build != before
        assert scene.outfit(me.character).build == me.character.outfit_build
    """
    assert "Share this look: WB2" in play("A character creator", script)


def test_a_first_person_shot_hits_only_what_is_ahead(play):
    script = """
        assert first_person.view(me.character.active).component("optic").definition.id == "RedDot"
        press("mouse3")
        assert first_person.aim == 1
        press("mouse1", "mouse1-up", frames=1)
        print(30 - me.character.active.gameplay.magazine)
        body.set_h(30)
        press("mouse1", "mouse1-up")
    """
    *shots, fired = play("A first-person weapon", script).splitlines()
    assert len(shots) == int(fired) > 0 and all(shot.startswith("Shot the target for 28") for shot in shots)


def test_each_swing_in_reach_cuts_once_even_at_ten_frames_a_second(play):
    script = """
        press("space", "space")
        dummy.set_y(2.5)
        press("space")
    """
    assert play("A sword with hit detection", script).count("Cut the dummy for 55") == 2


def test_loot_is_shown_taken_in_reach_and_worn(play):
    script = """
        assert all(scene.view(loot).root.definition for loot in weapons.loot.values())
        press("h", "e", "e", "e", "h")
        assert me.character.active.build.weapon == "Carbine"
        assert me.character.outfit_build.data["Garment.Head"] == {"durability": 80}
        assert [loot.item.name for loot in weapons.loot.values()] == ["Scope4x"]
    """
    assert len(play("Loot", script).splitlines()) == 1, "only the first try at the helmet is refused"


def test_a_loadout_outlasts_the_program(play):
    play("Saved loadouts", 'me.wear("Garment.Head", "Cap")\nassert me.fire().ok\nbase.userExit()')
    script = """
        (pistol,) = me.character.weapons
        assert pistol.gameplay.magazine == pistol.gameplay.capacity - 1
        assert scene.garment(me.character, "Garment.Head").definition.id == "Cap"
    """
    play("Saved loadouts", script)


def test_a_district_fills_over_frames_and_leaves_nothing(play):
    script = """
        assert 0 < len(people) < 20
        run_until(base, filling.done)
        attachments.wait_until_loaded()
        assert len(people) == 20 and all(attachments.components(within=person) for person in people)
        press("l")
        assert attachments.components() == attachments.components(within=body)
    """
    play("A large world", script)


def test_a_guard_steps_out_of_the_crowd_fires_and_goes_back(play):
    script = """
        crowd.wait_until_loaded()
        press("g")
        [(guard, actor)] = on_duty
        assert guard.fire().ok and actor.get_current_anim() == "walk" and not crowd.people[5].has_parent()
        press("h", frames=1)
        assert actor.is_empty() and crowd.people[5].get_parent() == crowd.root
    """
    play("A town with a guard", script)
