import math

import pytest

import playground as pg
from playground.settings import Settings, Source, Text
from playground.settings.paths import replace_path_value
from playground.settings.views.score import ScoreView
from playground.text import EXAMPLES, format_token
from tests.ui.app import (
    get_app_settings,
    get_page_markup,
    get_page_text,
    list_charts,
    list_page_errors,
    open_page,
    rerun_app,
)

SAM_TEXT = "I am Sam\nSam I am\nI do not like eggs"
EXERCISE_TEXT = "I am Sam\nSam I am\nI am Sam\nI do not like green eggs and Sam"
MLE = pg.Mle()
TABS = ["chain", "sentences", "smoothers"]


def open_score_page(
    text="", corpus=SAM_TEXT, order=2, smoother=MLE, language="en", overrides=(), **view
):
    """Open the Score page on `text`. `overrides` maps further settings paths to values."""
    source = corpus if isinstance(corpus, Source) else Settings().with_text(corpus).source
    values = {"model.order": order, "model.smoother": smoother, **dict(overrides)}
    settings = Settings().replace_source(source)
    for path, value in (values | {"views.score": ScoreView(Text(text), **view)}).items():
        settings = replace_path_value(settings, path, value)
    return open_page("score", settings, language)


def test_chain_rule_matches_hand_computed_values():
    text = get_page_text(open_score_page("I am Sam"))
    assert "2 I am 2 / 3 2-gram 0.667 0.58 0.444" in text
    # 1/9 over four tokens, and over eight characters and the end.
    assert "Probability 0.1111 Its log₂ −3.170 Tokens, with </s> 4" in text
    assert "Cross-entropy (bits) 0.7925 Perplexity 1.732 Bits per character 0.352" in text


@pytest.mark.parametrize(("base", "entropy"), [("e", "(nats) 0.5493"), ("10", "(hartleys) 0.2386")])
def test_cross_entropy_uses_the_selected_base(base, entropy):
    assert f"Cross-entropy {entropy} Perplexity 1.732" in get_page_text(
        open_score_page("I am Sam", base=base)
    )


@pytest.mark.parametrize(
    ("smoother", "expected_arithmetic"),
    [
        (pg.AddK(1), "(2 + 1) / (3 + 1 × 11) = 0.2143"),
        (pg.Interpolation((1, 1)), "0.5 × 2 / 3 + 0.5 × 4 / 25 = 0.4133"),
    ],
)
def test_arithmetic_matches_the_textbook_sam_exercises(smoother, expected_arithmetic):
    app = open_score_page(
        "I am Sam",
        EXERCISE_TEXT,
        2,
        smoother,
        overrides={"model.boundaries": "counted"},
        position=2,
    )
    assert f"P ( Sam | am ) = {expected_arithmetic}" in get_page_text(app)


def test_perplexity_matches_the_textbook_digit_exercise():
    corpus = "0 " * 91 + "1 2 3 4 5 6 7 8 9"
    text = get_page_text(
        open_score_page("0 0 0 0 0 3 0 0 0 0", corpus, 1, overrides={"model.boundaries": "none"})
    )
    assert "Tokens 10 Cross-entropy (bits) 0.7868 Perplexity 1.725" in text
    assert "</s>" not in text.split("What the model could see")[1]


def test_zero_probabilities_of_all_sentences_are_explained_and_fixed():
    app = open_score_page("I am Sam\nI Sam\nI zebra quokka")
    assert "2 sentences have probability 0" in get_page_text(app)
    assert "Not in the vocabulary: zebra · quokka Never seen in the corpus" in get_page_text(app)
    app.button(key="remedy").click()
    assert "∞" not in get_page_text(rerun_app(app))


def test_unknown_tokens_are_counted():
    text = get_page_text(open_score_page("zebra quokka"))
    assert "Tokens, with </s> 3" in text
    assert "Unknown tokens 2 " in text
    assert "* Here an unknown token is charged for its spelling" in text


@pytest.mark.parametrize(
    ("language", "all_tokens_label", "known_tokens_label"),
    [
        ("en", "Perplexity (all tokens)", "Perplexity (known tokens)"),
        ("ko", "퍼플렉서티(미등록어 포함)", "퍼플렉서티(미등록어 제외)"),
    ],
)
def test_perplexity_labels_say_whether_unknown_tokens_are_included(
    language, all_tokens_label, known_tokens_label
):
    # "I" and </s> have probability 3/14 each, and "zebra" has 0.
    text = get_page_text(open_score_page("I zebra", order=1, language=language))
    assert f"{all_tokens_label} ∞" in text
    assert f"{known_tokens_label} 4.667" in text
    # One header is in the sentence table, and one in the smoother table.
    text = get_page_text(open_score_page("I zebra", order=1, language=language, tab="smoothers"))
    assert text.count(all_tokens_label) == 2


def test_pure_backoff_term_is_labelled():
    # After I, C = 3 and T = 2. Sam has (2 + 8/8) / (14 + 8) as a unigram.
    assert "= 0.05455 All from below 1-gram" in get_page_text(
        open_score_page("I Sam", smoother=pg.WittenBell())
    )


@pytest.mark.parametrize(
    ("text", "cause"), [("I Sam", "Never seen in the corpus"), ("I zebra", "Not in the voc")]
)
def test_zero_probability_is_explained_and_fixed_by_one_click(text, cause):
    app = open_score_page(text)
    assert cause in get_page_text(app)
    app.button(key="remedy").click()
    assert "∞" not in get_page_text(rerun_app(app))
    assert get_app_settings(app).model.open_vocabulary == (text == "I zebra")


def test_a_long_sentence_does_not_underflow():
    # a and </s> have 1/2 each, and 2^-2001 is 4.35e-603.
    app = open_score_page("a " * 2_000, corpus="a", order=1, position=1_500)
    assert "4.355 × 10⁻⁶⁰³" in get_page_text(app)
    assert "Tokens 1,501 to 1,525 of 2,001" in get_page_text(app)


def test_four_gram_window_contains_only_the_last_three_tokens():
    sentence = "an adorable little boy is spreading smiles"
    markup = get_page_markup(open_score_page(sentence, corpus=sentence, order=4, position=5))
    truncated, window = markup.split('class="sc-window"')
    assert '<s><span class="pg-chip">adorable</span></s>' in truncated
    assert [word for word in sentence.split() if f">{word}<" in window.split("→")[0]] == [
        "little",
        "boy",
        "is",
    ]


def test_unseen_context_shows_the_arithmetic_of_its_backoff_context():
    text = get_page_text(
        open_score_page("eggs I am", order=3, smoother=pg.JelinekMercer(1), position=2)
    )
    assert "P ( am | eggs I ) = P ( am | I ) = 1 × 2 / 3 + " in text


def test_smoother_tab_lists_the_totals_of_each_smoother():
    text = get_page_text(open_score_page("I Sam", smoother=pg.AddK(1), tab="smoothers"))
    # 3/11 · 1/11 · 2/10
    assert "Add-k 1 0 0.00496 5.864" in text
    assert "No smoothing 1 0 ∞" in text


@pytest.mark.parametrize("tab", TABS)
@pytest.mark.parametrize(("order", "smoother"), [(1, pg.StupidBackoff(0)), (6, pg.KneserNey())])
def test_one_word_corpus_renders_examples_with_an_out_of_range_selection(tab, order, smoother):
    app = open_score_page("", "word", order, smoother, "ko", tab=tab, sentence=99, position=99)
    assert not list_page_errors(app)
    assert list_charts(app)
    assert app.text_area[0].value == "word\nzebra"


@pytest.mark.parametrize("tokenizer", ["subwords", "jamo", "characters"])
@pytest.mark.parametrize("name", ["town_en", "town_ko"])
def test_examples_use_complete_words_with_subword_tokenizers(name, tokenizer):
    app = open_score_page(
        "",
        Settings().select_example(name).source,
        overrides={"source.reading.tokenizer": tokenizer},
    )
    original, swapped, with_unknown = map(str.split, app.text_area[0].value.split("\n"))
    assert " ".join(original) in EXAMPLES[name].text()
    assert sorted(original) == sorted(swapped)
    assert swapped != original
    assert len(set(with_unknown) - set(original)) == 1


@pytest.mark.parametrize("tab", TABS)
def test_an_imported_model_scores_without_counts(tab):
    arpa = Source.from_arpa(pg.NgramModel(pg.Corpus.from_text(SAM_TEXT), 2, pg.WittenBell()).arpa())
    assert not list_page_errors(open_score_page("", arpa, language="ko", tab=tab))
    text = get_page_text(open_score_page("I Sam", arpa, tab=tab))
    assert "Count / context" not in text
    # After I, C = 3 and T = 2. Sam has (2 + 8/8) / (14 + 8) as a unigram.
    assert tab == "sentences" or "P ( Sam | I ) = 0.4 × 0.136364 = 0.05455" in text


@pytest.mark.parametrize("tab", [*TABS, "network"])
def test_neural_model_is_scored_with_its_tokenizer(listed_neural_model, neural_model, tab):
    app = open_score_page("I am 가", overrides={"model_kind": "neural"}, tab=tab)
    expected = neural_model.score("I am 가")
    assert not list_page_errors(app)
    assert f"{expected.log_probability / -math.log(2) / 6:#.3g}" in get_page_text(app)
    assert all(format_token(token) in get_page_text(app) for token in expected.tokens)
    assert "<0xEA>" in get_page_text(app)
    assert "�" not in get_page_text(app)


def test_network_tab_shows_the_surprisals_of_both_models(listed_neural_model):
    text = get_page_text(open_score_page("I am Sam", tab="network", word=2))
    # 2/3 · 2/3 · 1/2 over eight characters, without the end.
    assert "N-gram 1.0 bits I am → Sam Network" in text
    assert "N-gram 0.271 Network" in text


def test_over_limit_text_is_rejected_and_stays_in_the_text_area():
    app = open_score_page()
    app.text_area[0].set_value("I am\n" * 300)
    assert "300 sentences" in list_page_errors(rerun_app(app))[0]
    assert app.text_area[0].value == "I am\n" * 300
