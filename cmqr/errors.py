"""The one exception that users are meant to see."""


class CmqrError(Exception):
    """Something the user can put right. Its message is one sentence that names the cause."""
