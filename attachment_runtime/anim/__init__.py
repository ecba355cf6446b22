"""What moves joints after the clip has: pose modifiers, IK and springs. Nothing here knows a component."""
