from dataclasses import replace

import pytest
import torch
from torch.testing import assert_close

from cmqr.features.records import Features
from cmqr.model import CausalModule, ModelConfig, Overrides
from cmqr.model.causal import Stream
from tests.networks import KINDS, inputs, mask, network

every_kind = pytest.mark.parametrize("kind", KINDS)


def with_other_clips(features, kept):
    others = inputs(seed=2)[0].parts()
    keep = kept.bool().flatten()
    return Features(**{
        name: torch.where(keep.view(8, *[1] * (part.ndim - 2)), part, 3 * others[name])
        for name, part in features.parts().items()
    })  # fmt: skip


@every_kind
def test_unselected_clips_cannot_reach_the_causal_branch(kind):
    model, (features, text), pinned = network(kind), inputs(), Overrides(selection=mask(1, 4, 5))
    before = model(features, text, overrides=pinned)
    after = model(with_other_clips(features, pinned.selection), text, overrides=pinned)
    assert torch.equal(before.causal.logits, after.causal.logits)
    assert not torch.allclose(before.whole.logits, after.whole.logits)


@every_kind
@pytest.mark.parametrize("kept", [(0, 2, 3, 7), (6,), ()])
def test_removed_clips_reach_neither_branch_and_are_never_selected(kind, kept):
    model, (features, text), overrides = network(kind), inputs(), Overrides(clips=mask(*kept))
    before = model(features, text, overrides=overrides)
    after = model(with_other_clips(features, overrides.clips), text, overrides=overrides)
    assert torch.equal(before.log_probs, after.log_probs)
    assert before.absent is None or torch.equal(before.absent, after.absent)
    assert before.log_probs.isfinite().all()
    assert (before.selection.mask <= overrides.clips).all()
    assert before.selection.mask[0].sum() == min(model.config.k, len(kept))


def test_the_coattention_map_affects_the_answer():
    model, (features, text) = network(), inputs()
    before = model(features, text)
    with torch.no_grad():
        model.coattention.layers[0].log_sharpness -= 3
    after = model(features, text)
    maps = [trace.whole.coattention[0].word_to_region for trace in (before, after)]
    assert not torch.allclose(*maps, atol=0.01)
    assert not torch.allclose(before.log_probs, after.log_probs, atol=0.01)


@every_kind
def test_one_video_broadcast_against_many_controls_equals_one_pass_each(kind):
    model, (features, text) = network(kind), inputs(batch=1)
    masks = torch.cat([mask(0, 1), mask(), mask(*range(8))])
    together = model(features, text, overrides=Overrides(clips=masks)).log_probs
    apart = [
        model(features, text, overrides=Overrides(clips=each[None])).log_probs for each in masks
    ]
    assert_close(together, torch.cat(apart), atol=1e-4, rtol=1e-4)


@every_kind
def test_padding_a_question_changes_nothing(kind):
    model, (features, text) = network(kind), inputs()
    short = replace(text, words=text.words[:, :3], present=text.present[:, :3])
    padded = replace(text, present=(torch.arange(5) < 3).expand(2, 5))
    assert_close(
        model(features, padded).log_probs, model(features, short).log_probs, atol=1e-4, rtol=1e-4
    )


@every_kind
def test_an_empty_option_is_never_chosen(kind):
    model, present = network(kind), torch.tensor([[True, False, True]] * 2)
    candidates = model.head.candidates("choice", (torch.randn(2, 3, 21), present))
    assert model(*inputs(), candidates).log_probs.exp()[:, 1].tolist() == [0, 0]


@pytest.mark.parametrize("kind", sorted(set(KINDS) - {"ordered"}))
def test_the_selector_learns_from_the_causal_branchs_answer(kind):
    model = network(kind).train()
    model(*inputs()).causal.log_probs[:, 0].sum().backward()
    assert model.causal.selector.clip.weight.grad.abs().sum() > 0


def test_switching_the_global_branch_off_removes_the_dictionary_from_the_answer():
    model, off = network(), Overrides(global_branch=False)
    before = [model(*inputs(), overrides=each).log_probs for each in (off, Overrides())]
    with torch.no_grad():
        model.causal.dictionaries["appearance"].entries.normal_()
    assert torch.equal(model(*inputs(), overrides=off).log_probs, before[0])
    assert not torch.equal(model(*inputs()).log_probs, before[1])


@pytest.mark.parametrize(
    "switches",
    [
        {"selection": False},
        {"front_door": False},
        {"selection": False, "front_door": False},
        {"transformer": False},
    ],
)
def test_each_ablation_removes_its_part_and_only_that(switches):
    model = network(**switches)
    trace = model(*inputs())
    assert (trace.causal is not None) == model.config.selection
    assert bool(trace.whole.front_door) == model.config.front_door
    assert bool(list(model.transformers.parameters())) == model.config.transformer


@pytest.mark.parametrize("direction", ["word_to_region", "region_to_word"])
def test_one_way_coattention_has_only_that_map(direction):
    maps = network("dcn", direction=direction)(*inputs()).whole.coattention[0]
    assert [name for name, each in vars(maps).items() if each is not None] == [direction]


def test_the_plug_in_gives_any_host_two_scenes_of_the_shape_it_brought():
    module = CausalModule(ModelConfig(width=8, k=2, dictionary_size=4), {"frames": 5}).eval()
    stream = Stream(torch.randn(3, 6, 4, 5), torch.randn(3, 6, 4, 8))
    (whole, causal), selection = module({"frames": stream}, torch.randn(3, 8))
    assert whole.tokens["frames"].shape == causal.tokens["frames"].shape == (3, 6, 4, 8)
    assert whole.mask.sum() == 6
    assert selection.mask.sum(1).tolist() == [2, 2, 2]
