"""The most that cmqr accepts. Past any of these, it refuses before doing the work."""

UPLOAD_BYTES = 2 * 1024**3
ALL_UPLOADS_BYTES = 16 * 1024**3
SAVED_EXPLANATION_BYTES = 16 * 1024**2
"""For the page. It is over twice what any preset saves for the longest question."""
CACHE_GB = 64
DURATION_SECONDS = 4 * 3600
FRAME_PIXELS = 8192 * 8192
QUESTION_WORDS = 60
QUESTION_CHARACTERS = 500
OPTIONS = 20
