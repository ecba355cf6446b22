"""A server and players in processes of their own, on loopback."""

import json
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.game.driver import OFFSCREEN, ROOT, Demo, environment, run_demo

# Runs main.py, and then says whether it ever needed Panda3D.
SERVER = """
import atexit, runpy, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job inherits it ignored
atexit.register(lambda: print("panda3d" in sys.modules))
runpy.run_path("main.py", run_name="__main__")
"""


@contextmanager
def dedicated(*arguments):
    command = [sys.executable, "-c", SERVER, "--server", "--port", "0", *arguments]
    with subprocess.Popen(command, cwd=ROOT, env=environment(), stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server, server.stdout.readline().split()[-1]
        finally:
            server.kill()


def test_a_guest_sees_the_host_move_fire_and_change_gear():
    with Demo(*OFFSCREEN, "--host", "--port", 0, "--name", "Ann") as ann:
        address = f"127.0.0.1:{ann('game.session.server.port')}"
        with Demo(*OFFSCREEN, "--connect", address, "--name", "Bob") as bob:
            assert bob("shown(named('Ann'), 'optic')") == "Holographic"
            ann.until("named('Bob') is not None")
            ann.press("o", "j")
            optic = ann("me.active.build.part_at('optic')")
            bob.until(
                f"shown(named('Ann'), 'optic') == {optic!r} and worn(named('Ann'), 'Garment.Top') == 'FlightJacket'"
            )

            bob("game.session.weapons.on_shot.connect(lambda shot: setattr(shot.character, 'fired', True)) and None")
            ann.press("mouse3", "space")
            bob.until("named('Ann').aiming and hasattr(named('Ann'), 'fired')")
            assert bob("game.attachments.zoom.magnification") == 1
            ann.press("mouse3-up", "space-up", "a")

            bob.until("game.avatars[named('Ann')].actor.get_x() < -1")
        ann.until("len(game.avatars) == 1")


@pytest.mark.skipif(sys.platform == "win32", reason="interrupts a process")
def test_a_dedicated_server_with_bots_and_a_password_says_on_screen_when_it_goes(tmp_path):
    with dedicated("--bots", "2", "--password", "sesame") as (server, address):
        assert address.startswith("127.0.0.1:")
        refused = run_demo("--connect", address, "--password", "guess")
        assert refused.returncode == 1
        assert "password" in refused.stderr

        with Demo(*OFFSCREEN, "--connect", address, "--saves", tmp_path, ATTACHMENT_DEMO_PASSWORD="sesame") as player:
            player.press("0", "enter")
            player.until("sorted(each.name for each in game.avatars) == ['Falcon', 'Otter', 'Player']")
            player.until("me.shared.get('health') and game.shooter.y > 0 and not game.scenery.cover.is_hidden()")
            player.press("escape")
            player.until("len(game.avatars) == 1 and 'health' not in me.shared")
            player.press("j")
            player.until("worn(me, 'Garment.Top') == 'FlightJacket'")
            server.send_signal(signal.SIGINT)
            card = player.until("'connection is lost' in text('card') and text('card')")
            assert player("game.session.ended") in card
            player.press("escape")
            assert player.process.wait(30) == 1
        saved = json.loads((tmp_path / "loadout.json").read_text())
        assert (len(saved["weapons"]), saved["outfit"]["parts"]["Garment.Top"]) == (5, "FlightJacket")
        assert server.wait(30) == 0
        assert server.stdout.read().split()[-1] == "False"


def test_a_failure_to_connect_or_listen_says_why():
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        port = unanswered.getsockname()[1]
        runs = [run_demo("--connect", f"127.0.0.1:{port}")]
        unanswered.listen()
        runs.append(run_demo("--server", "--port", port))
    for run in runs:
        assert run.returncode == 1
        (line,) = run.stderr.splitlines()
        assert str(port) in line
