"""One file for each part of the papers, and the two networks made of them."""

from cmqr.model.causal import CausalModule
from cmqr.model.cmqr import Cmqr
from cmqr.model.config import ModelConfig, Shapes
from cmqr.model.dcn import Dcn
from cmqr.model.network import Network
from cmqr.model.records import Overrides, Trace

__all__ = ["CausalModule", "ModelConfig", "Network", "Overrides", "Shapes", "Trace", "build"]


def build(config: ModelConfig, shapes: Shapes) -> Network:
    return {"cmqr": Cmqr, "dcn": Dcn}[config.network](config, shapes)
