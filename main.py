"""Plays the demo. `--help` lists the options."""

from game.cli import main

if __name__ == "__main__":
    main()
