"""Chat models with random weights: a SmolVLM, and a LLaVA with its processor."""

import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers

from tests.tiny_reader import WORDS

MARKS = ["<unk>", "<end>", "<image>", "<fake_token_around_image>", "<global-img>"]
TEMPLATE = (
    "User:{% for part in messages[0].content %}{{ part.text or '<image>' }}{% endfor %}<end> Bot:"
)
SIZES = {
    "hidden_size": 16,
    "intermediate_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "initializer_range": 0.5,
}
VISION = SIZES | {"image_size": 32, "patch_size": 8}


def _parts():
    words = [*MARKS, "User", "Bot", "Answer", ":", ".", "A", "B", "C", *WORDS.split()]
    inner = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, "<unk>"))
    inner.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=inner, eos_token="<end>", chat_template=TEMPLATE
    )
    tokenizer.add_tokens(MARKS, special_tokens=True)
    torch.manual_seed(0)
    marks = {"vocab_size": len(words), "eos_token_id": 1, "pad_token_id": 0}
    return tokenizer, SIZES | marks | {"model_type": "llama", "num_key_value_heads": 2}


def write_smol(folder):
    tokenizer, text = _parts()
    config = transformers.SmolVLMConfig(
        vision_config=VISION, text_config=text, image_token_id=2, scale_factor=2, pad_token_id=0
    )
    transformers.SmolVLMForConditionalGeneration(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def write_llava(folder):
    tokenizer, text = _parts()
    config = transformers.LlavaConfig(
        vision_config=VISION | {"model_type": "clip_vision_model"},
        text_config=text,
        image_token_index=2,
    )
    transformers.LlavaForConditionalGeneration(config).save_pretrained(
        folder, max_shard_size="20KB"
    )
    pictures = transformers.CLIPImageProcessorPil(size={"shortest_edge": 32}, crop_size=32)
    transformers.LlavaProcessor(
        pictures, tokenizer, 8, "default", TEMPLATE, num_additional_image_tokens=1
    ).save_pretrained(folder)
    return folder
