"""The one exception that users are meant to see."""

from cmqr.support.printable import printable


class CmqrError(Exception):
    """Something the user can put right. Its message is one sentence that names the cause."""

    def __str__(self) -> str:
        """A message often quotes the user's text, which may hold anything."""
        return printable(super().__str__())
