"""Finds the video that a question file names."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from cmqr.errors import CmqrError
from cmqr.video import Source, VideoFile

Library = Callable[[str], Source]
"""Gives the video of a name, or raises `CmqrError`."""

MEDIA = re.compile(
    r"\.(mp4|m4v|mov|qt|mkv|webm|avi|wmv|asf|flv|mpe?g|m2ts|mts|ts|vob|3gp|3g2|og[gv]|mxf|dv|y4m"
    r"|gif|jpe?g|png|webp|bmp|tiff?|avif|heic)$",
    re.IGNORECASE,
)


def without_extension(name: str) -> str:
    """Also without letter case. The end of `walk 1.5` is no extension, and stays."""
    return MEDIA.sub("", _plain(name))


def stem(name: str) -> str:
    return without_extension(name).rsplit("/", 1)[-1]


class VideoFolder:
    """The videos under some folders, by name, with or without sub-folder and extension."""

    def __init__(self, folders: Iterable[str | Path]) -> None:
        self.files: dict[str, Path] = {}
        self._index: dict[tuple[int, str], list[Path]] = defaultdict(list)
        for folder in dict.fromkeys(Path(folder).resolve() for folder in folders):
            if not folder.is_dir():
                raise CmqrError(f"{folder.name} is not a folder of videos.")
            for path in _walk(folder):
                name = path.relative_to(folder).as_posix()
                if MEDIA.search(name):
                    self.files[name if name not in self.files else str(path)] = path
                for spelling in _spellings(name, media=bool(MEDIA.search(name))):
                    self._index[spelling].append(path)

    def __call__(self, name: str) -> Source:
        """The closest spelling wins. Two files that are equally close are an error, not a guess."""
        wanted = _plain(name)
        bare = wanted.rsplit("/", 1)[-1]
        loose = _without_zeros(bare)
        for spelling in ((0, name), (1, wanted), (2, wanted), (3, bare), (4, bare), (5, loose)):
            # A name with a folder must not fall back to a namesake in some other folder.
            found = [
                path
                for path in self._index.get(spelling, [])
                if spelling[0] < 3 or _folders_agree(wanted, path, self.files)
            ]
            if len(found) > 1:
                first, second = (f"{path.parent.name}/{path.name}" for path in found[:2])
                raise CmqrError(f"“{name}” could be {first} or {second}; give its full name.")
            if found:
                return VideoFile(found[0])
        raise CmqrError(f"There is no video named “{name}” in the videos folder.")


def _walk(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith("."))


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold().replace("\\", "/").removeprefix("./")


def _without_zeros(name: str) -> str:
    """A spreadsheet turns `007` into `7` or `7.0`."""
    number = re.fullmatch(r"0*(\d+)(\.0+)?", name)
    return number[1] if number else name


def _spellings(name: str, media: bool) -> Iterator[tuple[int, str]]:
    plain = _plain(name)
    yield from ((0, name), (1, plain), (3, plain.rsplit("/", 1)[-1]))
    if media:
        yield from ((2, without_extension(name)), (4, stem(name)), (5, _without_zeros(stem(name))))


def _folders_agree(wanted: str, path: Path, files: dict[str, Path]) -> bool:
    *folders, _ = wanted.split("/")
    at_top = files.get(path.name) == path
    return not folders or at_top or folders[-1] == _plain(path.parent.name)
