"""The screen, driven by its keys, with a real renderer and a real player."""

import itertools
import threading

import pytest

from attachment_runtime import Build, WeaponPart, WeaponSubsystem
from attachment_runtime.net import connect, host
from attachment_runtime.studio.gunsmith import Gunsmith
from attachment_runtime.studio.gunsmith.editing import editor
from attachment_runtime.studio.gunsmith.panels.layout import Layout
from attachment_runtime.studio.gunsmith.panels.markers import separate_points, spread_labels
from attachment_runtime.studio.widgets import Rect
from attachment_runtime.weapons import WeaponBuild, compute_stats, default_build, validate_build
from tests.gunsmith.driver import Driver, labels
from tests.gunsmith.player import arm
from tests.support.offscreen import colored, screenshot, step


def held(player):
    return player.character.active.build


def test_pointing_at_a_part_previews_it_and_enter_fits_it(ui, player):
    layout = ui.layout
    bare = ui.pixels_in(layout.stage)
    assert (bare[..., 0] > bare[..., 2] + 30).sum() > 300, "the sand-coloured carbine is drawn"
    assert not colored(ui.pixels_in(layout.stats), 1).any()

    ui.point_at("Optic", "4× Prism Scope")
    ui.press()
    assert ui.changes == {"Spread": "−0.18", "Aim time": "+0.06", "Zoom": "+3", "Weight": "+0.45"}
    stats = ui.pixels_in(layout.stats)
    assert colored(stats, 0).any() and colored(stats, 1).any()
    assert (abs(ui.pixels_in(layout.stage) - bare).max(axis=2) > 40).sum() > 20
    assert held(player).part_at("optic") is None

    ui.press("enter")
    assert held(player).part_at("optic") == "Scope4x"
    x, y = (pixels / layout.scale for pixels in ui.middle(ui.cards["4× Prism Scope"]))
    icon = ui.pixels_in(Rect(x - 30, y - 22, 60, 44))
    assert (icon[..., 0] > icon[..., 2] + 30).mean() > 0.1, "its icon is sand-coloured"


def test_a_refused_part_says_why_and_changes_nothing(ui, player):
    before = held(player)
    ui.point_at("Magazine", "100-Round Belt Box")
    ui.press("enter")
    assert "needs Support Conversion" in ui.detail
    assert "needs Support Conversion" in ui.said
    ui.press("delete")
    assert "magazine" in ui.said.lower()
    assert held(player) == before


def test_parts_nest_slide_and_undo_step_by_step(ui, player):
    builds = [held(player)]
    for slot, part in [("Handguard", "Slim Handguard"), ("Left side", "Rail Section"), ("side  ›  Rail", "Ring Mount")]:
        ui.point_at(slot, part)
        ui.press("enter")
        builds.append(held(player))
    assert held(player).part_at("handguard/left/mount/light") == "Torch"
    assert "TORCH" in [slot for slot, _, _ in ui.markers]

    ui.press(*["]"] * 6)
    assert held(player).positions == {"handguard/left/mount": 0.016}
    ui.press(*["z"] * 4)
    for earlier in reversed(builds):
        assert held(player) == earlier
        ui.press("z")
    assert ui.said == "There is nothing to undo."


def test_each_weapon_keeps_its_own_history(ui, player, demo_catalog):
    ui.press("arrow_right", "enter", "e", "z")
    assert held(player) == default_build("Marksman", demo_catalog)
    assert ui.title == "Heron Marksman"
    ui.press("q", "z")
    assert held(player) == default_build("Carbine", demo_catalog)


def test_randomise_gives_usable_builds(ui, player, demo_catalog):
    builds = set()
    for _ in range(4):
        ui.send("r")
        builds.add(held(player))
    assert len(builds) > 1
    assert all(validate_build(build, demo_catalog).usable and build.weapon == "Carbine" for build in builds)


def test_a_save_loads_on_to_its_own_weapon(ui, player, tmp_path):
    ui.press("arrow_right", "enter", "f5", "arrow_down", "enter")
    saved = held(player)
    assert WeaponBuild.load(tmp_path / "weapon-2.json") == saved
    (tmp_path / "weapon-1.json").write_text("{")
    ui.press("z", "e", "f9")
    assert [title[4:] for title in ui.menu][:3] == ["Damaged file", "Kestrel Carbine", "Empty"]
    ui.press("enter")
    assert held(player) == saved
    assert len({actor.build.weapon for actor in player.character.weapons}) == 4


def test_a_save_with_a_missing_part_is_refused_whole(ui, player, tmp_path):
    before = held(player)
    before.with_part("optic", "Scope9x").save(tmp_path / "weapon-1.json")
    ui.press("f9", "enter")
    assert "Scope9x" in ui.said
    assert held(player) == before


def test_frames_go_on_while_the_optimiser_works(base, ui, player, demo_catalog, monkeypatch):
    go, optimize = threading.Event(), editor.optimize
    monkeypatch.setattr(editor, "optimize", lambda *args, **options: go.wait(30) and optimize(*args, **options))
    ui.press("o")
    ui.choose("Loudness")
    step(base, 3)
    assert ui.said == "Searching…"
    go.set()
    ui.press()
    assert ui.said == "Loudness: the best there is."
    assert compute_stats(held(player), demo_catalog)["loudness"] == 158 - 24


def test_a_long_menu_scrolls_to_its_last_goal(ui, player, demo_catalog):
    ui.press("o")
    assert "Weight" not in ui.menu
    ui.press("arrow_up")
    assert list(ui.menu)[-1] == "Weight"
    ui.press("enter")
    lightest = editor.optimize("Carbine", demo_catalog, {"weight": -1}).stats["weight"]
    assert compute_stats(held(player), demo_catalog)["weight"] == pytest.approx(lightest, abs=0.02)


def test_the_wardrobe_dresses_the_player_and_agrees_with_the_runtime(ui, player, attachments):
    ui.press("tab")
    ui.point_at("Head", "Combat helmet")
    ui.press("enter")
    assert player.character.outfit["Garment.Head"] == "Helmet"
    (wearer,) = {c.owner for c in attachments.components() if c.definition and c.definition.id == "Helmet"}
    on_the_mannequin = attachments.stats(wearer)
    shown = {title.lower().replace(" ", "_"): float(labels(row)[1].split()[0]) for title, row in ui.stats.items()}
    assert shown["armor"] >= 25
    assert shown == {stat: pytest.approx(on_the_mannequin[stat], abs=0.005) for stat in shown}
    ui.press("f5", "enter", "z")
    assert "Garment.Head" not in player.character.outfit
    ui.press("f9", "enter")
    assert player.character.outfit["Garment.Head"] == "Helmet"


def test_an_outfit_saved_by_the_first_release_is_worn(ui, player):
    ui.screen.adopt(Build.from_dict({"weapon": "Outfit", "parts": {"Garment.Vest": "PlateCarrier"}}))
    ui.press()
    ui.point_at("Insert", "Steel insert")
    ui.press("enter")
    assert dict(player.character.outfit) == {"Garment.Vest": "PlateCarrier", "Garment.Vest/insert": "SteelInsert"}
    assert labels(ui.stats["Armor"])[1] == "70" and ("BACK", "Blocked") in [each[:2] for each in ui.markers]


def test_losing_every_weapon_leaves_the_wardrobe(ui, player):
    for actor in player.character.weapons:
        player.release(actor)
    ui.press("tab")
    assert (ui.heading, ui.said) == ("HEAD", "You carry no weapon.")


def test_a_part_added_while_open_appears_and_its_name_stays_text(ui, attachments):
    name = "\1red\1Evil\2\n\5icon\5" + "W" * 5000
    attachments.catalog.add(WeaponPart(id="AAA", name=name, tags=("Part.Optic",)))
    ui.press("arrow_right")
    text = list(ui.cards)[1]
    assert text.isprintable() and "Evil" in text and text.endswith("…") and len(text) < 40


def test_closing_leaves_nothing_running(base, screen, ui, attachments):
    ui.press("tab", "o", "escape")
    assert screen.is_open, "the first Escape closes only the menu"
    ui.press("escape")
    assert not screen.is_open and base.camNode.get_display_region(0).active
    assert not attachments.components()
    assert not base.task_mgr.hasTaskNamed("attachment-gunsmith") and not base.messenger.who_accepts("escape")
    assert not screenshot(base).any()


def test_a_client_edits_through_the_server_and_a_veto_rolls_back(base, attachments, weapons):
    weapons.may_use = lambda player, definition: definition.id != "Scope4x"
    server, local = host(weapons, port=0), WeaponSubsystem(attachments.catalog)
    client = connect(local, f"127.0.0.1:{server.port}", name="Bob")
    joined = []
    client.on_joined.connect(joined.append)

    def run_until(condition):
        for _ in range(3000):
            weapons.update(0.01)
            local.update(0.01)
            step(base)
            if condition():
                return
        pytest.fail("it never happened")

    run_until(lambda: joined)
    me = arm(joined[0], attachments.catalog, ["Carbine"])
    screen = Gunsmith(attachments, me)
    screen.open()
    ui = Driver(base, attachments, screen)
    try:
        ui.point_at("Optic", "Red Dot")
        ui.send("enter")
        run_until(lambda: any(actor.build and actor.build.part_at("optic") for actor in weapons.actors.values()))
        ui.press()
        ui.point_at("Optic", "4× Prism Scope")
        ui.send("enter")
        assert held(me).part_at("optic") == "Scope4x"
        run_until(lambda: ui.said and ("OPTIC", "Red Dot") in [each[:2] for each in ui.markers])
        ui.send("z")
        assert held(me).part_at("optic") is None
        server.close()
        run_until(lambda: client.closed and ui.heading == "HEAD")
    finally:
        screen.destroy()
        client.close()
        server.close()


@pytest.mark.parametrize(
    "size", [(640, 480), (960, 540), (1920, 1080), (2560, 1080), (540, 960), (700, 700), (64, 999)]
)
def test_panels_fit_the_window_without_overlapping(size):
    layout = Layout.of(*size)
    panels = [layout.title, layout.stage, layout.stats, layout.tray, layout.actions]
    assert layout.stage.width >= 480 and layout.stage.height >= 280
    for panel in panels:
        assert min(panel) >= 0 and panel.right <= layout.page.width + 1e-6 and panel.bottom <= layout.page.height
    for a, b in itertools.combinations(panels, 2):
        assert min(a.right, b.right) <= max(a.x, b.x) or min(a.bottom, b.bottom) <= max(a.y, b.y)


def test_crowded_labels_and_dots_move_apart():
    assert spread_labels([100, 100, 100], 20, 0, 200) == [66, 90, 114]
    assert spread_labels([-90, 0, 500], 20, 0, 200) == [0, 24, 180]
    assert separate_points({"a": (0, 0), "b": (0, 1), "c": (50, 0)}, 10) == {"a": (0, 0), "b": (0, 10), "c": (50, 0)}
