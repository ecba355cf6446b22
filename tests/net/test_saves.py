"""A folder of loadouts: nothing in it is lost."""

import json
import shutil
from pathlib import Path

import pytest

from attachment_runtime import AttachmentError, Catalog, WeaponSubsystem
from attachment_runtime.net import Saves, identity_of
from tests.support.multiplayer import RIFLE, play

ROOT = Path(__file__).parents[2]


@pytest.fixture
def weapons(catalog):
    return WeaponSubsystem(catalog)


@pytest.fixture
def saves(weapons, tmp_path):
    (tmp_path / "saves").mkdir()
    return Saves(weapons, tmp_path / "saves", interval=1)


def arrive(weapons, saves, identity="ann"):
    player = weapons.add_player(identity=identity)
    if not saves.restore(player):
        player.give(RIFLE)
    return player


def test_a_player_is_saved_on_leaving_at_intervals_and_at_the_end(weapons, saves):
    def caps():
        return json.loads((saves.folder / "ann.json").read_text())["inventory"][0].get("count", 1)

    arrive(weapons, saves, None)
    (ann := arrive(weapons, saves)).inventory.add("Cap")
    weapons.remove_player(ann)
    assert caps() == 1
    (ann := arrive(weapons, saves)).inventory.add("Cap")
    play(weapons, 1.1)
    saves._writer.submit(int).result()
    assert caps() == 2
    ann.inventory.add("Cap")
    weapons.destroy()
    assert caps() == 3 and [path.name for path in saves.folder.iterdir()] == ["ann.json"]


@pytest.mark.parametrize("content", [b"", b"\xff\x00", b'{"format": 99}', b'{"format": 1, "weapons": [{"build": {}}]}'])
def test_a_save_that_cannot_be_restored_is_never_overwritten(weapons, saves, content):
    (path := saves.folder / "ann.json").write_bytes(content)
    with pytest.raises(AttachmentError, match=r"ann\.json"):
        arrive(weapons, saves)
    play(weapons, 2)
    weapons.destroy()
    assert path.read_bytes() == content


def test_a_leaver_whose_save_failed_is_held_until_the_disk_works(weapons, saves, caplog):
    (ann := arrive(weapons, saves)).inventory.add("Cap")
    (saves.folder / "ann.json").mkdir()
    weapons.remove_player(ann)
    ann = arrive(weapons, saves)
    assert "Cannot save" in caplog.text and ann.inventory["Cap"] == 1
    weapons.remove_player(ann)
    assert not saves.save()
    (saves.folder / "ann.json").rmdir()
    assert saves.save() and "Cap" in (saves.folder / "ann.json").read_text() and not saves._kept


def test_any_identity_has_a_file_of_its_own_inside_the_folder(weapons, saves, catalog):
    names = ["ann", "Ann", "../ann", "nul", "a\0b", "x" * 999, "caf\udce9", "é", "e\u0301"]
    for number, name in enumerate(names, 1):
        arrive(weapons, saves, name).inventory.add("Cap", number)
    with pytest.raises(ValueError, match="already being kept"):
        arrive(weapons, saves, "ann")
    weapons.destroy()
    assert len({path.name.lower() for path in saves.folder.iterdir()}) == len(names)
    saves = Saves(weapons := WeaponSubsystem(catalog), saves.folder)
    assert [arrive(weapons, saves, name).inventory["Cap"] for name in names] == list(range(1, len(names) + 1))


def test_the_saves_of_version_0_2_0_are_found(tmp_path):
    shutil.copytree(ROOT / "tests/data/0.2.0/coop-saves", folder := tmp_path / "saves")
    (old,) = folder.iterdir()
    shutil.copy(old, folder / "Account 7.json")
    written, catalog = json.loads(old.read_text()), Catalog.load(ROOT / "models")
    for visit in range(2):
        saves = Saves(weapons := WeaponSubsystem(catalog), folder)
        for identity in (identity_of("ann"), "Account 7"):
            player = arrive(weapons, saves, identity)
            assert player.character.active.build.parts == written["weapons"][0]["build"]["parts"]
            assert player.character.active.build.data == {"optic": {"durability": 80}}
            assert player.inventory["Cape"] == visit
            player.inventory.add("Cape")
        weapons.destroy()
