"""A trained network: its checkpoint, and the one way to run it."""
