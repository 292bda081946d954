"""Starts the app: `python app.py`, or as a Hugging Face Space. It takes `cmqr app`'s options."""

import sys

from viz.cli import main

if __name__ == "__main__":
    sys.argv.insert(1, "app")
    main()
