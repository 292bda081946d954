"""Exact causal models, small enough that the truth can be set beside each estimate."""

from cmqr.causal.model import CausalModel
from cmqr.causal.story import Story

__all__ = ["CausalModel", "Story"]
