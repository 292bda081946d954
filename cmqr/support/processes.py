"""How the processes that `accelerate launch` starts share their work."""

import os
from collections.abc import Mapping
from datetime import timedelta

from cmqr.support.hardware import processes_here

PATIENCE = timedelta(days=7)
"""How long a process waits for the others, one of which may extract or pack features for hours.

torch's own limit is 10 minutes on GPUs. A process that dies is noticed by the launcher.
"""


def launched() -> bool:
    return int(os.environ.get("WORLD_SIZE", 1)) > 1


def my_share[Value](videos: Mapping[str, Value]) -> dict[str, Value]:
    """Each machine has its own cache, so its processes share all the videos out between them."""
    rank = max(int(os.environ.get("LOCAL_RANK", 0)), 0)
    return dict(list(videos.items())[rank :: processes_here()])
