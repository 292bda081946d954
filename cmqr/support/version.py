"""The release. What is cached under it is computed again by the next one."""

__version__ = "0.2.0"
