"""Finds the video that a question file names."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from cmqr.support.errors import CmqrError
from cmqr.video import Source, VideoFile
from cmqr.video.stills import PICTURE

Library = Callable[[str], Source]
"""Gives the video of a name, or raises `CmqrError`."""

VIDEO = re.compile(
    r"\.(mp4|m4v|f4v|mov|qt|mkv|webm|avi|divx|wmv|asf|flv|mpe?g|m[12]v|m2ts?|mts|ts|vob|mod|3gp|3g2"
    r"|og[gv]|mxf|dv|y4m|gif|h?26[456]|hevc|vvc|ivf|obu|mjpe?g|nut|rm|rmvb|wtv|dav)$",
    re.IGNORECASE,
)
MEDIA = re.compile(
    r"\.(mp4|m4v|mov|qt|mkv|webm|avi|wmv|asf|flv|mpe?g|m2ts|mts|ts|vob|3gp|3g2|og[gv]|mxf|dv|y4m"
    r"|gif|jpe?g|png|webp|bmp|tiff?|avif|heic)$",
    re.IGNORECASE,
)
"""Tags and checkpoints store names without these extensions, so the list never changes."""
PREFIX = re.compile(r"v_|(video|vid|clip|coco_[a-z-]+\d{4})[ _-]?(?=\d+$)")
"""What data sets put before an id in a file's name and leave out of their questions, or back."""
NUMBER = re.compile(r"0*(\d+)(\.0+)?")

Spelling = tuple[str, str]
"""A way to shorten a name, and what it leaves."""
WHOLE_NAME = ("exact", "path", "name")
"""A folder has none of these, so that `walk` finds `walk.mp4` before its frames."""
WITH_FOLDER = ("exact", "path", "path without extension")


@lru_cache(maxsize=2**16)
def without_extension(name: str) -> str:
    """Also without letter case. The end of `walk 1.5` is no extension, and stays."""
    return MEDIA.sub("", _plain(name))


def stem(name: str) -> str:
    return without_extension(name).rsplit("/", 1)[-1]


class VideoFolder:
    """The videos under some folders, by name, with or without sub-folder and extension."""

    def __init__(self, folders: Iterable[str | Path]) -> None:
        self.files: dict[str, Path] = {}
        """Each video, picture and folder of frames, but not the frames themselves."""
        self._index: dict[Spelling, list[Path]] = defaultdict(list)
        self._roots = dict.fromkeys(Path(folder).resolve() for folder in folders)
        self._folders: dict[Path, bool] = {}
        """Each sub-folder of nothing but pictures, and whether they are one video's frames."""
        for root in self._roots:
            if not root.is_dir():
                raise CmqrError(f"{root.name} is not a folder of videos.")
            self._add(root)

    def _add(self, root: Path) -> None:
        tree = dict(_walk(root))
        pictures = {
            folder: found
            for folder, names in tree.items()
            if (found := [name for name in names if PICTURE.search(name)])
            and folder not in self._roots
            and not any(map(VIDEO.search, names))
        }
        uses = Counter(name for names in pictures.values() for name in names)
        for folder, names in tree.items():
            above = "".join(f"{part}/" for part in folder.relative_to(root).parts)
            if folder in pictures:
                self._folders[folder] = _are_frames(pictures[folder], uses)
                self._enter(above[:-1], folder, media=True, listed=self._folders[folder])
            frames = self._folders.get(folder, False)
            for name in names:
                media = not frames and bool(VIDEO.search(name) or PICTURE.search(name))
                self._enter(above + name, folder / name, media, listed=media)

    def _enter(self, name: str, path: Path, media: bool, listed: bool) -> None:
        if listed:
            self.files[name if name not in self.files else str(path)] = path
        for spelling in _spellings(name, media):
            if path not in self._folders or spelling[0] not in WHOLE_NAME:
                self._index[spelling].append(path)

    def __call__(self, name: str) -> Source:
        """The closest spelling wins. Two files that are equally close are an error, not a guess."""
        wanted = _plain(name).rstrip("/")
        for spelling in _readings(name, wanted):
            # A name with a folder must not fall back to a namesake in some other folder.
            found = [
                path
                for path in dict.fromkeys(self._index.get(spelling, []))
                if spelling[0] in WITH_FOLDER or self._folders_agree(wanted, path)
            ]
            if VIDEO.search(wanted) and spelling[0] != "exact":
                found = [path for path in found if not PICTURE.search(path.name)]
            if any(VIDEO.search(path.name) for path in found if path not in self._folders):
                found = [path for path in found if path not in self._folders]
            if len(found) > 1:
                first, second = (f"{path.parent.name}/{path.name}" for path in found[:2])
                raise CmqrError(f"“{name}” could be {first} or {second}; give its full name.")
            if found:
                return VideoFile(found[0])
        raise CmqrError(f"There is no video named “{name}” in the videos folder.")

    def _folders_agree(self, wanted: str, path: Path) -> bool:
        *folders, _ = wanted.split("/")
        return not folders or path.parent in self._roots or folders[-1] == _plain(path.parent.name)


def _walk(folder: Path) -> Iterator[tuple[Path, list[str]]]:
    """Follows links, but not one that leads back to a folder on the way to it."""
    above: dict[Path, set[Path]] = {}
    for name, folders, names in os.walk(folder, followlinks=True):
        here = Path(name)
        above[here] = {here.resolve(), *above.get(here.parent, ())}
        onward = (each for each in folders if (here / each).resolve() not in above[here])
        folders[:] = _visible(onward)
        yield here, _visible(names)


def _visible(names: Iterable[str]) -> list[str]:
    return sorted(name for name in names if not name.startswith("."))


def _are_frames(names: list[str], uses: Counter[str]) -> bool:
    """Frames are numbered in even steps, or as another folder's are. Photos are not."""
    numbered = [m for name in names if (m := re.fullmatch(r"(.*?)(\d+)\D*\.\w+", name))]
    if not numbered:
        return False
    ((series, count),) = Counter(match[1] for match in numbered).most_common(1)
    if 2 * count <= len(names):
        return False
    numbers = sorted(int(match[2]) for match in numbered if match[1] == series)
    steps = Counter(after - before for before, after in pairwise(numbers))
    if count <= 2:
        even = numbers[0] <= 1 or 1 in steps
    else:
        even = 2 * max(steps[step] + steps[step + 1] * (step > 2) for step in steps) > count
    return even or any(uses[match[0]] > 1 for match in numbered)


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold().replace("\\", "/").removeprefix("./")


def without_zeros(name: str) -> str:
    """A spreadsheet turns `007` into `7` or `7.0`."""
    number = NUMBER.fullmatch(name)
    return number[1] if number else name


def _spellings(name: str, media: bool) -> Iterator[Spelling]:
    """What a file answers to. A frame, like a file of an unknown kind, needs its extension."""
    plain = _plain(name)
    yield from (("exact", name), ("path", plain), ("name", plain.rsplit("/", 1)[-1]))
    if media:
        short = (VIDEO if VIDEO.search(plain) else PICTURE).sub("", plain)
        bare = short.rsplit("/", 1)[-1]
        yield from (("path without extension", short), ("stem", bare))
        yield "number", without_zeros(bare)
        if prefix := PREFIX.match(bare):
            yield "id", without_zeros(bare[prefix.end() :])


def _readings(name: str, wanted: str) -> Iterator[Spelling]:
    """What a name may mean, closest first."""
    bare = wanted.rsplit("/", 1)[-1]
    yield from (("exact", name), ("path", wanted), ("path without extension", wanted))
    yield "name", bare
    # A video may have been converted, or cut into frames, since the questions were written.
    bare = VIDEO.sub("", bare)
    yield from (("stem", bare), ("number", without_zeros(bare)), ("id", without_zeros(bare)))
    if prefix := PREFIX.match(bare):
        yield "number", without_zeros(bare[prefix.end() :])
