"""Puts the checkpoints and examples inside a wheel's package. A checkout needs no copy."""

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Bundle(BuildHookInterface):
    def initialize(self, version, build_data):
        if self.target_name == "wheel" and version != "editable":
            build_data["force_include"] |= {
                name: f"cmqr/{name}" for name in ("checkpoints", "examples")
            }
