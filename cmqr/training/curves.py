"""The curves that TensorBoard shows."""

import time
from collections.abc import Mapping
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from cmqr.support.files import replacing


def write_points(folder: Path, epoch: int, points: Mapping[str, float]) -> None:
    """A file for each epoch. `SummaryWriter` writes in a thread, which a full disk crashes."""
    values = [Summary.Value(tag=tag, simple_value=value) for tag, value in points.items()]
    events = (
        Event(wall_time=time.time(), file_version="brain.Event:2"),
        Event(wall_time=time.time(), step=epoch, summary=Summary(value=values)),
    )
    name = f"events.out.tfevents.{int(time.time()):010d}.{epoch:06d}"
    with replacing(folder / name) as draft, draft.open("wb") as file:
        for event in events:
            RecordWriter(file).write(event.SerializeToString())
