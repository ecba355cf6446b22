"""The scene's side of the built-in fragments that move. Each acts through a `Mount`, as a game's own would."""
