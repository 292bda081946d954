"""Reads the file in a form as it arrives, so that the bounds on uploads hold from its first byte.

Starlette's own reader would first spool the whole of it to disk.
"""

from collections.abc import AsyncIterator

from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header
from starlette.requests import Request

from cmqr import CmqrError

NOT_ONE_FILE = "An upload must be a form that holds one whole file."


class PostedFile:
    def __init__(self, request: Request) -> None:
        boundary = parse_options_header(request.headers.get("content-type"))[1].get(b"boundary")
        if not boundary:
            raise CmqrError(NOT_ONE_FILE)
        self._arriving, self._seen = request.stream(), list[str]()
        self._header, self._content, self._name = bytearray(), bytearray(), b""
        self._parser = MultipartParser(
            boundary,
            {
                "on_header_value": lambda data, start, end: self._header.extend(data[start:end]),
                "on_header_end": self._read_header,
                "on_headers_finished": lambda: self._seen.append("file"),
                "on_part_data": lambda data, start, end: self._content.extend(data[start:end]),
                "on_end": lambda: self._seen.append("end"),
            },
        )

    async def name(self) -> str:
        while not self._seen:
            await self._read_on()
        return self._name.decode(errors="replace")

    async def chunks(self) -> AsyncIterator[bytes]:
        while self._content or "end" not in self._seen:
            if self._content:
                yield bytes(self._content)
                self._content.clear()
            else:
                await self._read_on()

    def _read_header(self) -> None:
        self._name = parse_options_header(bytes(self._header))[1].get(b"filename", self._name)
        self._header.clear()

    async def _read_on(self) -> None:
        try:
            self._parser.write(chunk := await anext(self._arriving, b""))
        except FormParserError as error:
            raise CmqrError(NOT_ONE_FILE) from error
        if not chunk or self._seen.count("file") > 1:
            raise CmqrError(NOT_ONE_FILE)
