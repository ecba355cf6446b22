"""Authoring tools: the command line, the pack checker, the picture renderer and the preview window."""
