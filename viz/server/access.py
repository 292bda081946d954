"""What a visitor must know to be let in: a password, the key in the address, or nothing."""

import base64
import secrets
from dataclasses import dataclass

from starlette.requests import Request

KEY_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"
"""Without those that are mistaken for one another when read from a projector."""
KEY_LENGTH = 10


@dataclass(frozen=True)
class Access:
    password: str | None = None
    key: str | None = None

    @classmethod
    def with_new_key(cls) -> "Access":
        return cls(key="".join(secrets.choice(KEY_LETTERS) for _ in range(KEY_LENGTH)))

    def lacks_password(self, request: Request) -> bool:
        return bool(self.password) and not _same(_password_in(request), self.password)

    def lacks_key(self, request: Request) -> bool:
        kept = request.cookies.get(_cookie_name(request), "")
        return bool(self.key) and not (self._in_address(request) or _same(kept.encode(), self.key))

    def key_cookie(self, request: Request) -> str | None:
        """For a browser that brings the key in its address, so that it need do so only once."""
        return f"{_cookie_name(request)}={self.key}" if self._in_address(request) else None

    def _in_address(self, request: Request) -> bool:
        return _same(request.query_params.get("key", "").strip().lower().encode(), self.key)


def _cookie_name(request: Request) -> str:
    """Browsers share cookies between the ports of one machine."""
    return f"cmqr-key-{request.scope['server'][1]}"


def _same(given: bytes, secret: str | None) -> bool:
    return secret is not None and secrets.compare_digest(given, secret.encode())


def _password_in(request: Request) -> bytes:
    try:
        return base64.b64decode(
            request.headers.get("authorization", "").partition(" ")[2]
        ).partition(b":")[2]
    except ValueError:
        return b""
