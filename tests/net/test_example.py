import subprocess
import sys
from pathlib import Path


def test_the_protocol_runs_over_a_games_own_transport():
    command, root = [sys.executable, "examples/own_transport.py"], Path(__file__).parents[2]
    output = subprocess.run(command, cwd=root, capture_output=True, text=True, check=True, timeout=60).stdout
    assert output.splitlines() == ["<Result of SetPart: ok>", "The server sees Falcon with a Scope4x."]
