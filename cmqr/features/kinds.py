"""The kinds of encoder, what each can give, and the revision of one's files.

Nothing here loads a model, which stored features do not need.
"""

import hashlib
import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from cmqr.support import hub
from cmqr.support.errors import CmqrError
from cmqr.support.files import digest

Output = Literal["clips", "key frames", "captions", "words", "answers"]
"""A caption is a whole text in the pictures' space. Words have a vector each."""


@dataclass(frozen=True)
class Kind:
    title: str
    implementation: str
    """A module of this package, and a class in it."""
    outputs: tuple[Output, ...]
    size: int | None = None
    """The side of the pictures that it has positions for, if it has positions."""
    patch: int = 1


BUILT_IN = {
    "pixels": Kind("pixels", "pixels.PixelEncoder", ("clips",)),
    "hashed-words": Kind("hashed-words", "word_vectors.HashedWords", ("words",)),
    "glove": Kind("glove:FILE", "word_vectors.Glove", ("words",)),
}
# The sizes are transformers' defaults, which a model's config leaves out.
BY_MODEL_TYPE = {
    "xclip": Kind("an X-CLIP", "xclip.XClip", ("clips", "captions"), 224, 32),
    "siglip": Kind("a SigLIP", "siglip.Siglip", ("key frames", "captions"), 224, 16),
    "blip": Kind("a BLIP-VQA", "blip.Blip", ("answers",), 384, 16),
    "bert": Kind("a BERT", "bert.Bert", ("words",)),
    "resnet": Kind("a ResNet", "resnet.ResNet", ("clips",)),
}


def kind_of(name: str, revision: str | None) -> Kind:
    """Of a built-in encoder, or a pretrained one from the Hub or a folder."""
    if built_in := _built_in(name):
        return built_in
    try:
        config = json.loads((hub.model_folder(name, revision) / "config.json").read_bytes())
        model_type, vision = config.get("model_type"), config.get("vision_config") or {}
    except (OSError, ValueError, AttributeError) as error:
        raise incomplete(name, revision, "its config.json is missing or damaged") from error
    if model_type not in BY_MODEL_TYPE:
        known = ", ".join(BY_MODEL_TYPE)
        raise CmqrError(f"{name} is a {model_type} model; a backbone must be one of {known}.")
    kind = BY_MODEL_TYPE[model_type]
    return replace(
        kind, size=vision.get("image_size", kind.size), patch=vision.get("patch_size", kind.patch)
    )


def revision_here(name: str) -> str | None:
    """A Hub model's commit, or a digest of local files. None if it has none, or is not here."""
    if _built_in(name):
        file = Path(name.partition(":")[2])
        return digest(file) if file.is_file() else None
    folder = Path(name)
    if not folder.is_dir():
        return hub.downloaded_revision(name)
    settings = [folder / "config.json", folder / hub.TOKENIZER_SETTINGS]
    files = [*settings, *hub.weight_files(folder), *hub.vocabulary_files(folder)]
    digests = " ".join(digest(file) for file in files if file.is_file())
    return hashlib.sha256(digests.encode()).hexdigest()[:32]


def fetch_revision(name: str, pinned: str | None = None) -> str | None:
    """Makes sure that `name` is here, as it was when `pinned`, and returns its revision."""
    if not (_built_in(name) or Path(name).is_dir()):
        return hub.model_folder(name, pinned or revision_here(name)).name
    here = revision_here(name)
    if pinned and here and pinned != here:
        raise CmqrError(
            f"The files of {name} are not those that this model was trained on; "
            "restore them, or train it again."
        )
    return here


def incomplete(name: str, revision: str | None, cause: str) -> CmqrError:
    """Only a download is safe to delete. Its snapshot is links, so the whole of it must go."""
    remedy = (
        "copy it again"
        if Path(name).is_dir()
        else f"delete {hub.model_folder(name, revision).parent.parent} to download it again"
    )
    return CmqrError(f"The backbone {name} is not whole, as {cause}; {remedy}.")


def _built_in(name: str) -> Kind | None:
    return BUILT_IN.get(name.partition(":")[0])
