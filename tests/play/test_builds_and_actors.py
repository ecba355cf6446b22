"""The working build, the registries, and the life of a weapon actor."""

import subprocess
import sys

import numpy
import pytest

import attachment_runtime.weapons
from attachment_runtime import Catalog, WeaponSubsystem
from attachment_runtime.weapons import WeaponBuild, validate_build
from attachment_runtime.weapons import play as playing
from attachment_runtime.weapons.play import requests
from attachment_runtime.weapons.play.registry import simulation_of
from tests.support.multiplayer import LIT, PISTOL, RIFLE, RULES, heard, play, write_weapon_pack


def test_the_public_names_need_no_panda3d():
    names = "WeaponSubsystem, WeaponActor, WeaponNetComponent, WeaponCharComponent, WeaponGameplayComponent"
    imports = f"from attachment_runtime import {names}; from attachment_runtime.weapons import {names}"
    script = f"{imports}; import attachment_runtime.net, sys; assert 'panda3d' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)


def test_create_edit_validate_acquire_equip(weapons, me):
    changed, validated = heard(me.on_build_changed), heard(me.on_build_validated)
    me.create_build("rifle")
    me.set_part("optic", "scope")
    assert dict(me.working_build.parts) == {"magazine": "Box", "optic": "Scope"}
    assert not me.working_build.validated and not weapons.builds

    assert me.validate_build().ok
    build = me.working_build
    assert build.validated and build.usable and weapons.builds == {build.guid: build} == me.builds
    assert len(changed) == 3 and [report.usable for report in validated] == [True]

    actor = me.acquire().value
    completed = heard(actor.on_build_complete)
    assert actor.build is None and not me.character.weapons
    assert me.equip(actor).ok
    assert [stats["weight"] for stats in completed] == [3.5]
    assert actor.build_id == build.guid and me.character.weapons == (actor,) and me.character.active is actor
    assert [(part.part, part.parent, part.socket, part.slot_tag) for part in actor.parts if part.path == "optic"] == [
        ("Scope", "Rifle", "rail", "Slot.Optic")
    ]
    assert weapons.players == {me.id: me} and weapons.characters == {me.id: me.character}
    assert weapons.actors == {actor.guid: actor}


def test_importing_neither_validates_nor_registers(weapons, me, catalog):
    me.import_build(validate_build(RIFLE, catalog).build)
    assert me.working_build == RIFLE and not me.working_build.validated and not weapons.builds
    actor = me.acquire().value
    assert me.equip(actor).code == me.equip(actor, RIFLE.guid).code == "unregistered"


def test_an_edit_needs_validating_again_and_then_reaches_the_actor(me, rifle):
    fetched = heard(me.on_build_fetched)
    me.fetch_build(rifle.build_id)
    me.set_part("optic", "Dot")
    assert fetched == [RIFLE] and rifle.build == RIFLE
    assert me.equip(rifle).code == "unregistered"
    me.validate_build()
    assert rifle.build.part_at("optic") == "Dot" and rifle.stats["weight"] == 3.25


def test_an_invalid_build_is_flagged_and_never_equipped(weapons, me):
    validated = heard(me.on_build_validated)
    me.import_build(WeaponBuild("Rifle"))
    result = me.validate_build()
    assert result.code == "invalid_build" and "magazine" in result.reason.lower()
    assert validated == [result.value] and result.value.problems[0].code == "missing_required"
    assert me.working_build.validated and not me.working_build.usable
    assert me.give(WeaponBuild("Rifle")).code == "invalid_build"
    assert not weapons.builds and not weapons.actors


def test_a_live_edit_cannot_break_the_weapon(me, rifle):
    assert me.set_part("magazine", None, weapon=rifle).code == "invalid_build"
    assert me.set_part("optic", "Box", weapon=rifle).code == "invalid_build"
    assert me.set_part("optic", "Nothing", weapon=rifle).code == "unknown_part"
    assert me.set_part("", "Dot", weapon=rifle).code == "invalid_build"
    assert rifle.build == RIFLE
    me.set_part("optic", "Dot", weapon=rifle)
    assert me.set_position("optic", 0.5, weapon=rifle).code == "invalid_build"
    assert me.set_position("optic", 0.05, weapon=rifle).ok and me.working_build is None
    build_id = rifle.build_id
    assert me.rebuild(rifle, LIT).ok and rifle.build == LIT and rifle.build_id == build_id


def test_two_players_import_one_file(weapons, me):
    other = weapons.add_player("Bob")
    for player in (me, other, other):
        player.import_build(RIFLE)
        assert player.validate_build().ok
    assert list(me.builds) == [RIFLE.guid] and list(other.builds) == [other.working_build.guid] != [RIFLE.guid]
    assert other.fetch_build(RIFLE.guid).code == other.forget_build(RIFLE.guid).code == "unregistered"


def test_unequipping_clears_a_pooled_actor_and_destroys_any_other(weapons, me, rifle):
    build_id, removed = rifle.build_id, heard(weapons.on_actor_removed)
    me.unequip(rifle)
    assert rifle.in_pool and rifle.build is None and not rifle.stats and not rifle.parts
    assert not me.character.weapons and me.character.active is None
    assert me.equip(rifle, build_id).code == "not_found"
    assert me.acquire().value is rifle and not rifle.in_pool

    single = me.acquire(pooled=False).value
    me.equip(single, build_id)
    assert me.equip(rifle, build_id).code == me.forget_build(build_id).code == "in_use"
    me.unequip(single)
    assert removed == [single] and me.forget_build(build_id).ok and not weapons.builds


def test_each_weapon_keeps_its_build_and_rounds(weapons, me, rifle):
    other = weapons.add_player("Bob")
    twin = other.give(RIFLE).value
    me.set_part("optic", "Scope", weapon=rifle)
    me.fire()

    def unchanged(actor):
        return (actor.build.part_at("optic"), actor.gameplay.magazine, actor.gameplay.reserve) == ("Scope", 29, 60)

    build_id = rifle.build_id
    assert me.switch(None).ok and unchanged(rifle)
    me.unequip(rifle)
    assert unchanged(me.equip(me.acquire().value, build_id).value)
    assert other.pick_up(rifle).code == "not_dropped"
    me.drop(rifle, (1, 2, 3))
    assert rifle.place == ((1, 2, 3), (0, 0, 0)) and rifle.character is None and not me.character.weapons
    assert me.fire(rifle).code == "not_yours"
    assert other.pick_up(rifle).ok and other.character.weapons == (twin, rifle)
    assert unchanged(rifle) and (twin.build, twin.gameplay.magazine) == (RIFLE, 30) and not me.builds


def test_a_player_who_leaves_takes_all_but_what_they_dropped(weapons, me, rifle):
    me.drop(pistol := me.give(PISTOL).value)
    gone = heard(weapons.on_character_removed)
    weapons.remove_player(me)
    assert gone == [me.character] and me.give(RIFLE).code == "disconnected"
    assert list(weapons.actors.values()) == [pistol] and pistol.gameplay.magazine == 7
    weapons.despawn(pistol)
    assert not (weapons.players or weapons.characters or weapons.actors or weapons.builds)
    assert not simulation_of(weapons).state.records and not simulation_of(weapons).followers


def test_limits_on_builds_and_actors(catalog):
    weapons = WeaponSubsystem(catalog, max_builds=3, max_actors=2)
    me, other = weapons.add_player(), weapons.add_player()
    first, _ = me.give(PISTOL).value, me.give(PISTOL)
    other.drop(loot := other.give(PISTOL).value)
    assert me.give(PISTOL).code == me.acquire().code == me.pick_up(loot).code == "too_many_actors"
    me.unequip(first)
    me.unequip(me.give(PISTOL).value)
    assert me.give(PISTOL).code == "too_many_builds"
    assert me.release(me.character.weapons[0]).ok and me.give(PISTOL).ok


def test_a_veto_refuses_with_the_games_reason(weapons, me, rifle, caplog):
    weapons.veto = lambda player, request: "Not in the lobby." if isinstance(request, requests.Fire) else None
    refused = heard(me.on_refused)
    assert me.aim().ok and me.fire().reason == "Not in the lobby." and rifle.gameplay.magazine == 30
    assert [result.code for result in refused] == ["vetoed"]
    weapons.veto = lambda player, request: 1 / 0
    assert me.fire().code == "error" and "ZeroDivisionError" in caplog.text


def test_no_request_or_spelling_gets_round_may_use(weapons, me, rifle):
    other = weapons.add_player("Bob")
    other.drop(loot := other.give(RIFLE.with_part("optic", "Scope")).value)
    weapons.may_use = lambda player, definition: definition.id not in ("Scope", "Helmet")
    scoped = RIFLE.with_part("optic", "WeaponPart:sCOPE")
    me.import_build(scoped)
    attempts = [
        me.validate_build(),
        me.give(scoped),
        me.rebuild(rifle, scoped),
        me.set_part("optic", "scope", weapon=rifle),
        me.pick_up(loot),
        me.wear("Garment.Head", "helmet"),
    ]
    assert {result.code for result in attempts} == {"not_allowed"}
    assert me.set_part("optic", "Dot", weapon=rifle).ok


def test_outfit_slots_are_tags(me):
    assert me.wear("Garment.Head", "cap").ok and me.wear("Garment.Body", "Coat").ok
    assert me.wear("Garment.Head", "Coat").code == "not_accepted"
    assert me.wear("Part.Optic", "Scope").code == me.wear("Garment.Head", "Crown").code == "unknown_garment"
    me.wear("Garment.Head.Hard", "Helmet")
    me.wear("garment.body", None)
    assert me.character.outfit == {"Garment.Head.Hard": "Helmet"}


def test_a_listener_may_make_requests(weapons, me):
    weapons.on_actor_added.connect(lambda actor: actor.on_build_complete.connect(lambda stats: me.release(actor)))
    assert me.give(RIFLE).ok and not weapons.actors and not weapons.builds and me.character.phase == "empty"


@pytest.mark.parametrize("wrong", [float("nan"), float("inf"), "far"])
def test_an_argument_of_the_wrong_kind_raises(me, rifle, wrong):
    with pytest.raises(ValueError, match="Bad argument in Drop"):
        me.drop(rifle, (0, wrong, 0))


def test_stats_and_rounds_follow_a_reloaded_catalog(tmp_path, catalog, rifle):
    completed = heard(rifle.on_build_complete)
    (tmp_path / "armory/Rifle.toml").write_text(RULES["Rifle"].replace("capacity = 30", "capacity = 20"))
    catalog.reload()
    assert [stats["capacity"] for stats in completed] == [20]
    assert (rifle.gameplay.magazine, rifle.gameplay.reserve) == (20, 70)


def test_a_build_that_a_reload_broke_cannot_be_equipped(tmp_path, catalog, me, rifle):
    build_id = rifle.build_id
    me.unequip(rifle)
    (tmp_path / "armory/Box.toml").unlink()
    catalog.reload()
    assert me.equip(me.acquire().value, build_id).code == "invalid_build"


def test_the_catalog_may_still_be_loading(tmp_path):
    weapons = WeaponSubsystem(Catalog.load_in_background(write_weapon_pack(tmp_path)))
    me = weapons.add_player()
    play(weapons, 0.1)
    assert me.give(RIFLE).value.stats["weight"] == 3


@pytest.mark.parametrize(("on", "off"), [("Garment.Head.Hard", "garment.head"), ("Garment.Head", "Garment.Head.Hard")])
def test_a_garment_comes_off_by_any_name_of_its_place(me, on, off):
    assert me.wear("Garment.Body", "Coat").ok and me.wear(on, "Helmet").ok and me.wear(off, None).ok
    assert me.character.outfit == {"Garment.Body": "Coat"}


def test_children_kept_for_want_of_a_catalog_never_reach_play(me, rifle):
    stale = LIT.with_part("optic", "Dot").with_part("optic/light", "Torch").with_part("optic", "Scope")
    assert me.import_build(stale).ok
    assert {result.code for result in (me.validate_build(), me.give(stale), me.rebuild(rifle, stale))} == {
        "invalid_build"
    }


def test_every_class_of_play_can_be_imported_from_weapons():
    classes = {name: each for name, each in vars(playing).items() if isinstance(each, type)}
    assert "Item" in classes and classes == {name: getattr(attachment_runtime.weapons, name) for name in classes}


def test_a_misspelt_name_gets_the_nearest_for_a_local_player_only(weapons, me, rifle):
    assert 'Did you mean "Rifle"' in me.create_build("Rifel").reason
    assert 'Did you mean "Scope"' in me.set_part("optic", "Scop", weapon=rifle).reason
    assert 'Did you mean "optic"' in me.set_part("optik", "Dot", weapon=rifle).reason
    assert 'Did you mean "Helmet"' in me.wear("Garment.Head", "Helmt").reason
    assert weapons.add_player(local=False).create_build("Rifel").reason == 'There is no weapon "Rifel".'
    with pytest.raises(ValueError, match="not a WeaponBuild"):
        me.give(7)


def test_numpy_values_are_shared_as_what_they_are(weapons, me):
    me.share(health=numpy.int64(3), alive=numpy.bool_(True), pose=numpy.array([1, 2]))
    weapons.update(0.1)
    assert repr(me.character.shared) == "{'health': 3, 'alive': True, 'pose': (1.0, 2.0)}"


def test_every_way_of_asking_for_a_stat_ignores_letter_case(rifle):
    assert rifle.stats["WEIGHT"] == rifle.stats.get("WEIGHT") == 3 and "WEIGHT" in rifle.stats
    assert rifle.stats.get("mass", 7) == 7 and "mass" not in rifle.stats
