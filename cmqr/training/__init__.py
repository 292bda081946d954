"""Presets, losses, the loop, and checkpoints."""
