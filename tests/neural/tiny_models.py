"""Tiny networks with random weights, saved as transformers saves any model."""

import os

import pytest

from playground.neural import is_available
from playground.text import EXAMPLES

END_OF_TEXT = "<|endoftext|>"


def require_neural_extra():
    if not is_available() and not os.environ.get("CI"):
        pytest.skip("the extra `neural` is not installed")


def train_byte_level_bpe():
    """Train a 400-token BPE like GPT-2's, in which most Korean syllables are several tokens."""
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

    bpe = Tokenizer(models.BPE())
    bpe.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    bpe.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=400,
        special_tokens=[END_OF_TEXT],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    bpe.train_from_iterator([EXAMPLES["town_en"].text(), EXAMPLES["tiny_ko"].text()], trainer)
    return bpe


def build_byte_level_tokenizer():
    from transformers import PreTrainedTokenizerFast

    return PreTrainedTokenizerFast(
        tokenizer_object=train_byte_level_bpe(), bos_token=END_OF_TEXT, eos_token=END_OF_TEXT
    )


def save_model(directory, model_type="gpt2", tokenizer=None, **options):
    """Save a small two-layer network and its tokenizer, and return `directory`."""
    require_neural_extra()
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM

    tokenizer = tokenizer or build_byte_level_tokenizer()
    defaults = {
        "vocab_size": len(tokenizer),
        "hidden_size": 32,
        "intermediate_size": 64,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "num_key_value_heads": 2,
        "initializer_range": 0.3,  # Large enough to give a peaked distribution.
        "bos_token_id": tokenizer.bos_token_id,
        "eos_token_id": tokenizer.eos_token_id,
    }
    torch.manual_seed(0)
    config = AutoConfig.for_model(model_type, **defaults | options)
    AutoModelForCausalLM.from_config(config).save_pretrained(directory)
    tokenizer.save_pretrained(directory)
    return directory
