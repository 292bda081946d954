"""The site's folder. An earlier site in it is replaced, and only once the new one is whole."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cmqr.support.files import check_free, scratch_beside

MARK = ".cmqr-site"


@contextmanager
def writing_site(target: Path) -> Iterator[Draft]:
    """Whatever else was added beside an earlier site, such as `CNAME` or `.git`, stays."""
    if not (target / MARK).is_file():
        check_free(target, but=".git")
    target = target.resolve()
    with scratch_beside(target) as scratch:
        draft = Draft(scratch / "new")
        draft.write(MARK, b"`cmqr site` wrote this folder, and may replace its own files in it.\n")
        # Without this, GitHub Pages would run the files through Jekyll.
        draft.write(".nojekyll", b"")
        yield draft
        target.mkdir(exist_ok=True)
        for new in sorted(draft.folder.iterdir()):
            if (old := target / new.name).exists():
                shutil.move(old, scratch / new.name)
            shutil.move(new, old)


class Draft:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def write(self, name: str, content: bytes) -> None:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)

    def store(self, content: bytes, extension: str) -> str:
        """Under a name that its content gives it, so that no browser keeps an old one."""
        name = f"results/{hashlib.sha256(content).hexdigest()[:16]}.{extension}"
        self.write(name, content)
        return name
