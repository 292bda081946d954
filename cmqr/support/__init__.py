"""Plumbing that every layer uses. It knows nothing of videos or models."""
