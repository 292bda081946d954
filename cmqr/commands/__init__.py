"""The command line, and the work behind it that Python can call too."""
