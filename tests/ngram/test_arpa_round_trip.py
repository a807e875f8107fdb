"""Round trips through ARPA files: scores are preserved, and corruption raises an error."""

import gzip
import json
from dataclasses import asdict, dataclass

import pytest
from hypothesis import given
from hypothesis import strategies as st

import playground as pg
from playground.ngram import ArpaModel
from playground.ngram.arpa.parser import MAX_ORDER
from playground.text import EXAMPLES
from playground.text.formats import detect_syntax

TEXT = "\n".join(EXAMPLES[name].text()[:1_500] for name in ("town_en", "town_ko"))
TEST_TEXT = "The Baker didn’t see a Zebra. 고양이가 학교에 갔다!\nIt  rained,\nand 쀍 <unk> ␣."
TOKENIZERS = [*(cls() for cls in pg.Tokenizer.get_subclasses().values()), pg.Subwords(400)]
SMALL_FILE = pg.NgramModel(pg.Corpus.from_text("가 aa aa\naa", tokenizer="subwords")).arpa()


def assert_same_model(restored, model, sentences):
    assert restored.vocabulary == model.vocabulary
    for sentence in sentences:
        actual, expected = restored.score(sentence), model.score(sentence)
        assert actual.tokens == expected.tokens
        assert actual.probabilities == pytest.approx(expected.probabilities, rel=1e-6)
        assert actual.bits == pytest.approx(expected.bits, abs=1e-5)
        prompt = sentence[:4]
        assert restored.distribution(prompt) == pytest.approx(model.distribution(prompt), rel=1e-6)


@pytest.mark.parametrize("tokenizer", TOKENIZERS, ids=repr)
@pytest.mark.parametrize(
    ("split", "lowercase", "boundaries", "min_count"),
    [
        ("auto", False, "standard", 1),
        ("lines", True, "counted", 1),
        ("sentences", True, "none", 1),
        ("wrapped", False, "standard", 3),
    ],
)
def test_scores_round_trip_with_every_tokenizer_and_split(
    tokenizer, split, lowercase, boundaries, min_count
):
    if not tokenizer.is_available():
        pytest.skip("its library is not installed")
    corpus = pg.Corpus.from_text(TEXT, split, tokenizer, lowercase)
    model = pg.NgramModel(corpus, 3, pg.KneserNey(), False, boundaries, min_count)
    restored = ArpaModel.from_text(model.arpa())
    for candidate in (restored, ArpaModel.from_text(restored.arpa().replace("\n", "\r\n"))):
        assert candidate.reading.get_arguments() == model.reading.get_arguments()
        assert_same_model(candidate, model, [*TEXT.splitlines()[::15], *TEST_TEXT.splitlines()])
        expected = asdict(model.evaluate(TEST_TEXT))
        assert asdict(candidate.evaluate(TEST_TEXT)) == pytest.approx(expected, rel=1e-6)


FRAGMENTS = [*'ab ␣#"\\\n가́', "<U+0020>", "<UNK>", "\\data\\", "\\end\\", "ngram 1=1", "👩‍👧"]
texts = st.lists(st.sampled_from(FRAGMENTS), max_size=30).map(lambda parts: "a" + "".join(parts))


@given(texts, texts, st.sampled_from(["subwords", "characters", "jamo", "words", "whitespace"]))
def test_tokens_that_resemble_arpa_syntax_round_trip(text, other_text, tokenizer):
    corpus = pg.Corpus.from_text("\n".join([text] * 3), "lines", tokenizer)
    model = pg.NgramModel(corpus, 2, pg.Mle(), open_vocabulary=True)
    file = model.arpa()
    assert all(line.startswith("#") for line in file.partition("\n\\data\\\n")[0].splitlines())
    assert_same_model(ArpaModel.from_text(file), model, [text, other_text])


@dataclass(frozen=True)
class UnnamedTokenizer(pg.Tokenizer):
    def tokenize(self, sentence):
        return sentence.split("-")


@pytest.mark.parametrize("tokenizer", [lambda text: text.split("-"), UnnamedTokenizer()])
def test_a_custom_tokenizer_must_be_passed_again(tokenizer, tmp_path):
    model = pg.NgramModel(pg.Corpus.from_text("A b-c\nc-d", "lines", tokenizer, lowercase=True))
    model.write_arpa(path := tmp_path / "model.arpa")
    assert_same_model(pg.read_arpa(path, tokenizer=tokenizer), model, ["A b-d"])
    restored = pg.read_arpa(path)
    assert_same_model(restored, model, [["a b", "c"]])
    for method in (restored.score, restored.evaluate):
        with pytest.raises(pg.PlaygroundError, match=r"read_arpa\(path, tokenizer=function\)"):
            method("c-d")


@pytest.mark.parametrize("file", [SMALL_FILE, SMALL_FILE[SMALL_FILE.index("\\data\\") :]])
def test_file_truncated_at_any_byte_is_rejected(file):
    data, first_line_length = file.rstrip().encode(), file.index("\n")
    for length in range(len(data)):
        is_recognizable = length >= first_line_length
        with pytest.raises(pg.PlaygroundError, match="cut off" if is_recognizable else "not an"):
            ArpaModel.from_bytes(data[:length])
        assert not is_recognizable or detect_syntax(data[:length].decode(errors="ignore")) == "arpa"
    compressed = gzip.compress(data)
    for length in range(2, len(compressed)):
        with pytest.raises(pg.PlaygroundError, match="cut off"):
            ArpaModel.from_bytes(compressed[:length])


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "a", "aa"]),
    lambda values: st.lists(values, max_size=3) | st.dictionaries(st.just("size"), values),
)


@pytest.mark.parametrize(
    "key",
    [
        *["tokenizer_options", "split", "lowercase", "special_tokens", "unknown_rate", "escaped"],
        *["bpe", "alphabet", "merges", "frequencies", "subwords"],
    ],
)
@given(value=json_values)
def test_corrupt_metadata_gives_a_model_or_a_metadata_error(key, value):
    comments, data_marker, body = SMALL_FILE.partition("\\data\\")
    signature, *lines = comments.splitlines()
    entries = {name: json.loads(text) for name, text in (line[2:].split(": ", 1) for line in lines)}
    (entries if key in entries else entries["bpe"])[key] = value
    lines = [f"# {name}: {json.dumps(entry)}" for name, entry in entries.items()]
    try:
        model = ArpaModel.from_text("\n".join([signature, *lines, data_marker]) + body)
    except pg.PlaygroundError as error:
        assert error.key == "arpa.metadata"  # noqa: PT017
    else:
        assert "".join(model.score("aa aaa b").tokens) in ("aa aaa b</s>", "aa aaa b")


def build_single_ngram_file(order):
    """Return a file with only one n-gram of `order` words and its unigrams, and those words."""
    words = [f"w{index}" for index in range(order)]
    counts = [f"ngram {n}={order if n == 1 else int(n == order)}" for n in range(1, order + 1)]
    unigrams = [f"-2 {word}" for word in words]
    top_section = [f"\\{order}-grams:", f"-0.5 {' '.join(words)}"]
    return "\n".join(["\\data\\", *counts, "\\1-grams:", *unigrams, *top_section, "\\end\\"]), words


def test_the_order_is_bounded():
    file, words = build_single_ngram_file(MAX_ORDER)
    probabilities = ArpaModel.from_text(file).score(words).probabilities
    assert probabilities[-2:] == pytest.approx([10**-2, 10**-0.5])
    with pytest.raises(pg.PlaygroundError, match=r"limit of 32 at line 34 \(“ngram 33=0”\)"):
        ArpaModel.from_text(build_single_ngram_file(300)[0])
