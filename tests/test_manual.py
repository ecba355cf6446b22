"""The examples, and every snippet and link in the manual."""

import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import attachment_runtime
from attachment_runtime import Catalog
from attachment_runtime.content.fragment import fragment_types

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def run(program):
    command = [sys.executable, "-m", "tests.support.run_program", program]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=180)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("name", ["quick_start", "drop_in", "custom_fragment"])
def test_an_example_draws_something(name):
    assert int(re.search(r"drew (\d+)", run(ROOT / f"examples/{name}.py"))[1]) > 10


def test_the_drop_in_is_short():
    assert len((ROOT / "examples/drop_in.py").read_text().splitlines()) < 30


def test_the_readmes_program_arms_an_imported_character_in_under_fifteen_lines(shared, tmp_path):
    (download := tmp_path / "download").mkdir()
    for model in ("kaykit/Knight.glb", "kaykit-rogue/Rogue.glb", "quaternius-guns/AR_1.glb"):
        shutil.copy(shared / "assets" / model, download)
    command = [sys.executable, "-m", "attachment_runtime", "import", download, "-o", tmp_path / "wardrobe"]
    subprocess.run(command, check=True, capture_output=True)
    (program,) = blocks(ROOT / "README.md", "python")
    assert len(program.splitlines()) < 15
    checks = """
assert actor.get_current_anim() == "Walking_A" and gear.scene.garment(me.character, "hat").definition
gear.weapons.update(1)
assert me.fire().ok and gear.scene.view(me.character.active).root.definition
"""
    (tmp_path / "game.py").write_text(program.replace('"wardrobe"', repr(str(tmp_path / "wardrobe"))) + checks, "utf-8")
    assert int(re.search(r"drew (\d+)", run(tmp_path / "game.py"))[1]) > 1000


PROGRAMS = [page for page in PAGES[1:] if blocks(page, "python") and page.name != "recipes.md"]  # see test_recipes.py


@pytest.mark.parametrize("page", PROGRAMS, ids=lambda page: page.name)
def test_a_pages_snippets_run_as_one_program(page, tmp_path):
    (tmp_path / "page.py").write_text("\n".join(blocks(page, "python")), "utf-8")
    run(tmp_path / "page.py")


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "toml")], ids=lambda page: page.name)
def test_a_pages_toml_parses_and_its_named_files_load(page, write_pack):
    assert all(tomllib.loads(block) for block in blocks(page, "toml"))
    named = {name[1]: block for block in blocks(page, "toml") if (name := re.match(r"# (\w+\.toml)\b", block))}
    named = {name: block for name, block in named.items() if name != "pyproject.toml"}
    assert len(Catalog.load(write_pack(named))) == len(named.keys() - {"pack.toml"})


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    """As GitHub makes them. It numbers a repeated heading, so a link reaches only the first."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchors(target).count(anchor) == 1, f"{file}#{anchor}"


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\| \[.*?\]\(docs/(.*?)\)", prose(ROOT / "README.md"), re.MULTILINE)
    assert sorted(listed) == [page.name for page in PAGES[1:]]


def test_every_public_name_and_fragment_key_is_documented():
    manual = "\n".join(page.read_text("utf-8") for page in PAGES)
    assert [name for name in attachment_runtime.__all__ if not re.search(rf"\b{name}\b", manual)] == []
    built_in = [kind for kind in fragment_types().values() if kind.__module__.startswith("attachment_runtime")]
    reference = (ROOT / "docs/packs.md").read_text("utf-8")
    assert [
        key for kind in built_in for key in (kind.type_name, *kind.model_fields) if f"`{key}`" not in reference
    ] == []
