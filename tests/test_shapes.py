"""The shapes in the model's signatures are true: its tests run again with every one checked."""

import subprocess
import sys


def test_every_annotated_shape_holds():
    checked = "--jaxtyping-packages=cmqr.model,beartype.beartype"
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-x",
        "-p",
        "no:cacheprovider",
        checked,
        "tests/test_network.py",
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:]
