"""The written-out towers give what transformers' own do, from the same files."""

import subprocess
import sys

import pytest
import torch
from torch.testing import assert_close
from transformers import AutoModel

from cmqr.features import siglip, xclip
from tests.tiny_backbones import write_backbone

CPU = torch.device("cpu")
FRAMES = torch.randint(255, (2, 8, 24, 24, 3), generator=torch.Generator().manual_seed(0)).byte()


@pytest.fixture(autouse=True)
def _exact(monkeypatch):
    monkeypatch.setenv("CMQR_PRECISION", "fp32")


def stock_model(folder):
    """With every weight moved, since norms start as ones and biases as zeros."""
    model = AutoModel.from_pretrained(folder).requires_grad_(False)
    for weights in model.parameters():
        weights.copy_(weights + 0.2 * torch.randn_like(weights))
    model.save_pretrained(f"{folder}-moved")
    model.name_or_path = f"{folder}-moved"
    return model


def test_x_clips_frames_and_motion(tmp_path):
    stock = stock_model(write_backbone(tmp_path / "model", "xclip"))
    ours = xclip.XClip(stock.name_or_path, CPU)
    pixels = ours.pixels(FRAMES.flatten(0, 1), xclip.MEAN, xclip.STD)
    found = ours.encode_clips(FRAMES)
    appearance = stock.visual_projection(stock.vision_model(pixels).pooler_output)
    assert_close(found["appearance"].flatten(0, 1), appearance, atol=1e-4, rtol=0)
    motion = stock.get_video_features(pixels.unflatten(0, (2, 8))).pooler_output
    assert_close(found["motion"], motion, atol=1e-4, rtol=0)


@pytest.mark.parametrize("size", [None, 16, 43])
def test_siglips_key_frames_at_any_size(tmp_path, size):
    stock = stock_model(write_backbone(tmp_path / "model", "siglip"))
    ours = siglip.Siglip(stock.name_or_path, CPU)
    pixels = ours.pixels(FRAMES[0], siglip.MEAN, siglip.STD, size)
    expected = stock.vision_model(pixels, interpolate_pos_encoding=True)
    found = ours.encode_key_frames(FRAMES[0], size, regions=True)
    assert_close(found["key_frame"], expected.pooler_output, atol=1e-4, rtol=0)
    alone = stock.vision_model.head(expected.last_hidden_state[:, 3:4])
    assert_close(found["key_regions"][:, 3], alone, atol=1e-4, rtol=0)


def test_a_tower_runs_without_the_slow_imports(tmp_path):
    folder = write_backbone(tmp_path, "xclip")
    program = (
        "import sys, torch; from cmqr.features import blip, siglip, xclip; "
        f"xclip.XClip({folder!r}, torch.device('cpu')).encode_text(['a dog']); "
        "sys.exit(' '.join({'transformers', 'torch._dynamo', 'sympy'} & {*sys.modules}) or 0)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
