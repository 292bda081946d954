"""The release. What is cached under it is computed again by the next one."""

__version__ = "0.1.0"
