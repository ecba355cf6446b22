"""The screen, driven by its keys, with a real renderer and a real player."""

import itertools
import threading

import pytest

from attachment_runtime import Build, WeaponPart, WeaponSubsystem
from attachment_runtime.net import connect, host
from attachment_runtime.studio.gunsmith import Gunsmith
from attachment_runtime.studio.gunsmith.editing import bench
from attachment_runtime.studio.gunsmith.panels.layout import Layout
from attachment_runtime.studio.gunsmith.panels.markers import apart, spread
from attachment_runtime.weapons import WeaponBuild, compute_stats, default_build, validate_build
from tests.gunsmith.player import arm, settle
from tests.support.offscreen import colored, screenshot, step


def point_at(screen, path, part):
    screen._selection.open(path)
    names = [choice.part and choice.part.id for choice in screen._selection.choices]
    screen._selection.point_at(names.index(part))


def held(player):
    return player.character.active.build


def said(screen):
    return screen._page.toast.label.text


def pixels_in(base, screen, rect):
    x, y, right, bottom = (round(v * screen._page.layout.scale) for v in (rect.x, rect.y, rect.right, rect.bottom))
    return screenshot(base)[y:bottom, x:right]


def test_pointing_at_a_part_previews_it_and_enter_fits_it(base, screen, player, press):
    layout = screen._page.layout
    bare = pixels_in(base, screen, layout.stage)
    assert (bare[..., 0] > bare[..., 2] + 30).sum() > 300, "the sand-coloured carbine is drawn"
    assert not colored(pixels_in(base, screen, layout.stats), 1).any()

    point_at(screen, "optic", "Scope4x")
    press()
    changes = {row.stat: row.change.text for row in screen._page.stats.rows if row.change.text}
    assert changes == {"spread": "−0.18", "aim_time": "+0.06", "zoom": "+3", "weight": "+0.45"}
    stats = pixels_in(base, screen, layout.stats)
    assert colored(stats, 0).any() and colored(stats, 1).any()
    assert (abs(pixels_in(base, screen, layout.stage) - bare).max(axis=2) > 40).sum() > 20
    assert held(player).part_at("optic") is None

    press("enter")
    assert held(player).part_at("optic") == "Scope4x"
    (card,) = (card for card in screen._page.tray.cards if card.name.text == "4× Prism Scope")
    icon = pixels_in(base, screen, card.button.rect.inset(30, 22))
    assert (icon[..., 0] > icon[..., 2] + 30).mean() > 0.1, "its icon is sand-coloured"


def test_a_refused_part_says_why_and_changes_nothing(screen, player, press):
    before = held(player)
    point_at(screen, "magazine", "BeltBox")
    press("enter")
    assert "needs Support Conversion" in screen._page.tray.detail.text
    assert "needs Support Conversion" in said(screen)
    press("delete")
    assert "magazine" in said(screen).lower()
    assert held(player) == before


def test_parts_nest_slide_and_undo_step_by_step(screen, player, press):
    builds = [held(player)]
    for path, part in [("", "SlimHandguard"), ("/left", "RailSection"), ("/left/mount", "RingMount")]:
        point_at(screen, "handguard" + path, part)
        press("enter")
        builds.append(held(player))
    assert held(player).part_at("handguard/left/mount/light") == "Torch"
    assert "handguard/left/mount/light" in screen._page.markers.by_path

    press(*["]"] * 6)
    assert held(player).positions == {"handguard/left/mount": 0.016}
    press(*["z"] * 4)
    for earlier in reversed(builds):
        assert held(player) == earlier
        press("z")
    assert said(screen) == "There is nothing to undo."


def test_each_weapon_keeps_its_own_history(screen, player, press, demo_catalog):
    press("arrow_right", "enter", "e", "z")
    assert held(player) == default_build("Marksman", demo_catalog)
    assert screen._page.title.text == "Heron Marksman"
    press("q", "z")
    assert held(player) == default_build("Carbine", demo_catalog)


def test_randomise_gives_usable_builds(screen, player, press, demo_catalog):
    builds = set()
    for _ in range(4):
        screen._run("randomise")
        builds.add(held(player))
    assert len(builds) > 1
    assert all(validate_build(build, demo_catalog).usable and build.weapon == "Carbine" for build in builds)


def test_a_save_loads_on_to_its_own_weapon(screen, player, press, tmp_path):
    press("arrow_right", "enter", "f5", "arrow_down", "enter")
    saved = held(player)
    assert WeaponBuild.load(tmp_path / "weapon-2.json") == saved
    (tmp_path / "weapon-1.json").write_text("{")
    press("z", "e", "f9")
    assert [item.title[4:] for item in screen._page.menu.items[:3]] == ["Damaged file", "Kestrel Carbine", "Empty"]
    press("enter")
    assert held(player) == saved
    assert len({actor.build.weapon for actor in player.character.weapons}) == 4


def test_a_save_with_a_missing_part_is_refused_whole(screen, player, press, tmp_path):
    before = held(player)
    before.with_part("optic", "Scope9x").save(tmp_path / "weapon-1.json")
    press("f9", "enter")
    assert "Scope9x" in said(screen)
    assert held(player) == before


def test_frames_go_on_while_the_optimiser_works(base, screen, player, press, demo_catalog, monkeypatch):
    go, optimize = threading.Event(), bench.optimize
    monkeypatch.setattr(bench, "optimize", lambda *args, **options: go.wait(30) and optimize(*args, **options))
    press("o")
    for key in (*["arrow_down"] * [item.title for item in screen._page.menu.items].index("Loudness"), "enter"):
        base.messenger.send(key)
    step(base, 3)
    assert said(screen) == "Searching…"
    go.set()
    press()
    assert said(screen) == "Loudness: the best there is."
    assert compute_stats(held(player), demo_catalog)["loudness"] == 158 - 24


def test_a_long_menu_scrolls_to_its_last_goal(screen, player, press, demo_catalog):
    press("o", "arrow_up")
    menu = screen._page.menu
    assert len(menu.items) > len(menu.rows) and menu.rows[-1][1].text == menu.items[-1].title == "Weight"
    press("enter")
    lightest = bench.optimize("Carbine", demo_catalog, {"weight": -1}).stats["weight"]
    assert compute_stats(held(player), demo_catalog)["weight"] == pytest.approx(lightest, abs=0.02)


def test_the_wardrobe_dresses_the_player_and_agrees_with_the_runtime(screen, player, press, attachments):
    press("tab")
    point_at(screen, "Garment.Head", "Helmet")
    press("enter")
    assert player.character.outfit["Garment.Head"] == "Helmet"
    (wearer,) = {c.owner for c in attachments.components() if c.definition and c.definition.id == "Helmet"}
    on_the_mannequin = attachments.stats(wearer)
    assert screen._selection.stats["armor"] >= 25
    assert screen._selection.stats == {stat: pytest.approx(on_the_mannequin[stat]) for stat in screen._selection.stats}
    press("f5", "enter", "z")
    assert "Garment.Head" not in player.character.outfit
    press("f9", "enter")
    assert player.character.outfit["Garment.Head"] == "Helmet"


def test_an_outfit_saved_by_the_first_release_is_worn(screen, player, press):
    screen.adopt(Build.from_dict({"weapon": "Outfit", "parts": {"Garment.Vest": "PlateCarrier"}}))
    press()
    point_at(screen, "Garment.Vest/insert", "SteelInsert")
    press("enter")
    assert dict(player.character.outfit) == {"Garment.Vest": "PlateCarrier", "Garment.Vest/insert": "SteelInsert"}
    assert screen._selection.stats["armor"] == 70 and screen._selection.slots["Garment.Back"].blocked_by


def test_losing_every_weapon_leaves_the_wardrobe(screen, player, press):
    for actor in player.character.weapons:
        player.release(actor)
    press("tab")
    assert (screen._bench.tab, said(screen)) == ("wardrobe", "You carry no weapon.")


def test_a_part_added_while_open_appears_and_its_name_stays_text(screen, press, attachments):
    name = "\1red\1Evil\2\n\5icon\5" + "W" * 5000
    attachments.catalog.add(WeaponPart(id="AAA", name=name, tags=("Part.Optic",)))
    press("arrow_right")
    text = screen._page.tray.cards[1].name.text
    assert text.isprintable() and "Evil" in text and text.endswith("…") and len(text) < 40


def test_closing_leaves_nothing_running(base, screen, press, attachments):
    press("tab", "o", "escape")
    assert screen.is_open, "the first Escape closes only the menu"
    press("escape")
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
    try:
        point_at(screen, "optic", "RedDot")
        screen._run("fit")
        run_until(lambda: any(actor.build and actor.build.part_at("optic") for actor in weapons.actors.values()))
        settle(base, screen)
        point_at(screen, "optic", "Scope4x")
        screen._run("fit")
        assert held(me).part_at("optic") == "Scope4x"
        run_until(lambda: said(screen) and screen._selection.build.part_at("optic") == "RedDot")
        screen._run("undo")
        assert held(me).part_at("optic") is None
        server.close()
        run_until(lambda: client.closed and screen._bench.tab == "wardrobe")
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
    assert spread([100, 100, 100], 20, 0, 200) == [66, 90, 114]
    assert spread([-90, 0, 500], 20, 0, 200) == [0, 24, 180]
    assert apart({"a": (0, 0), "b": (0, 1), "c": (50, 0)}, 10) == {"a": (0, 0), "b": (0, 10), "c": (50, 0)}
