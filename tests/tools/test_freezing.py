from zipfile import ZipFile

from attachment_runtime.freezing.licences import copy_licences


def test_a_game_gets_the_licences_of_its_wheels_and_of_python(tmp_path):
    contents = {
        "new-1.0": ["new-1.0.dist-info/licenses/TERMS", "new-1.0.dist-info/licenses/vendor/TERMS", "new/license.py"],
        "old-2.0": ["old-2.0.dist-info/COPYING", "old-2.0.dist-info/RECORD", "old/fonts/LICENSE.txt"],
        "bare-3.0": ["bare.py"],
    }
    for package, files in contents.items():
        with ZipFile(tmp_path / f"{package}-py3-none-any.whl", "w") as wheel:
            for file in files:
                wheel.writestr(file, file)
    assert copy_licences(tmp_path.glob("*.whl"), tmp_path / "game") == ["bare-3.0"]
    top = tmp_path / "game/third-party-licenses"
    copies = {file.relative_to(top).as_posix(): file.read_text("utf-8") for file in top.rglob("*") if file.is_file()}
    assert "PYTHON SOFTWARE FOUNDATION" in copies.pop("python/LICENSE.txt")
    assert copies == {
        "new-1.0/TERMS": "new-1.0.dist-info/licenses/TERMS",
        "new-1.0/vendor/TERMS": "new-1.0.dist-info/licenses/vendor/TERMS",
        "old-2.0/COPYING": "old-2.0.dist-info/COPYING",
        "old-2.0/old/fonts/LICENSE.txt": "old/fonts/LICENSE.txt",
    }
