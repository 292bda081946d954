"""Each part against its equation, on a case small enough to work on paper."""

from math import e, erf, log, sqrt

import pytest
import torch
from torch.testing import assert_close

from cmqr.model import ModelConfig, Overrides
from cmqr.model.attention import masked_softmax
from cmqr.model.bilstm import BiLstm
from cmqr.model.coattention import CoAttentionLayer
from cmqr.model.front_door import Dictionary, Lgcam
from cmqr.model.records import Branch, Candidates, FrontDoorWeights
from cmqr.model.selector import SceneSelector, gumbel_noise, top_k
from cmqr.model.transformer import Block
from cmqr.training.losses import accepted_loss, agreement_loss, answer_loss, spread_loss
from tests.networks import inputs, network

T = torch.tensor


def set_weights(module, **weights):
    """Zeroes the module's weights, then sets the named ones."""
    with torch.no_grad():
        for name, parameter in module.named_parameters():
            parameter.copy_(torch.as_tensor(weights.pop(name.replace(".", "_"), 0.0)))
    assert not weights
    return module.eval()


def selector_of(**settings):
    return SceneSelector(ModelConfig(**settings).model_copy(update={"width": 1}))


def gelu(x):
    return x * (1 + erf(x / sqrt(2))) / 2


def test_masked_softmax_renormalises_over_what_is_kept_however_large_the_rest():
    assert_close(masked_softmax(T([0.0, log(3), 900.0]), T([1.0, 1, 0])), T([0.25, 0.75, 0]))
    assert masked_softmax(T([1.0, 2.0]), T([0.0, 0])).tolist() == [0, 0]


def test_a_masked_position_still_passes_gradient_to_its_mask():
    mask = T([1.0, 0.0], requires_grad=True)
    masked_softmax(T([0.0, 0.0]), mask)[1].backward()
    assert_close(mask.grad, T([0.0, 1.0]))


def test_scores_are_the_softmax_of_clip_times_question_as_in_eq_3():
    selector = set_weights(selector_of(k=2), clip_weight=1.0, question_weight=1.0)
    found = selector(T([[[0.0], [log(2)], [log(5)]]]), T([[1.0]]), torch.ones(1, 3), Overrides())
    assert_close(found.scores, T([[1, 2, 5]]) / 8)
    assert found.mask.tolist() == [[0, 1, 1]]


@pytest.mark.parametrize(
    ("scores", "scene"),
    [([0.94, 0.01, 0.05, 0], [0]), ([0.5, 0.01, 0.47, 0.02], [0, 2]), ([0.25] * 4, [0, 1, 2])],
)
def test_the_scenes_size_follows_the_scores(scores, scene):
    selector = set_weights(selector_of(k=3, scene_share=0.2))
    inputs = torch.zeros(1, 4, 1), T([[1.0]]), torch.ones(1, 4)
    assert (
        selector(*inputs, Overrides(), T([scores]).log()).mask[0].nonzero()[:, 0].tolist() == scene
    )
    assert selector(*inputs, Overrides(k=3), T([scores]).log()).mask.sum() == 3


def test_training_picks_are_hard_and_carry_the_soft_gradient_as_in_eq_4():
    selector = set_weights(selector_of(k=1, selection_gradient=0.3)).train()
    prior = torch.zeros(1, 2, requires_grad=True)
    torch.manual_seed(0)
    found = selector(torch.zeros(1, 2, 1), T([[1.0]]), torch.ones(1, 2), Overrides(), prior)
    found.mask[0, 0].backward()
    torch.manual_seed(0)
    soft = gumbel_noise((2,)).softmax(0)
    assert sorted(found.mask[0].tolist()) == [0, 1]
    assert_close(prior.grad[0], 0.3 * soft.prod() * T([1.0, -1.0]))


def test_gumbel_top_1_samples_from_the_scores():
    noise = gumbel_noise((20_000, 3), torch.Generator().manual_seed(0))
    picks = top_k(T([0.1, 0.2, 0.7]).log() + noise, torch.ones(3), 1)
    assert_close(picks.mean(0), T([0.1, 0.2, 0.7]), atol=0.015, rtol=0)


def test_lgcam_matches_eq_7_with_alpha_scaled_by_the_number_kept():
    ones = dict.fromkeys(
        ("query_weight", "key_weight", "value_weight", "hidden_weight", "score_weight"), 1.0
    )
    output, alpha = set_weights(Lgcam(1), **ones)(
        T([[[2.0], [0], [9]]]), T([[[1.0], [2], [9]]]), T([[1.0, 1, 0]])
    )
    first, second = e ** gelu(1 + 2 * 1), e ** gelu(2 + 0 * 2)
    expected = T([[first, second, 0]]) / (first + second)
    assert_close(alpha, expected)
    assert_close(output[..., 0], 2 * expected * T([1.0, 2, 9]))


def test_the_dictionary_starts_at_the_k_means_centres_and_is_drawn_on_by_likeness():
    dictionary = Dictionary(2, 2, 2, by_attention=True)
    dictionary.start_from(T([[4.0, 0.1], [4, -0.1], [0.1, 4], [-0.1, 4]]))
    assert_close(dictionary.entries.data.sort(0).values, T([[0.0, 0], [4, 4]]), atol=0.1, rtol=0)
    weights = dictionary(T([[[1.0, 0.0]]]))[1][0, 0]
    assert weights[dictionary.entries[:, 0].argmax()] > 0.99


def test_a_transformer_block_matches_eq_8():
    eye = torch.eye(2)
    block = set_weights(
        Block(2, heads=1, dropout=0),
        norm_weight=1.0,
        attention_query_weight=eye,
        attention_key_value_weight=torch.cat([eye, eye]),
        attention_output_weight=eye,
        mlp_3_bias=[10.0, 20.0],
    )
    output = block(T([[[sqrt(2) * log(3), 0.0]]]), T([[[1.0, 0], [0, 1]]]), torch.ones(1, 2))
    assert_close(output[0, 0], T([1 + 0.75 + 10, -1 + 0.25 + 20]), atol=1e-4, rtol=0)


def test_coattention_reads_one_affinity_both_ways_and_spends_the_rest_nowhere():
    eye, config = torch.eye(2), ModelConfig(width=2, heads=1, coattention_heads=1, slots=1)
    layer = set_weights(
        CoAttentionLayer(config, with_prior=False),
        words_project_weight=eye * sqrt(2),
        regions_project_weight=eye,
        words_update_weight=torch.cat([0 * eye, eye], dim=1),
    )
    word = T([[[log(6), 0.0]]])
    (attended,) = layer(word, torch.ones(1, 1), eye[None], [torch.ones(1, 2)])
    words, (maps,) = attended.words, attended.maps
    assert_close(maps.word_to_region.flatten(), T([6 / 8, 1 / 8]))
    assert_close(maps.region_to_word.flatten(), T([6 / 7, 1 / 2]))
    assert_close(words, word + T([6 / 8, 1 / 8]))


def test_the_answer_mixes_the_two_branches_log_probabilities():
    trace = network()(*inputs())
    geometric = (trace.whole.log_probs.exp() * trace.causal.log_probs.exp()).sqrt()
    assert_close(trace.log_probs.exp(), geometric / geometric.sum(-1, keepdim=True))


@pytest.mark.parametrize("head", ["inner", "sum", "concat"])
def test_each_dcn_head_scores_answers_with_a_sigmoid(head):
    branch = network("dcn", dcn_head=head)(*inputs()).whole
    scores = branch.logits.sigmoid()
    assert_close(branch.log_probs.exp(), scores / scores.sum(-1, keepdim=True))


def test_the_head_is_an_inner_product_with_each_answers_key_as_in_dcn_eq_16():
    candidates = Candidates("open", keys=T([[1.0, 2], [3, 4]]), bias=T([0.5, 0]))
    assert network().head(T([[1.0, -1]]), candidates)[0].tolist() == [[-0.5, -1]]


def test_the_losses_match_eq_10_and_11():
    whole, causal = (Branch(p.log(), p.log(), None) for p in (T([[0.5, 0.5]]), T([[0.25, 0.75]])))
    assert_close(answer_loss(causal, T([[0]]), 0, False), T([log(4)]))
    assert_close(agreement_loss(whole, causal), T(0.5 * log(2) + 0.5 * log(2 / 3)))
    counted = Branch(whole.logits, whole.log_probs, T([3.5]))
    assert answer_loss(counted, T([[2]]), 0.1, False) == 2.25


def test_any_accepted_answer_counts_and_the_first_is_preferred():
    log_probs = T([[0.1, 0.3, 0.6]] * 3).log()
    found = accepted_loss(log_probs, T([[0, 1], [1, 0], [-1, -1]]))
    assert_close(found, T([-log(0.4 * 0.1) / 2, -log(0.4 * 0.3) / 2, 0]))


def test_lgcams_weights_cost_nothing_when_even_and_log_n_when_collapsed():
    even, collapsed = torch.full((1, 4, 1), 0.25), torch.eye(4)[:1, :, None]
    branch = Branch(even, even, None, {"motion": FrontDoorWeights(even, collapsed, even)})
    assert float(spread_loss(branch, torch.ones(1, 4))) == pytest.approx(log(4), abs=1e-4)


def test_dcn_eq_17_adds_its_two_summaries_and_eq_18_keeps_them_apart():
    """So only eq. 17 is blind to which summary came from the words, and which from the regions."""
    states = {}
    for head in ("sum", "concat"):
        model = network("dcn", dcn_head=head, selection=False)
        if head == "concat":
            model.load_state_dict(states["weights"], strict=False)
        states["weights"] = {k: v for k, v in model.state_dict().items() if "fuse" not in k}
        model.fuse.register_forward_pre_hook(
            lambda _, given, head=head: states.update({head: given[0]})
        )
        model(*inputs())
    said, seen = states["concat"].chunk(2, -1)
    assert not torch.allclose(said, seen)
    assert_close(states["sum"], said + seen)


def test_padding_does_not_reach_the_bilstm_from_either_side():
    torch.manual_seed(0)
    read, words = BiLstm(3, 4), torch.randn(1, 5, 3)
    padded, short = read(words, T([3])), read(words[:, :3], T([3]))
    assert_close(padded[0][:, :3], short[0])
    assert_close(padded[1], short[1])
