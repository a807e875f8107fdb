"""Reference results computed directly with transformers."""

import numpy as np
import pytest

import playground as pg


class TransformersReference:
    def __init__(self, source):
        import torch
        from transformers import AutoModelForCausalLM, AutoTokenizer

        self.torch = torch
        self.tokenizer = AutoTokenizer.from_pretrained(source)
        self.network = AutoModelForCausalLM.from_pretrained(source, dtype=torch.float32)

    def encode_prompt(self, prompt):
        return self.tokenizer(prompt)["input_ids"] or [self.tokenizer.bos_token_id]

    def compute_log_probabilities(self, ids):
        """Return the next-token log probabilities after each position of `ids`."""
        with self.torch.no_grad():
            logits = self.network(input_ids=self.torch.tensor([ids])).logits[0]
        return logits.double().log_softmax(-1).numpy()

    def generate_ids(self, prompt, length, **options):
        ids, end_id = self.torch.tensor([self.encode_prompt(prompt)]), self.tokenizer.eos_token_id
        output = self.network.generate(
            ids,
            attention_mask=self.torch.ones_like(ids),
            max_new_tokens=length,
            do_sample=False,
            pad_token_id=end_id,
            **options,
        )
        return [token for token in output[0, ids.shape[1] :].tolist() if token != end_id]


def assert_matches_transformers(model, reference, prompt, length):
    """Compare the distribution, greedy search, a repetition penalty and beam search."""
    expected = np.exp(reference.compute_log_probabilities(reference.encode_prompt(prompt))[-1])
    assert model.distribution(prompt) == pytest.approx(expected, abs=1e-5, rel=0)

    def get_generated_ids(tokens):
        return model.ids_of(tokens[len(model.reading.tokens(prompt)) :]).tolist()

    for r in (1.0, 1.3):
        strategy = pg.Strategy(pg.RepetitionPenalty(r), pg.Greedy())
        (sample,) = pg.generate(model, strategy, prompt, 1, length)
        assert get_generated_ids(sample) == reference.generate_ids(
            prompt, length, repetition_penalty=r
        )
    best = pg.beam_search(model, prompt, 3, length).best
    assert get_generated_ids(best.tokens) == reference.generate_ids(prompt, length, num_beams=3)
    expected_text = reference.tokenizer.decode(
        model.ids_of(best.tokens), clean_up_tokenization_spaces=False
    )
    assert best.text == expected_text or ("\ufffd" in expected_text and "<0x" in best.text)
    assert best.text.startswith(prompt)
