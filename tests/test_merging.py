"""Patches that share a token count as they would apart."""

import pytest
import torch
from torch.nn.functional import scaled_dot_product_attention as attention
from torch.testing import assert_close

from cmqr.features.backbone import Backbone
from cmqr.features.blip import Blip
from cmqr.features.config import BackboneConfig
from cmqr.features.merging import Patches, through_merging
from cmqr.features.scene_reader import Prompt
from cmqr.features.towers import Layer, Sizes, Stack, in_two_products
from cmqr.video.picture import to_jpeg

CPU = torch.device("cpu")
# A summary, and 16 patches of five kinds, some far more common than others.
KINDS = torch.tensor([0, 1, 1, 1, 2, 1, 1, 3, 1, 1, 4, 4, 1, 5, 1, 2, 1])


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def test_the_nearest_patches_become_their_mean_and_the_summary_stays_apart():
    tokens = torch.tensor([[0.0], [0.0], [10.0], [2.0], [11.0], [50.0]])
    merged = Patches.apart(tokens).merged(tokens, 3)
    assert merged.tokens[merged.owners, 0].tolist() == [0, 1, 10.5, 1, 10.5, 50]
    assert (len(merged.tokens), merged.owners.tolist().count(0)) == (4, 1)


def test_a_token_weighs_as_much_as_its_patches_when_it_is_merged_again():
    before = Patches(torch.tensor([[9.0], [0.0], [4.0], [99.0]]), torch.tensor([0, 1, 1, 1, 2, 3]))
    merged = before.merged(before.tokens, 2)
    assert merged.tokens[merged.owners, 0].tolist() == [9, 1, 1, 1, 1, 99]


@pytest.mark.parametrize(("attend", "within"), [(attention, 1e-4), (in_two_products, 0.03)])
@torch.no_grad()
def test_merging_equal_patches_changes_nothing_and_leaves_fewer_tokens(attend, within):
    sizes = Sizes(hidden_size=16, intermediate_size=32, num_hidden_layers=6, num_attention_heads=2)
    stack, tokens = Stack(sizes, Layer), torch.randn(6, 16)[KINDS]
    merged = through_merging(stack.each, tokens, attend)
    assert len(merged.tokens) <= 7
    assert_close(merged.tokens[merged.owners], stack(tokens[None])[0], atol=within, rtol=0)


def test_answers_and_each_patchs_slope_are_those_of_the_patches_apart(reader_folder, monkeypatch):
    monkeypatch.setenv("CMQR_PRECISION", "fp32")
    blip, tokens, other = Blip(reader_folder, CPU), torch.randn(6, 16), torch.randn(17, 16)

    def score_and_slopes(patches):
        gates, scene = torch.ones(1, 2, 17, requires_grad=True), torch.ones(1, 2, dtype=torch.bool)
        pictures = [blip.remember(each) for each in (patches, Patches.apart(other))]
        score = blip.score(blip.look([("what", "colour")], scene, pictures, gates), [("red",)])[1]
        return score, torch.autograd.grad(score.sum(), gates)[0]

    merged, apart = map(score_and_slopes, (Patches(tokens, KINDS), Patches.apart(tokens[KINDS])))
    assert_close(merged, apart, atol=1e-4, rtol=1e-4)


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="it has no int8 kernels")
def test_only_the_fast_path_merges_and_its_stored_patches_read_the_same(
    reader_folder, monkeypatch, tmp_path
):
    config = BackboneConfig(scene_reader=reader_folder, scene_reader_size=32)
    pixels = torch.randint(255, (32, 32, 3)).byte()
    first, second = (Prompt((word,), (to_jpeg(pixels.numpy()),)) for word in ("what", "which"))

    def reader(precision, root=tmp_path):
        monkeypatch.setenv("CMQR_PRECISION", precision)
        return Backbone(config, CPU, root).reader

    counts = [
        len(reader(each).model.encode_picture(pixels, 32).tokens) for each in ("fp32", "int8")
    ]
    assert counts == [17, 7]
    (expected,) = reader("int8", tmp_path / "empty").read([second])
    reader("int8").read_and_keep([first])
    monkeypatch.setattr(Blip, "encode_picture", None)
    assert reader("int8").read([second])[0].state.equal(expected.state)
