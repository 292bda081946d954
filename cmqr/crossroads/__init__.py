"""A generated traffic world, after Figure 1 of the CMQR paper, whose causes are known."""

from cmqr.crossroads.world import Crossing, World, find_crossing

__all__ = ["Crossing", "World", "find_crossing"]
