"""Explanations, evaluations and audits as pictures and files. Nothing here knows of the server."""
