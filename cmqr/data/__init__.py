"""Questions, the files that they come in, and the videos that they are about."""
