"""What the demo draws. It follows the state, whether that changed here or on a server."""
