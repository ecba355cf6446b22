import subprocess
import sys
from pathlib import Path

import pytest

from attachment_runtime import Catalog, WeaponSubsystem
from attachment_runtime.net import NetError, connect, identity_of


def test_the_protocol_runs_over_a_games_own_transport():
    command, root = [sys.executable, "examples/own_transport.py"], Path(__file__).parents[2]
    output = subprocess.run(command, cwd=root, capture_output=True, text=True, check=True, timeout=60).stdout
    assert output.splitlines() == ["<Result of SetPart: ok>", "The server sees Falcon with a Scope4x."]


def test_the_coop_server_remembers_a_player_from_one_run_to_the_next(tmp_path):
    def start(name, *arguments):
        command = [sys.executable, f"examples/coop_{name}.py", *arguments]
        return subprocess.Popen(command, cwd=Path(__file__).parents[2], stdout=subprocess.PIPE, text=True)

    def visit(token):
        return start("client", token, f"127.0.0.1:{port}").communicate(timeout=60)[0]

    geared = "{'optic': {'durability': 80}} Helmet {'health': 100}"
    for tokens in (("ann", "other"), ("other", "ann")):
        with start("server", tmp_path, "0") as server:
            try:
                port = server.stdout.readline().split()[-1]
                first, second = map(visit, tokens)
            finally:
                server.terminate()
        assert geared in first and "too far away" in first
        assert (geared in second, "not_allowed" in second) == (tokens[1] == "ann", tokens[1] != "ann")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows ends a process without a signal")
def test_the_coop_server_saves_those_present_on_sigterm_and_spares_a_damaged_save(tmp_path):
    (damaged := tmp_path / f"{identity_of('bob')}.json").write_text("{")
    command, root = [sys.executable, "examples/coop_server.py", tmp_path, "0"], Path(__file__).parents[2]
    catalog = Catalog.load(root / "models")
    with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = f"127.0.0.1:{server.stdout.readline().split()[-1]}"
            with pytest.raises(NetError, match="Your save cannot be read"):
                connect(WeaponSubsystem(catalog), address, token="bob").wait()
            (ann := connect(WeaponSubsystem(catalog), address, token="ann")).wait()
        finally:
            server.terminate()
    ann.close()
    assert server.returncode == 0 and damaged.read_text() == "{"
    assert "Carbine" in (tmp_path / f"{identity_of('ann')}.json").read_text()
