"""Stands in for a lesson's training that is still going on."""

import itertools
import json
import time

if __name__ == "__main__":
    for done in itertools.count():
        print(json.dumps(["Training", done, 10_000]), flush=True)
        time.sleep(0.05)
