"""8-bit layers, clips that look alike, and reading ahead."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn.functional import cosine_similarity

from cmqr.adapters.network.explainer import NetworkExplainer
from cmqr.features import int8, merging
from cmqr.features.backbone import Backbone
from cmqr.features.blip import Blip
from cmqr.features.config import BackboneConfig
from cmqr.features.lookalike import with_lookalikes_shared
from cmqr.features.pixels import PixelEncoder
from cmqr.support.hardware import runs_int8
from cmqr.video import Stored, Video, VideoFile
from tests.planted import COLOUR

CPU = torch.device("cpu")
PIXELS = BackboneConfig(video="pixels", key_frame=None, text="hashed-words", frames=2, size=48)

pytestmark = pytest.mark.skipif(
    not torch.backends.mkldnn.is_available(), reason="this torch has no int8 kernels"
)


def rounded(layer):
    model = nn.Sequential(layer).requires_grad_(False)
    forward, backward = (
        int8.matrices(int8.round_weights({"0": each})) for each in (layer.weight, layer.weight.T)
    )
    int8.install(model, forward, lambda: backward)
    return model


def error(found, exact):
    return float(((found - exact).norm(dim=-1) / exact.norm(dim=-1)).max())


@pytest.mark.parametrize(("inputs", "outputs", "bias"), [(256, 64, True), (50, 70, False)])
def test_a_rounded_layer_and_its_gradient_are_close_to_the_exact_ones(inputs, outputs, bias):
    torch.manual_seed(0)
    layer, slope = nn.Linear(inputs, outputs, bias), torch.randn(3, 5, outputs)
    tokens = (torch.randn(3, 5, inputs) * torch.logspace(-2, 2, 5)[:, None]).requires_grad_()
    found, exact = rounded(layer)(tokens), layer(tokens)
    assert 0 < error(found.detach(), exact.detach()) < 0.03
    assert error(*(torch.autograd.grad(each, tokens, slope)[0] for each in (found, exact))) < 0.03


def test_one_huge_channel_does_not_wipe_out_the_others():
    torch.manual_seed(0)
    layer, tokens = nn.Linear(256, 64, bias=False), torch.randn(8, 256)
    tokens[:, 3] = 60
    step = tokens.abs().amax(1, keepdim=True) / 127
    exact, plainly = (layer(each).detach() for each in (tokens, (tokens / step).round() * step))
    assert error(rounded(layer)(tokens), exact) < error(plainly, exact) / 2


def test_the_largest_products_do_not_overflow():
    layer, tokens = nn.Linear(64, 16, bias=False), torch.zeros(4, 64)
    # After the turn, every weight and every input is at its largest.
    tokens[:, :: int8.BLOCK] = 1
    layer.weight.data = tokens[:1].repeat(16, 1)
    assert rounded(layer)(tokens).flatten().tolist() == pytest.approx([2] * 64, rel=1e-3)


def test_int8_is_for_a_cpu_and_a_model_that_allows_it_unless_it_is_asked_for(monkeypatch):
    monkeypatch.delenv("CMQR_PRECISION", raising=False)
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "AVX2")
    assert [runs_int8(CPU, True), runs_int8(CPU, False)] == [True, False]
    assert not runs_int8(torch.device("cuda"), True)
    monkeypatch.setenv("CMQR_PRECISION", "fp32")
    assert not runs_int8(CPU, True)
    monkeypatch.setenv("CMQR_PRECISION", "int8")
    assert runs_int8(CPU, False)


def test_rounded_weights_are_made_once_and_again_if_damaged(reader_folder, monkeypatch, tmp_path):
    monkeypatch.setenv("CMQR_CACHE", str(tmp_path))
    monkeypatch.setattr(merging, "KEPT", {})
    rounds, original = [], Blip._round
    monkeypatch.setattr(Blip, "_round", lambda self: rounds.append(1) or original(self))
    picture = torch.randint(255, (24, 24, 3), generator=torch.Generator().manual_seed(0)).byte()

    def patches(int8=True):
        return Blip(reader_folder, CPU, None, int8).encode_picture(picture, 24).tokens.float()

    first = patches()
    assert torch.equal(patches(), first)
    assert len(rounds) == 1
    (file,) = tmp_path.rglob("forward.safetensors")
    file.write_bytes(file.read_bytes()[:-512] + bytes(512))
    assert torch.equal(patches(), first)
    assert len(rounds) == 2
    assert 0.99 < cosine_similarity(first, patches(int8=False)).min() < 1


def test_noise_leaves_clips_alike_and_a_small_mark_does_not():
    rng = np.random.default_rng(0)
    slide = rng.integers(20, 200, (1, 1, 224, 224, 3))
    frames = (slide + rng.integers(-4, 5, (4, 2, 224, 224, 3))).astype(np.uint8)
    frames[2:, 0, 100:102, 100:102] = 255
    video = Video(frames, np.zeros((4, 2)), 0, 4, 4, (b"0", b"1", b"2", b"3"))
    shared = with_lookalikes_shared(video)
    assert shared.pictures == (b"0", b"0", b"2", b"2")
    assert np.array_equal(shared.frames, frames[[0, 0, 2, 2]])


def test_a_clip_that_repeats_is_encoded_once(monkeypatch, tmp_path):
    seen, original = [], PixelEncoder.encode_clips
    monkeypatch.setattr(
        PixelEncoder, "encode_clips", lambda s, clips: seen.append(len(clips)) or original(s, clips)
    )
    frames = np.random.default_rng(0).integers(255, size=(3, 2, 48, 48, 3), dtype=np.uint8)
    backbone, order = Backbone(PIXELS, CPU, tmp_path), [0, 1, 0, 2, 1]
    repeated, once = backbone.encode(frames[order]), backbone.encode(frames)
    assert seen == [3, 3]
    assert torch.equal(repeated.appearance, once.appearance[order])


def test_one_precisions_features_serve_the_other_only_without_the_file(
    planted, monkeypatch, tmp_path
):
    video = VideoFile(planted / "videos/test0.mp4")
    monkeypatch.setenv("CMQR_PRECISION", "fp32")
    Backbone(PIXELS, CPU, tmp_path).watch(video)
    monkeypatch.setenv("CMQR_PRECISION", "int8")
    fast = Backbone(PIXELS, CPU, tmp_path)
    assert not fast.has(video)
    assert fast.has(Stored(video.key, video.name))


def test_reading_ahead_saves_work_and_changes_nothing(reading, planted, monkeypatch, tmp_path):
    video = planted / "videos/test2.mp4"
    ahead, fresh = (NetworkExplainer(reading.checkpoint, root=tmp_path / name) for name in "ab")
    expected = fresh.explain(video, COLOUR, attribution=True).to_dict()
    ahead.read_ahead(video)
    monkeypatch.setattr(Blip, "encode_picture", None)
    assert ahead.explain(video, COLOUR, attribution=True).to_dict() == expected
