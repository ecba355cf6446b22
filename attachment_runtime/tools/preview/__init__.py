"""The live preview window."""
