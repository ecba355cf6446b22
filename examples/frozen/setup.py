"""Freezes the game: `python setup.py build_apps`. See docs/shipping.md."""

from setuptools import setup

from attachment_runtime.freezing import with_attachment_runtime

options = {
    "gui_apps": {"armoury": "armoury.py"},
    "log_filename": "$USER_APPDATA/armoury/output.log",
    "platforms": ["manylinux2014_x86_64", "macosx_11_0_arm64", "win_amd64"],
    "include_patterns": ["pack/**"],
    "plugins": ["pandagl", "p3tinydisplay", "p3openal_audio"],
    # Take every wheel from pip's own index.
    "use_optimized_wheels": False,
    "pypi_extra_indexes": [],
}

setup(name="armoury", version="1.0", packages=[], options={"build_apps": with_attachment_runtime(options)})
