"""One module for each command, with a `run` that returns whether it succeeded."""
