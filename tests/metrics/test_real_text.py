import pytest

from playground.metrics.real_text import real_text
from playground.ngram import AddK, NgramModel
from playground.text import Corpus


def build_model(sentences):
    return NgramModel(Corpus.from_text("\n".join(sentences), "lines", "whitespace"), 2, AddK(0.01))


def get_values(result, *names):
    return [result.estimates[name].value for name in names]


def test_the_reference_corpus_excludes_held_out_sentences():
    result = real_text(build_model(f"a only{n} z" for n in range(500)), "a", 200)
    assert (result.sentence_count, result.held_out_count, result.has_prompt_prefix) == (
        200,
        100,
        True,
    )
    assert get_values(result, "naturalness", "copy_rate", "distinct_2", "longest_copy") == [
        0,
        0,
        1,
        1,
    ]
    assert result.examples[0].unseen_pair_mask == [False, True, True]


def test_the_reference_corpus_includes_the_other_sentences():
    result = real_text(build_model(["a b c"] * 500), "a", 200)
    assert get_values(result, "naturalness", "copy_rate", "distinct_2") == [1, 1, 2 / 400]


@pytest.mark.parametrize(
    ("max_new_tokens", "length", "truncated_fraction"), [(2, 3, 1), (4, 5, 1), (5, 5, 0)]
)
def test_sentences_are_truncated_like_samples(max_new_tokens, length, truncated_fraction):
    result = real_text(build_model(["a b c d e"] * 60), "a", 50, max_new_tokens)
    assert get_values(result, "mean_length", "cut_off_share") == [length, truncated_fraction]


def test_the_prompt_is_used_only_if_enough_sentences_start_with_it():
    model = build_model(["a b"] * 60 + ["c d e f"] * 60)
    assert get_values(real_text(model, "a", 60), "mean_length") == [2]
    unprompted = real_text(model, "a", 200)
    assert (unprompted.has_prompt_prefix, unprompted.sentence_count, unprompted.held_out_count) == (
        False,
        120,
        24,
    )
    assert get_values(unprompted, "mean_length") == [3]


def test_a_small_corpus_is_repeated_to_the_count():
    result = real_text(build_model(["a b", "a c", "d e"]), "a", 200)
    assert (result.sentence_count, result.held_out_count, len(result.examples)) == (200, 0, 2)
    assert result.estimates["distinct_2"] == (2 / 200,) * 3
    assert result.estimates["copy_rate"] == (1, 1, 1)


@pytest.mark.parametrize("prompt", ["", "word", "unknown words here"])
@pytest.mark.parametrize("sentence_count", [1, 50])
def test_a_one_word_corpus_supports_a_single_sample(prompt, sentence_count):
    assert get_values(
        real_text(build_model(["word"] * sentence_count), prompt, 1), "mean_length"
    ) == [1]
