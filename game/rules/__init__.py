"""What happens in the demo, with no Panda3D: all that a dedicated server runs."""
