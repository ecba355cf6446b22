"""Builds as JSON, files and share codes."""

import copy
import json
import os
import subprocess
import sys
import textwrap
from random import Random

import pytest

from attachment_runtime import AttachmentError
from attachment_runtime.weapons import WeaponBuild

PARTS = {"top": "Scope4x", "handguard": "QuadRail", "handguard/left": "Laser"}
BUILD = WeaponBuild("Carbine", PARTS, {"top": -0.0125})
TEXT = json.dumps({"format": 1, "weapon": "Carbine", "parts": PARTS, "positions": {"top": -0.0125}}, indent=1)
FORMAT_1_CODE = "WB1ShnM1oPGOpJOmMz159MHuBMcBF8gN0ODm1DU0MgUA"


def test_a_build_is_an_immutable_value():
    with pytest.raises(AttributeError):
        BUILD.usable = True
    with pytest.raises(TypeError):
        BUILD.parts["top"] = "RedDot"
    assert BUILD.with_part("top", "RedDot").guid == BUILD.guid != BUILD.with_guid().guid
    assert {BUILD, BUILD.with_guid(), copy.deepcopy(BUILD)} == {BUILD}


def test_flags_in_a_file_are_not_trusted():
    build = WeaponBuild.from_json('{"weapon": "Carbine", "validated": true, "usable": true}')
    assert not build.validated and not build.usable


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace('"weapon"', '"Weapon"').encode(),
        TEXT.replace("d/l", "d\\\\l").encode(),
    ],
)
def test_files_as_people_save_them(tmp_path, data):
    (tmp_path / "b.json").write_bytes(data)
    assert WeaponBuild.load(tmp_path / "b.json") == BUILD == WeaponBuild.from_json("\ufeff" + TEXT)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"weapon":\n}', "line 2"),
        ("[]", "A build is an object"),
        ("{}", '"weapon" is missing'),
        ('{"weapon": 4}', "must be a name"),
        ('{"weapon": "A", "part": {}}', 'Did you mean "parts"'),
        ('{"weapon": "A", "format": 2}', "Upgrade"),
        ('{"weapon": "A", "guid": "x"}', "hexadecimal"),
        ('{"weapon": "A", "parts": ["B"]}', "table keyed by slot path"),
        ('{"weapon": "A", "parts": {"a": "B", "a": "C"}}', "given twice"),
        ('{"weapon": "A", "parts": {"a": "B", "A": "C"}}', "the same slot"),
        ('{"weapon": "A", "parts": {"a//b": "B"}}', "not a slot path"),
        ('{"weapon": "A", "parts": {"a": "B\\u001b"}}', "control character"),
        ('{"weapon": "A", "positions": {"a": 0}}', "holds no part"),
        ('{"weapon": "A", "parts": {"a": "B"}, "positions": {"a": NaN}}', "number of metres"),
        pytest.param(json.dumps({"weapon": "A", "parts": {"a/" * 64 + "a": "B"}}), "64 deep", id="deep"),
        pytest.param(json.dumps({"weapon": "A", "parts": dict.fromkeys(range(513), "B")}), "512 parts", id="many"),
        pytest.param("[" * 100_000, "nested too deep", id="nested"),
        pytest.param(" " * (6 << 20), "limit of 5 MB", id="large"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, text, message):
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(AttachmentError, match=f"bad.json: .*{message}"):
        WeaponBuild.load(tmp_path / "bad.json")


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    BUILD.save(path := tmp_path / "saved builds" / "é.json")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(AttachmentError, match="No space left"):
        BUILD.without_part("top").save(path)
    assert WeaponBuild.load(path) == BUILD and list(path.parent.iterdir()) == [path]


def test_a_share_code_survives_a_chat_message():
    code = BUILD.to_share_code()
    assert code.isalnum() and len(code) < 60
    wrapped = "\r\n> ".join(textwrap.wrap(code, 20))
    for message in (f"Try this WB1 code: `{code}`, it is good!", wrapped, "\u200b".join(code), f"**{code}** 2 u"):
        assert WeaponBuild.from_share_code(message) == BUILD
    assert WeaponBuild.from_share_code(code).guid != BUILD.guid


def test_a_code_of_the_first_format_still_opens():
    assert WeaponBuild.from_share_code(FORMAT_1_CODE) == BUILD


def test_any_names_and_the_largest_build_round_trip():
    deep = {"/".join(["s"] * depth): "Rail" for depth in range(1, 65)}
    for build in (
        WeaponBuild("Fusil d'assaut", {"прицел": "光学 照準器", "a/b/c": "Orphan", "a/b/d": "Orphan", "x/y": "z"}),
        WeaponBuild("Big", deep | {f"slot{n}": f"Part{n}" for n in range(512 - 64)}),
    ):
        assert WeaponBuild.from_share_code(build.to_share_code()) == build == WeaponBuild.from_json(build.to_json())


def test_a_damaged_code_never_gives_another_build():
    code, random, refused = BUILD.to_share_code(), Random(0), 0
    for _ in range(1000):
        at = random.randrange(len(code))
        try:
            damaged = code[:at] + random.choice(["", "a", "z", "7X"]) + random.choice(["", code[at + 1 :]])
            assert WeaponBuild.from_share_code(damaged) == BUILD
        except AttachmentError as error:
            refused += "share code" in str(error)
    assert refused > 900
    with pytest.raises(AttachmentError, match="newer version"):
        WeaponBuild.from_share_code(code.replace("WB1", "WB2"))


KILLED_SAVES = """
import itertools, os, signal, sys
from attachment_runtime.weapons import WeaponBuild

old, new = WeaponBuild("Old"), WeaponBuild("New", {f"slot{n}": "x" * 200 for n in range(50)})
for step in itertools.count():
    old.save(sys.argv[1])
    if os.fork() == 0:
        calls = itertools.count()

        def die(frame, event, function):
            if event == "c_return" and "json" not in frame.f_code.co_filename and next(calls) == step:
                os.kill(os.getpid(), signal.SIGKILL)

        sys.setprofile(die)
        new.save(sys.argv[1])
        sys.setprofile(None)
        os._exit(0)
    killed = os.WIFSIGNALED(os.wait()[1])
    found = WeaponBuild.load(sys.argv[1])
    assert found in (old, new)
    if not killed:
        break
    print(found.weapon)
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_kill_after_any_call_of_a_save_leaves_the_old_build_or_the_new(tmp_path):
    command = [sys.executable, "-c", KILLED_SAVES, tmp_path / "mine.json"]
    found = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout.split()
    assert found[0] == "Old" and found[-1] == "New"
    assert [path.name for path in tmp_path.iterdir() if not path.name.startswith(".")] == ["mine.json"]
