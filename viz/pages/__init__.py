"""Explain, Errors and Learn: each page's routes. What they show is computed in `cmqr`."""
