"""Runs the demo as main.py does, and answers each line of its input, a Python expression, with a line of JSON."""

import json
import sys
from pathlib import Path
from queue import SimpleQueue
from threading import Thread

from game.app import Game
from game.cli import main

questions = SimpleQueue()
play = Game.run


def run(game, *options):
    names = {"game": game, "me": game.me.character, "send": game.base.messenger.send, "Path": Path}
    names["text"] = game.hud.text_of
    names["fitted"] = lambda: game.camera.first_person.view(game.me.character.in_hand)
    names["named"] = lambda name: next((each for each in game.avatars if each.name == name), None)
    names["shown"] = lambda character, path: (
        (view := game.scene.view(character.in_hand))
        and (part := view.component(path))
        and part.definition
        and part.definition.id
    )
    names["worn"] = lambda character, slot: (
        (garment := game.scene.garment(character, slot)) and garment.definition and garment.definition.id
    )

    def answer(task):
        if not questions.empty():
            print(json.dumps(eval(questions.get(), names), default=list), flush=True)
        return task.cont

    game.base.task_mgr.add(answer, "probe", sort=60)
    play(game, *options)


Game.run = run
Thread(target=lambda: [questions.put(line) for line in sys.stdin], daemon=True).start()
main()
