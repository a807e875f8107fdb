"""A stub for `playground.neural.network`, used if torch and transformers are not installed.

`NeuralModel`, its codec and the pages then run unchanged, on pseudo-random logits.
"""

import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from playground.decoding.dense import compute_log_softmax
from tests.neural.tiny_models import END_OF_TEXT, train_byte_level_bpe


class StubTokenizer:
    """The part of a transformers tokenizer that the package calls."""

    bos_token_id = eos_token_id = 0
    unk_token_id = None

    def __init__(self):
        self._bpe = train_byte_level_bpe()

    def __call__(self, text, **options):
        return {"input_ids": self._bpe.encode(text).ids}

    def __len__(self):
        return self._bpe.get_vocab_size()

    def get_added_vocab(self):
        return {END_OF_TEXT: self.eos_token_id}

    def convert_ids_to_tokens(self, ids):
        return list(map(self._bpe.id_to_token, ids))

    def batch_decode(self, sequences, **options):
        return self._bpe.decode_batch(sequences, skip_special_tokens=False)


class StubNetwork:
    """A network with logits seeded by the prefix. A non-empty batch counts as one forward pass."""

    context_size, cache_capacity, nbytes, parameter_count = 1024, 0, 0, 0
    module = SimpleNamespace(generation_config=StubTokenizer)

    def __init__(self, vocabulary_size):
        self.vocabulary_size, self.forward_pass_count = vocabulary_size, 0

    def compute_reference_logits(self, prefix):
        generator = np.random.default_rng([len(prefix), *prefix])
        return 2 * generator.standard_normal(self.vocabulary_size, np.float32)

    def compute_next_logits(self, prefixes):
        self.forward_pass_count += 1 if prefixes else 0
        return list(map(self.compute_reference_logits, prefixes))

    def compute_log_probabilities(self, sequences):
        self.forward_pass_count += 1 if sequences else 0
        return [self._score_sequence(sequence) for sequence in sequences]

    def _score_sequence(self, ids):
        rows = (
            compute_log_softmax(self.compute_reference_logits(ids[:end]))
            for end in range(1, len(ids))
        )
        return np.array([row[token_id] for row, token_id in zip(rows, ids[1:], strict=True)])


def _load_stubs(*arguments):
    tokenizer = StubTokenizer()
    return StubNetwork(len(tokenizer)), tokenizer


@contextmanager
def patch_neural_backend():
    """Report the extra `neural` as installed, and make every `NeuralModel` load the stubs."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr("playground.neural.model_list.find_spec", lambda name: True)
        for name, module in {
            "download": SimpleNamespace(resolve_model_directory=Path),
            "network": SimpleNamespace(load_network_and_tokenizer=_load_stubs),
        }.items():
            monkeypatch.setitem(sys.modules, f"playground.neural.{name}", module)
        yield
