"""What the screen edits, and what the player has selected. Nothing here draws."""
