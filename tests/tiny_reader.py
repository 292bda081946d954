"""A BLIP-VQA with random weights, small enough to read thousands of scenes in a test."""

import torch
from transformers import BertTokenizer, BlipConfig, BlipForQuestionAnswering

WORDS = """
    what colour are the squares ? which is it how many there red green blue one 1 2 3 none dog cat
    car bird shown first last at end after before ##s ##ing eat
"""


def write_reader(folder):
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS.split(), "[DEC]"]
    BertTokenizer({piece: n for n, piece in enumerate(pieces)}).save_pretrained(folder)
    sizes = {
        "hidden_size": 16,
        "intermediate_size": 32,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "initializer_range": 0.3,
    }
    marks = {"bos_token_id": len(pieces) - 1, "sep_token_id": 3, "pad_token_id": 0}
    config = BlipConfig(
        text_config=sizes | marks | {"vocab_size": len(pieces), "encoder_hidden_size": 16},
        vision_config=sizes | {"image_size": 32, "patch_size": 8},
        initializer_range=0.3,
    )
    torch.manual_seed(0)
    model = BlipForQuestionAnswering(config)
    with torch.no_grad():
        # Like the real one, it keeps its answers short.
        model.text_decoder.cls.predictions.decoder.bias[3] = 4
    model.save_pretrained(folder)
    return str(folder)
