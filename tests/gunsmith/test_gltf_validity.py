"""Khronos's validator, from `npm install --global gltf-validator`, on every model of the demo."""

import json
import os
import shutil
import subprocess

import pytest

from tests.gunsmith.player import PACK

VALIDATE = """
const validator = require("gltf-validator"), fs = require("fs");
Promise.all(process.argv.slice(1).map(file => validator.validateBytes(new Uint8Array(fs.readFileSync(file)))))
  .then(reports => console.log(JSON.stringify(reports.map(report => report.issues.messages))));
"""
ERROR = 0


@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
def test_the_demo_models_are_valid_gltf():
    modules = subprocess.check_output([shutil.which("npm"), "root", "--global"], text=True, timeout=60).strip()
    files = sorted(PACK.rglob("*.glb"))
    command = ["node", "--eval", VALIDATE, *files]
    run = subprocess.run(command, env={"NODE_PATH": modules, **os.environ}, capture_output=True, text=True, timeout=120)
    if "Cannot find module 'gltf-validator'" in run.stderr:
        pytest.skip("needs npm install --global gltf-validator")
    reports = dict(zip(files, json.loads(run.stdout), strict=True))
    assert len(reports) > 50
    assert [(file.name, issue) for file in files for issue in reports[file] if issue["severity"] == ERROR] == []
