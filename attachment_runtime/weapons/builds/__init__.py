"""A build as a value, and the forms in which it is stored and shared."""
