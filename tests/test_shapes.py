"""The shapes in the model's signatures are true: its tests run again with every one checked.

The checker reads annotations at once, so in `cmqr.model` a class names itself in quotes.
"""

import subprocess
import sys


def test_every_annotated_shape_holds():
    options = "-q -x -p no:cacheprovider -p tests.checked_shapes tests/test_network.py"
    command = [sys.executable, "-m", "pytest", *options.split()]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:]
