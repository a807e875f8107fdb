import gzip
import json
import random
import textwrap
import zipfile
from itertools import accumulate

import pytest

from playground import Corpus, NgramModel
from playground.progress import listen_to_progress
from playground.text import END, EXAMPLES


def split_sentences(text, split="sentences"):
    return [" ".join(tokens) for tokens in Corpus.from_text(text, split, "whitespace")]


@pytest.mark.parametrize(
    "marked_text",
    [
        "Dr. Kim paid $3.50.",
        "吾輩は猫である。|名前はまだ無い。",
        "김첨지(金僉知)는 웃었다.",
        "비가 온다. |우산이 없다! |어떡하지?",
        "नमस्ते। |ठीक है।",
        "1. Boil water. |2. Add rice.",
        "IV. The harbour",
        "가. 첫째 항목",
        "2024. 3. 1. 문을 열었다.",
        "It opened in 2020. |We have 3. |You have 4.",
        '"왜?" 하고 물었다. |"가자." |그가 말했다.',
        "「行く。」と言った。|次だ。",
        'We left. |"Nobody closed this quotation.',
        "In the '90s we were young. |We had fun. |It was my parents' house.",
        "I told 'em to go. |They left. |It was the kids' idea.",
        'I bought a 27" screen. |It is big. |The old one was 21" wide.',
        '"Take 3" he said. |We did. |Then "go" was the word.',
        "I am sad :( It rained. |We stayed in. |I am glad :)",
        "See https://x.org/a.B?Q=a now. |Then stop.",
        "Come with me. |I know the way. |you love me. |i love you.",
        "We went to bed. |Dogs barked all day. |He said no. |Everyone was ill. |Nobody came.",
        "It is art. |See No. 5, fig. 2 and p. 7 of vol. 3. |They didn't. |Today it rains.",
        "Mr. and Mrs. J. K. Smith live on St. John's Rd. in the U.S. |They like it.",
        "The U.S. Army buys fruit, e.g. Apples, at 5 p.m. on Jan. 3. |So do I. |Then we eat.",
        "He takes vitamin C. |The doctor said so. |Pens, ink, etc. |Paper too.",
        "Lee et al. [2001] agree (see Fig. 3). |Others do not.",
        "Alas! it was late. |was it? |no! |it was early.",
        "I wonder... |Perhaps not. |Well... maybe, and . . . I forget.",
        "정말 맛있었습니다... |그게... 사실은 아니에요. |좋습니다. |끝났다.|다음은 뭐지?|몰라.",
        "'Oh dear! Oh dear! I don't know!' said she. |'Go,' I said. |(It rained. We left.) |So.",
        '그는 “좋다"라고 했다. |배가 떠났다. |나는 "잘 가"라고 했다.',
        "‘기록'은 틀렸다. |모두 떠났다. |‘등대’는 꺼졌다.",
        "“It never closes. |We wait. |She said “hi” twice.",
        '간판에 "조심!"이 적혀 있다. |모두 멈췄다.',
        "他说：“好。走吧。”|我们走了!|天黑了。",
        "we met in 2020. |it was fun. |so am i. |you know.",
        "Tides are long waves.[1][12] |They move ships.[3] |배가 뜬다.[4] |_Go._ |We went.",
        "It burned.[citation needed] |In 1811?[a][note 2] |불탔다.[출처 필요] |we ran.[7] |so.",
        "Lee et al.[3] found it. |See a.[1] and b.",
        "“Why?” Alice asked. |“Go!” I said. |“No.” |She said nothing more.",
        "He joined NATO. |Dogs barked. |그건 꿈. |다음은 봄. |Это я. |Да.",
        "Open README.TXT with ASP.NET now.|Then stop.",
    ],
)
def test_sentences_end_at_the_marked_positions(marked_text):
    assert split_sentences(marked_text.replace("|", "")) == [
        part.strip() for part in marked_text.split("|")
    ]


def test_the_three_splits_differ_on_line_ends_and_full_stops():
    text = "It rained. We  \n  stayed in\n \n집에\n있었다\n\n雨が\n降る"
    assert split_sentences(text, "lines") == [
        "It rained. We",
        "stayed in",
        "집에",
        "있었다",
        "雨が",
        "降る",
    ]
    assert split_sentences(text)[:3] == ["It rained.", "We", "stayed in"]
    assert split_sentences(text, "wrapped") == [
        "It rained.",
        "We stayed in",
        "집에 있었다",
        "雨が降る",
    ]


@pytest.mark.parametrize("text", ["他说：“你好……再见——吧。”", "「そう――だ」……と"])
def test_unspaced_text_can_be_wrapped_anywhere(text):
    for index in range(1, len(text)):
        assert split_sentences(f"{text[:index]}\n{text[index:]}", "wrapped") == split_sentences(
            text
        )
    assert split_sentences("“Well…”\n“Yes”", "wrapped") == split_sentences("“Well…” “Yes”")


def test_a_very_long_line_is_split_into_its_sentences():
    parts = [
        "Dr. Kim paid $3.50.",
        "He said “Go. Now.” and left.",
        "a, " * 300 + "end.",
        "Why?",
    ] * 40
    assert split_sentences(" ".join(parts)) == parts


def test_a_long_quotation_is_split():
    parts = ["“It was dark.", *["We rowed on for another hour."] * 5, "Then we slept.”", "So."]
    assert split_sentences(" ".join(parts)) == parts


def test_external_cases_are_segmented_as_expected(outside):
    for case in json.loads((outside.directory / "inputs/sentences.json").read_bytes())["cases"]:
        assert split_sentences(" ".join(case), "auto") == case


@pytest.mark.parametrize(("language", "max_error_count"), [("en", 20), ("ko", 3)])
def test_few_ends_differ_from_those_of_the_treebanks(outside, language, max_error_count):
    def compute_end_offsets(parts):
        return set(accumulate(len("".join(part.split())) for part in parts))

    paragraphs = json.loads(gzip.decompress(outside.get_path("sentences.json.gz").read_bytes()))
    errors = (
        compute_end_offsets(paragraph) ^ compute_end_offsets(split_sentences(" ".join(paragraph)))
        for paragraph in paragraphs[language]
    )
    assert sum(map(len, errors)) <= max_error_count


def build_paragraphs(name, sentence_count=4):
    lines = EXAMPLES[name].text().splitlines()[:60]
    return [
        " ".join(lines[start : start + sentence_count])
        for start in range(0, len(lines), sentence_count)
    ]


def wrap_proportionally(paragraph, width, seed=0):
    """Wrap `paragraph` as in a PDF, where the number of characters per line varies."""
    rng, lines = random.Random(seed), []
    while paragraph:
        lines.append(textwrap.wrap(paragraph, round(width * rng.uniform(0.93, 1.07)))[0])
        paragraph = paragraph[len(lines[-1]) :].lstrip()
    return "\n".join(lines)


WRAPPINGS = {
    "blank lines": lambda text, width: textwrap.fill(text, width) + "\n",
    "nothing between": textwrap.fill,
    "first line indented": lambda text, width: textwrap.fill(text, width, initial_indent="    "),
    "all indented": lambda text, width: textwrap.indent(textwrap.fill(text, width), "\t") + "\n",
    "trailing spaces": lambda text, width: textwrap.fill(text, width).replace("\n", " \r\n"),
    "proportional": wrap_proportionally,
}


@pytest.mark.parametrize("wrap", WRAPPINGS.values(), ids=WRAPPINGS)
@pytest.mark.parametrize(
    ("name", "width"),
    [("town_en", 40), ("town_en", 72), ("town_en", 120), ("town_ko", 22), ("town_ko", 45)],
)
def test_hard_wrapped_prose_gives_the_same_corpus_as_its_paragraphs(name, width, wrap):
    paragraphs = build_paragraphs(name, 6)
    corpus = Corpus.from_text("\n".join(wrap(paragraph, width) for paragraph in paragraphs))
    assert corpus.layout.split == "wrapped"
    assert list(corpus) == list(EXAMPLES[name].corpus())[:60]


@pytest.mark.parametrize("name", ["story_ko", "constitution_ko", "story_ja", "story_zh"])
def test_real_prose_gives_the_same_corpus_when_wrapped(read_corpus_text, name):
    text = read_corpus_text(f"{name}.txt")
    original = Corpus.from_text(text)
    wrapped = Corpus.from_text("\n\n".join(textwrap.fill(line, 30) for line in text.splitlines()))
    assert (original.layout.split, wrapped.layout.split) == ("sentences", "wrapped")
    assert list(wrapped) == list(original)


@pytest.mark.parametrize(
    "text",
    [
        "The ferry left the harbour a little after six, when the fog had begun\nto lift.",
        "THE SELLER GIVES NO WARRANTY OF ANY KIND. THE BUYER TAKES THE\nBOAT AS IT LIES.",
        "朝の港は静かだった。船はまだ霧の中にあっ\nて、誰も桟橋には出ていない。私は荷物を下\nろして待った。",
        "早晨的港口很安静。船还在雾里，码头上一个\n人也没有。我放下行李，坐在石阶上等着天亮\n起来。",
    ],
)
def test_a_few_wrapped_lines_are_joined(text):
    assert (
        split_sentences(text, "auto") == split_sentences(text, "wrapped") != split_sentences(text)
    )


UNWRAPPED_TEXTS = {
    "names": "Ada\nBo\nChristopher Alexander Montgomery\nDee\nEun-ji",
    "shopping": "eggs\nmilk\ntwo loaves of rye bread\nsoap\nsomething for the cat.",
    "verse": """The harbour sleeps beneath a quilt of grey
        And every mast is leaning to the sea
        The lamps go out. The night has had its say
        And leaves the empty quay to gulls and me.""",
    "verse in lower case": """the harbour sleeps beneath a quilt of grey
        and every mast is leaning to the sea,
        the lamps go out, the night has had its say
        and leaves the empty quay to gulls and me.""",
    "free verse": "the morning\nis rope,\nand the patience of wet wood in the sun\nwaiting.",
    "Korean verse": """새벽 항구에 배 한 척 떠나가고
        물결 따라 갈매기 낮게 날아드니
        두고 온 고향 생각에 잠 못 들어 하노라.""",
    "Chinese verse": """清晨的港口一片安静，船在雾中，
        码头的灯火已经熄灭，人在梦中，
        只有海鸥还在等待。""",
    "no stops": "\n".join(
        f"the boat number {n} left the harbour before the sun rose" for n in range(9)
    ),
    "titles": """A history of the harbour and its fleets, vol. one
        Notes on the tides of the northern coast. Revised
        The lighthouse keeper and other tales of the sea
        Why do boats float? A first book of plain physics""",
    "Korean messages": """내일 배는 몇 시에 떠나요? 표는 제가 살게요
        일곱 시래요. 여섯 시 반에 부두에서 만나요
        좋아요! 우산도 잊지 말고 꼭 챙겨 오세요
        점심은 섬에서 국수를 먹으면 좋겠습니다""",
    "headlines": """[속보] 항구 앞 어시장, 내달부터 새벽 경매 다시 연다
        "배가 안 뜬다고?" 섬 주민들, 여객선 감축에 강력 반발
        등대 백 주년 기념 음악회 성황.. 관객 천 명 운집 [포토]
        올여름 오징어 풍년! 위판장 가격 절반으로 뚝 떨어져
        방파제 낚시 사고 잇따라…해경, 야간 순찰 대폭 강화
        폐선박이 도서관으로? 어촌 마을의 이색 실험 눈길 끌어
        갈매기 먹이 주기 금지 조례, 시의회 본회의 통과 [종합]""",
    "posts": """@harbourline the ferry is late again. Nobody tells us anything #stuck
        @harbourline lovely crossing today and the soup was hot for once
        @harbourline I left my hat on deck two. It is green with a feather
        @harbourline why is the ticket machine always out of paper lately
        @harbourline thanks for waiting. My train was twenty minutes late
        @harbourline can dogs travel upstairs or must they stay in the car
        @harbourline the new timetable is a riddle. Please print it bigger""",
    "paragraphs with citations": "\n".join(
        f"the boat left at {n}. it was the last one that the town saw that year.[{n}]"
        for n in range(9)
    ),
    "bullets": """- check the ropes. then coil them on the fore deck
        - fill the tanks with fresh water before we leave
        - tell the harbour master when we expect to return""",
    "headings": "\n".join(
        f"Chapter {n} of the harbour book\n{paragraph}"
        for n, paragraph in enumerate(build_paragraphs("town_en"))
    ),
    "long lines": "\n".join(paragraph[:-1].lower() for paragraph in build_paragraphs("town_en", 8)),
    **{name: example.text() for name, example in EXAMPLES.items() if not example.source},
    "unpunctuated": EXAMPLES["town_en"].text().lower().replace(".", ""),
    "unpunctuated Korean": EXAMPLES["town_ko"].text().replace(".", ""),
}


@pytest.mark.parametrize("text", UNWRAPPED_TEXTS.values(), ids=UNWRAPPED_TEXTS)
def test_lists_verse_and_one_sentence_per_line_are_not_detected_as_wrapped(text):
    assert Corpus.from_text(text).layout.split == "sentences"


def test_headings_and_lists_keep_their_lines_among_wrapped_ones():
    first, second = (
        textwrap.fill(paragraph, 60) for paragraph in build_paragraphs("town_en", 8)[:2]
    )
    lists = "We need:\n- rope\n- a well-\nmade lamp\n\nPart one\nPart two"
    sentences = split_sentences(f"The harbour\n{first}\n{lists}\n\n{second}", "auto")
    assert sentences[0] == "The harbour"
    assert sentences[9:14] == ["We need:", "- rope", "- a well-made lamp", "Part one", "Part two"]
    assert len(sentences) == 22


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("an experi-\nment", "an experiment"),
        ("an experi\xad\r\nment", "an experiment"),
        ("an experi- \n  ment", "an experiment"),
        ("we equip the equip-\nment", "we equip the equipment"),
        ("a well-\nknown Anglo-\nSaxon", "a well-known Anglo-Saxon"),
        ("an up-to-\ndate state-\nof-the-art map", "an up-to-date state-of-the-art map"),
        ("co-op or co-\nop", "co-op or co-op"),
        ("a rabbit in a hole, a rabbit-\nhole", "a rabbit in a hole, a rabbit-hole"),
        ("with or out, without or with-\nout", "with or out, without or without"),
        ("see https://example.com/old-\nmaps", "see https://example.com/old-maps"),
        ("pre- and post-war", "pre- and post-war"),
        ("well-\nmade half-\nfull self-\nmade tea-\npot", "well-made half-full self-made tea-pot"),
    ],
)
def test_a_hyphen_at_a_line_end_is_kept_only_in_a_compound(text, expected):
    assert split_sentences(text, "wrapped") == [expected]


def test_a_hyphenated_word_is_evidence_of_wrapping():
    text = "On Monday the harbour master told Captain Ander-\nson to wait until the fog had lifted."
    assert split_sentences(text, "auto") == [text.replace("-\n", "")]


def test_the_layout_of_evaluated_text_is_detected_separately():
    lines = EXAMPLES["town_en"].text().splitlines()
    wrapped, unpunctuated = textwrap.fill(" ".join(lines), 70), "the boat left\nthe gulls came"
    assert NgramModel(Corpus.from_text("\n".join(lines))).evaluate(wrapped).tokens == len(
        Corpus.from_text("\n".join(lines)).ids
    )
    assert len(Corpus.from_text(wrapped).reading.encode_text(unpunctuated).character_counts) == 2


def test_a_raw_book_is_split_into_complete_sentences(outside):
    with zipfile.ZipFile(outside.get_path("nltk_data/corpora/gutenberg.zip")) as archive:
        alice, hamlet = (
            Corpus.from_bytes(archive.read(f"gutenberg/{name}.txt"))
            for name in ("carroll-alice", "shakespeare-hamlet")
        )
    assert (alice.layout.split, hamlet.layout.split) == ("wrapped", "sentences")
    assert not len(alice.find_sentences(["the", END]))
    assert sum(sentence[-1].isalpha() for sentence in alice) < 0.02 * len(alice)


LICENCE = "Section 1. Terms of Project Gutenberg use.\n\nWrite to us to hear\nabout new eBooks.\n"


def build_book(body, start="*** START OF THE PROJECT GUTENBERG EBOOK X ***", end=None):
    end = end or "*** END OF THE PROJECT GUTENBERG EBOOK X ***"
    return (
        f"The Project Gutenberg eBook of X\n\nTitle: X\n\n{start}\n\n{body}\n\n{end}\n\n{LICENCE}"
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (build_book("A."), ["A."]),
        (build_book("A.", "***START OF THIS PROJECT GUTENBERG EBOOK A LONG\nTITLE***"), ["A."]),
        (
            build_book("A.", "*END*THE SMALL PRINT! FOR PUBLIC DOMAIN ETEXTS*Ver.04.29.93*END*"),
            ["A."],
        ),
        (
            build_book("Produced by Some\nVolunteers\n\nA.\n\nEnd of Project Gutenberg's X, by Y"),
            ["A."],
        ),
        (build_book("A.").partition("*** END")[0], ["A."]),
        (
            "Mine.\n" + build_book("A.") + build_book("B.") + "Mine too.",
            ["Mine.", "A.", "B.", "Mine too."],
        ),
        ("I like Project Gutenberg.\nIt is free.", ["I like Project Gutenberg.", "It is free."]),
    ],
)
@pytest.mark.parametrize("split", ["auto", "lines"])
def test_project_gutenbergs_header_and_licence_are_dropped(text, expected, split):
    assert split_sentences(text.replace("\n", "\r\n"), split) == expected
    assert bool(Corpus.from_text(text, split).layout.boilerplate) == ("***" in text)


def test_a_long_text_reports_progress_and_equals_its_concatenated_parts():
    part, fractions = textwrap.fill(" ".join(build_paragraphs("town_en")), 70) + "\n\n", []
    with listen_to_progress(fractions.append):
        corpus = Corpus.from_text(part * 300)
    assert list(corpus) == list(Corpus.from_text(part)) * 300
    assert len(set(fractions)) > 6
