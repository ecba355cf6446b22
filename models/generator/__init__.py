"""The code that makes every model, texture and sound of the demo's pack. Run `python -m models.generator`."""
