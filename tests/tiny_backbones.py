"""Backbones with random weights, and a Hub that serves them from a folder."""

import shutil
from fnmatch import fnmatch

import torch
import transformers as t
from huggingface_hub import snapshot_download

from tests.tiny_reader import WORDS

PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "photo", "of", *WORDS.split()]
SIZES = {
    "hidden_size": 16,
    "intermediate_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
}
TEXT = SIZES | {"vocab_size": len(PIECES), "bos_token_id": 2, "eos_token_id": 3, "pad_token_id": 0}
VISION = SIZES | {"image_size": 24, "patch_size": 8}


def build(kind):
    if kind == "xclip":
        mit = {f"mit_{name}": size for name, size in SIZES.items()}
        config = t.XCLIPConfig(text_config=TEXT, vision_config=VISION | mit, projection_dim=16)
    elif kind == "siglip":
        config = t.SiglipConfig(text_config=TEXT, vision_config=VISION)
    elif kind == "bert":
        config = t.BertConfig(**TEXT)
    else:
        config = t.ResNetConfig(embedding_size=8, hidden_sizes=[8] * 4, depths=[1] * 4)
    return t.AutoModel.from_config(config)


def write_backbone(folder, kind, seed=0, **saving):
    torch.manual_seed(seed)
    build(kind).save_pretrained(folder, **saving)
    t.BertTokenizer({piece: n for n, piece in enumerate(PIECES)}).save_pretrained(folder)
    return str(folder)


class Hub:
    """Stands in for the network. What is already downloaded is found by the real client."""

    def __init__(self, folder):
        self.folder, self.main, self.connected = folder, None, True

    def publish(self, digit):
        """The folder of a new commit, which becomes the main branch."""
        self.main = digit * 40
        return self.folder / "remote" / self.main

    def download(self, name, revision, allow_patterns, local_files_only=False):
        cache = self.folder / "cache"
        if self.connected and not local_files_only:
            commit, home = revision or self.main, cache / f"models--{name.replace('/', '--')}"
            (home / "snapshots" / commit).mkdir(parents=True, exist_ok=True)
            for file in (self.folder / "remote" / commit).iterdir():
                if any(fnmatch(file.name, pattern) for pattern in allow_patterns):
                    shutil.copy(file, home / "snapshots" / commit)
            if revision is None:
                (home / "refs").mkdir(exist_ok=True)
                (home / "refs/main").write_text(commit)
        return snapshot_download(name, revision=revision, cache_dir=cache, local_files_only=True)
