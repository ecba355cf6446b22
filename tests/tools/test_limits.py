"""Hostile packs, given to the real command under a cap on memory and processor time."""

import gzip
import subprocess
import sys

import pytest

from tests.support.gltf_builder import Gltf

resource = pytest.importorskip("resource")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on address space")


def check_under_caps(pack):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    command = [sys.executable, "-m", "attachment_runtime", "check", pack]
    result = subprocess.run(command, capture_output=True, text=True, preexec_fn=cap, timeout=120)
    assert (result.returncode, result.stderr) == (1, "")
    return result.stdout.splitlines()


def assert_reported(lines, expected):
    for name, cause in expected.items():
        assert any(f"{name}:" in line and cause in line for line in lines), (name, lines[:20])


def write_huge(path):
    with path.open("wb") as file:
        file.truncate(2**33)  # sparse


def test_toml_past_the_limits_is_refused(tmp_path):
    files = {
        "Brackets.toml": ("a = " + "[" * 400_000, "nested more than"),
        "Tables.toml": ("a = " + "{a=" * 200_000, "nested more than"),
        "Dots.toml": ("a" + ".a" * 400_000 + " = 1", "nested more than"),
        "Quotes.toml": ('"""\\' * 200_000 + "." * 300, "bad TOML"),
        "Fragments.toml": ('[[fragments]]\ntype = "zoom"\n' * 20_000, "fragments"),
        "Slots.toml": ('kind = "weapon"\n' + "".join(f'[[slots]]\nname = "s{n}"\n' for n in range(25_000)), "slots"),
    }
    for name, (text, _) in files.items():
        (tmp_path / name).write_text(text)
    write_huge(tmp_path / "Huge.toml")
    expected = {name: cause for name, (_, cause) in files.items()} | {"Huge.toml": "larger than the limit"}
    assert_reported(check_under_caps(tmp_path), expected)


def test_models_past_the_limits_are_refused(tmp_path):
    write_huge(tmp_path / "huge.glb")
    with gzip.open(tmp_path / "bomb.egg.gz", "wb", compresslevel=1) as bomb:
        bomb.writelines([b" " * 2**20] * 300)
    (tmp_path / "deep.egg").write_text("<Group> a {" * 100_000 + "}" * 100_000)
    (tmp_path / "deep.gltf").write_text('{"asset": {"version": "2.0"}, "extras": ' + "[" * 100_000)
    greedy = Gltf().box("Box")
    greedy.json["accessors"][0] = {"componentType": 5126, "type": "VEC3", "count": 2**31}
    greedy.write(tmp_path / "greedy.glb")
    expected = {"huge.glb": "too large", "bomb.egg.gz": "too large", "greedy.glb": "too large"}
    expected |= {"deep.egg": "damaged", "deep.gltf": "not valid glTF"}
    for number, name in enumerate(expected):
        (tmp_path / f"Part{number}.toml").write_text(f'[[fragments]]\ntype = "static_mesh"\nmodel = "{name}"\n')
    assert_reported(check_under_caps(tmp_path), expected)


def test_a_file_of_very_many_faults_or_a_huge_number_is_reported(tmp_path):
    (tmp_path / "Keys.toml").write_text("".join(f"k{n} = 1\n" for n in range(80_000)))
    names = ", ".join(f'"T{n}"' for n in range(20_000))
    (tmp_path / "Parts.toml").write_text(f'kind = "part"\nconflicts_parts = [{names}]')
    (tmp_path / "Number.toml").write_text("kind = " + "9" * 5_000)
    (tmp_path / "pack.toml").write_text("format = 0x" + "f" * 900_000)
    expected = {"Keys.toml": "unknown key", "Parts.toml": '"T19999"', "Number.toml": "digits", "pack.toml": "digits"}
    assert_reported(check_under_caps(tmp_path), expected)


def test_a_broken_part_does_not_hide_that_another_fits_nowhere(tmp_path):
    (tmp_path / "Broken.toml").write_text('kind = "part"\ntagz = ["Part.Optic"]')
    (tmp_path / "Gun.toml").write_text('kind = "weapon"')
    (tmp_path / "Odd.toml").write_text('kind = "part"\ntags = ["Part.Odd"]')
    assert_reported(check_under_caps(tmp_path), {"Broken.toml": "unknown key", "Odd.toml": "fits nowhere"})
