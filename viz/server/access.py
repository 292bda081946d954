"""What a visitor must know to be let in: a password, the key in the address, or nothing."""

import base64
import secrets
from dataclasses import dataclass, field

from starlette.requests import Request

from cmqr import CmqrError

KEY_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"
"""Without those that are mistaken for one another when read from a projector."""
KEY_LENGTH = 10


@dataclass(frozen=True)
class Access:
    password: str | None = None
    key: str | None = None
    made_up: bool = False
    """Whether the password is the app's own choice, so that it has to be shown."""
    ticket: str = field(default_factory=lambda: secrets.token_hex(16), repr=False, compare=False)
    """Kept in a cookie by whoever was let in, so that no cookie holds the password."""

    @classmethod
    def chosen(
        cls,
        password: str | None,
        *,
        classroom: bool = False,
        share: bool = False,
        no_key: bool = False,
        no_password: bool = False,
    ) -> Access:
        """Only `no_password` opens a public link, and only `no_key` a classroom."""
        if no_password and (password or not share):
            raise CmqrError("--no-password is for a --share link that is given no password.")
        if password:
            return cls(password)
        if share and not no_password:
            return cls(_new_secret(), made_up=True)
        return cls(key=_new_secret()) if classroom and not no_key else cls()

    def accepts(self, given: str) -> bool:
        """A key may be typed in capitals, and serves wherever a password is asked for."""
        return _same(given, self.password) or _same(given.strip().lower(), self.key)

    def admits(self, request: Request) -> bool:
        return (
            not (self.password or self.key)
            or _same(request.cookies.get(_cookie_name(request), ""), self.ticket)
            or self.has_key_in_address(request)
            or self.accepts(_basic_password(request))
        )

    def has_key_in_address(self, request: Request) -> bool:
        return bool(self.key) and self.accepts(request.query_params.get("key", ""))

    def cookie(self, request: Request) -> str:
        return f"{_cookie_name(request)}={self.ticket}"


def _new_secret() -> str:
    return "".join(secrets.choice(KEY_LETTERS) for _ in range(KEY_LENGTH))


def _cookie_name(request: Request) -> str:
    """Browsers share cookies between the ports of one machine."""
    return f"cmqr-ticket-{request.scope['server'][1]}"


def _same(given: str, secret: str | None) -> bool:
    return bool(secret) and secrets.compare_digest(given.encode(), (secret or "").encode())


def _basic_password(request: Request) -> str:
    try:
        given = base64.b64decode(request.headers.get("authorization", "").partition(" ")[2])
        return given.decode().partition(":")[2]
    except ValueError:
        return ""
