"""Fills the feature store for many videos."""

import os
from collections import deque
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor

from cmqr.features.backbone import Backbone
from cmqr.support.errors import CmqrError
from cmqr.support.progress import Progress, silent
from cmqr.video import Source, Video


def extract(
    sources: Mapping[str, Source], backbone: Backbone, progress: Progress = silent
) -> dict[str, str]:
    """Decodes ahead while the backbone runs. Returns the unreadable videos, each with its cause."""

    def decode(source: Source) -> Video | None:
        if not source.worth_storing or backbone.has(source):
            return None
        return source.read(backbone.config.sampling)

    workers = 1 if backbone.device.type == "cpu" else min(8, os.cpu_count() or 1)
    names, failures = list(sources), {}
    ahead: deque[Future[Video | None]] = deque()
    with ThreadPoolExecutor(workers) as pool:
        for done, name in enumerate(names):
            for later in names[done + len(ahead) : done + 2 * workers]:
                ahead.append(pool.submit(decode, sources[later]))
            try:
                video = ahead.popleft().result()
            except CmqrError as error:
                failures[name], video = str(error), None
            except Exception as error:  # Decoders fail in more ways than can be listed.
                cause = " ".join(str(error).split()) or type(error).__name__
                failures[name], video = f"{sources[name].name} could not be read ({cause}).", None
            if video is not None:
                backbone.watch(sources[name], video)
            progress("Reading videos", done + 1, len(names))
    return failures
