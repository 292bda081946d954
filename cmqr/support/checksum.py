"""A short name for some content, to store beside it and to notice when it has changed."""

import hashlib
import json


def checksum(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, default=repr).encode()).hexdigest()[:24]
