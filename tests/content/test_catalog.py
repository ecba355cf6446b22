import codecs
import gc
import os
import subprocess
import sys

import pytest

from attachment_runtime import AttachmentDefinition, AttachmentError, Catalog, Fragment, StaticMeshFragment

posix = pytest.mark.skipif(os.name != "posix", reason="Windows has no mkfifo, and links need a privilege")

SCOPE = """\
kind = "part"
name = "Zielfernrohr 4×"
tags = ["Part.Optic.Magnified"]

[[fragments]]
type = "static_mesh"
tag = "Mesh.Scope"
model = "meshes/scope.glb"

[[fragments.children]]
type = "reticle"
texture = "../cross.png"
"""


def problems(folder):
    with pytest.raises(AttachmentError) as caught:
        Catalog.load(folder)
    return caught.value.problems


def test_a_definition_is_named_after_its_file_and_its_paths_are_relative_to_it(write_pack):
    pack = write_pack({"optics/Scope4x.toml": SCOPE, "Hat.toml": ""})
    catalog = Catalog.load(pack)
    assert catalog["scope4X"].soft_refs == (str(pack / "optics/meshes/scope.glb"), str(pack / "cross.png"))
    assert catalog["Hat"].primary_id == "AttachmentDefinition:Hat"
    assert catalog["AttachmentDefinition:Scope4x"] is catalog[catalog["Scope4x"].primary_id]
    assert catalog.get("WeaponMaster:Scope4x") is None
    assert [found.id for found in catalog.tagged("part.optic")] == ["Scope4x"]


def test_later_packs_add_and_replace_in_any_letter_case(write_pack):
    base = write_pack({"Hat.toml": 'name = "old"', "Cap.toml": "", "pack.toml": "[stats.Armor]\nmax = 1"}, "base")
    mod = write_pack({"hat.toml": 'name = "new"', "pack.toml": "[stats.armor]\nmax = 2"}, "mod")
    catalog = Catalog.load(base, mod)
    assert sorted(definition.title for definition in catalog) == ["Cap", "new"]
    assert catalog["Hat"].name == "new"
    assert catalog.stats["Armor"].max == 2


def test_an_exact_name_wins(write_pack):
    catalog = Catalog.load(write_pack({"a/Hat.toml": 'name = "upper"', "b/hat.toml": 'name = "lower"'}))
    assert (catalog["Hat"].name, catalog["hat"].name) == ("upper", "lower")


def test_an_unknown_name_gets_the_nearest_among_thousands():
    catalog = Catalog(AttachmentDefinition(id=name) for name in ["Lantern", *(f"Part{n}" for n in range(3000))])
    with pytest.raises(AttachmentError, match=r'no definition "Lanturn".*Did you mean "Lantern"'):
        catalog["Lanturn"]


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ('name = "a"\nnmae = "b"', 2, 'unknown key "nmae". Did you mean "name"?'),
        ('\n\nkind = "wepon"', 3, 'Did you mean "weapon"?'),
        ('[[fragments]]\ntag = "A"\ntype = "static_msh"', 3, 'Did you mean "static_mesh"?'),
        ('[[fragments]]\ntag = "A"', 1, 'needs a "type"'),
        ('\n[[fragments]]\ntype = "static_mesh"', 2, '"model" is missing'),
        ('[[fragments]]\ntype = "laser"\n[[fragments.children]]\ntype = "light"\nfvo = 1', 5, 'mean "fov"'),
        ('[[fragments]]\ntype = "laser"\nlength = nan', 3, "finite"),
        ('[[fragments]]\ntype = "laser"\npos = [1, 2]', 3, "too few values"),
        ('[[fragments]]\ntype = "laser"\nscale = 0', 3, "cannot be zero"),
        ('[[fragments]]\ntype = "stat"\nstat = "a"\nadd = 1\nset = 2', 1, "exactly one of"),
        ('[[fragments]]\ntype = "stat"\nstat = "a"\nadd = true', 4, "expected a number"),
        (
            '[[fragments]]\ntype = "skeletal_mesh"\nmodel = "a.glb"\nleader_pose = true\nsocket = "x"',
            1,
            "remove socket",
        ),
        ('tags = "Hat"', 1, "expected a list"),
        ('id = "Other"', 1, "named after its file"),
        ('name = "a"\nname = "b"', 2, "bad TOML"),
        ('\nname = "Gewehr ä"'.encode("cp1252"), 2, "UTF-8"),
        ("\na = " + "[" * 100_000, 2, "nested more than"),
        ("a" + ".a" * 100_000 + " = 1", 1, "nested more than"),
        ("a = " + "{a.a.a.a = " * 5_000, 1, "nested more than"),
        ("# " + "x" * (1 << 20), None, "larger than the limit"),
        ("fragments = " + '[{type = "laser", children = ' * 70 + "[]" + "}]" * 70, 1, "nested more than 64"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_is_reported_with_file_line_and_cause(write_pack, text, line, words):
    pack = write_pack({"Bad.toml": text if isinstance(text, bytes) else text.encode()})
    [problem] = problems(pack)
    assert (problem.file, problem.line) == (str(pack / "Bad.toml"), line)
    assert words in problem.message


def test_brackets_and_dots_in_strings_comments_and_numbers_are_not_nesting(write_pack):
    stats = ", ".join(f"s{n} = 1.5" for n in range(300))
    text = f'kind = "weapon"\n# {"[" * 300}\ndescription = """{"{." * 300}"""\nstats = {{ {stats} }}'
    assert len(Catalog.load(write_pack({"Gun.toml": text}))["Gun"].stats) == 300


def test_every_problem_is_reported_at_once(write_pack):
    pack = write_pack({"A.toml": "x = 1\ny = 2", "one/B.toml": "", "two/B.toml": "", "pack.toml": "format = 2"})
    text = "\n".join(map(str, problems(pack)))
    for words in ('key "x"', 'key "y"', "already taken", "has format 2"):
        assert words in text


def test_a_missing_pack_is_named(tmp_path):
    assert problems(tmp_path / "nowhere")[0].file == str(tmp_path / "nowhere")


def test_control_characters_do_not_reach_the_terminal(write_pack):
    [problem] = problems(write_pack({"A.toml": '"\\u001b[2J" = 1'}))
    assert "\\x1b[2J" in str(problem)
    assert "\x1b" not in str(problem)


@pytest.mark.parametrize(
    "path", ["../secret.glb", "..\\secret.glb", "/etc/passwd", "C:\\secret.glb", pytest.param("link.glb", marks=posix)]
)
def test_no_path_leaves_the_pack(write_pack, tmp_path, path):
    pack = write_pack({"A.toml": f"[[fragments]]\ntype = 'static_mesh'\nmodel = '{path}'"})
    (tmp_path / "secret.glb").touch()
    if path == "link.glb":
        (pack / path).symlink_to(tmp_path / "secret.glb")
    [problem] = problems(pack)
    assert problem.line == 3
    assert "outside the pack" in problem.message


@posix
def test_links_out_of_the_pack_and_pipes_are_not_read(write_pack, tmp_path):
    pack = write_pack({})
    (tmp_path / "Secret.toml").write_text("password = 1")
    (pack / "A.toml").symlink_to(tmp_path / "Secret.toml")
    (pack / "loop").symlink_to(pack)
    os.mkfifo(pack / "B.toml")
    assert sorted(problem.message for problem in problems(pack)) == [
        "this is not a regular file.",
        "this link leads outside the pack.",
    ]


def test_a_pack_as_people_save_it_equals_a_clean_one(write_pack):
    files = {"Optics/meshes/scope.glb": b"", "cross.png": b""}
    pack = write_pack({**files, "Optics/Scope4x.toml": SCOPE, "pack.toml": "[stats.zoom]"}, "my päck")
    clean = Catalog.load(pack)
    (pack / "Optics/Scope4x.toml").unlink()
    (pack / "pack.toml").unlink()
    typed = SCOPE.replace('"meshes/scope.glb"', "'.\\Meshes\\SCOPE.glb'").replace("static_mesh", "Static_Mesh")
    litter = {"Optics/._Scope4x.toml": b"\0\5\26\7", "__MACOSX/A.toml": b"\xff", ".git/x.toml": "=", "Thumbs.db": b""}
    saved = codecs.BOM_UTF8 + typed.replace("\n", "\r\n").encode()
    write_pack({**litter, "Optics/Scope4x.TOML": saved, "Pack.toml": "[stats.zoom]"}, "my päck")
    messy = Catalog.load(pack)
    assert [found.model_dump() for found in messy] == [found.model_dump() for found in clean]
    assert messy.stats == clean.stats


def test_a_games_own_fragment_type_loads_like_a_built_in(write_pack):
    class Wobble(Fragment, type="wobble"):
        speed: float = 1

    [fragment] = Catalog.load(write_pack({"A.toml": '[[fragments]]\ntype = "wobble"\nspeed = 3'}))["A"].fragments
    assert fragment == Wobble(speed=3)


def test_definitions_made_in_python_outlive_a_reload_and_a_broken_reload_changes_nothing(write_pack):
    pack = write_pack({"Hat.toml": 'name = "one"'})
    catalog = Catalog.load(pack)
    catalog.add(AttachmentDefinition(id="Cap", fragments=[StaticMeshFragment(model="cap.glb")]))
    write_pack({"Hat.toml": "name = "})
    with pytest.raises(AttachmentError):
        catalog.reload()
    assert catalog["Hat"].name == "one"
    write_pack({"Hat.toml": 'name = "two"'})
    catalog.reload()
    assert catalog["Hat"].name == "two"
    assert catalog["Cap"].soft_refs == (os.path.abspath("cap.glb"),)


def test_a_background_load_gives_the_same_catalog_or_the_same_error(write_pack):
    assert Catalog.load_in_background(write_pack({"Hat.toml": ""}))["Hat"].id == "Hat"
    with pytest.raises(AttachmentError, match="unknown key"):
        Catalog.load_in_background(write_pack({"Hat.toml": "x = 1"})).wait()


def test_reading_a_pack_needs_no_panda3d(write_pack):
    program = "import sys, attachment_runtime as a; a.Catalog.load(sys.argv[1]); assert 'panda3d' not in sys.modules"
    subprocess.run([sys.executable, "-c", program, write_pack({"a/Scope.toml": SCOPE})], check=True)


def test_reading_a_pack_leaves_the_collector_on(write_pack):
    seen = []

    class Probe(Fragment, type="collector_probe"):
        def model_post_init(self, context):
            seen.append(gc.isenabled())

    Catalog.load(write_pack({"A.toml": '[[fragments]]\ntype = "collector_probe"'}))
    assert seen == [True]
