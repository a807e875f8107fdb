import random
from email.message import EmailMessage

import pytest

from playground import PlaygroundError
from playground.text.formats import read_document
from tests.text.formats.files import (
    ENGLISH_PARAGRAPHS,
    KOREAN_PARAGRAPHS,
    build_epub,
    read_paragraphs,
)

KOREAN_SENTENCES = [f"{sentence}." for sentence in KOREAN_PARAGRAPHS]


def wrap_paragraphs(texts):
    return "".join(f"<p>{text}</p>" for text in texts)


def build_page(body):
    menu = "".join(f'<li><a href="/{name}">{name}</a></li>' for name in ("Home", "Shop", "로그인"))
    return f"""<!doctype html><html><body><div class="top"><ul>{menu}</ul></div>{body}
    <div class="sidebar"><h3>Popular</h3><p>Sign up for our weekly letter</p></div>
    <div id="footer">All rights reserved. <a href="/terms">Terms of use</a></div></body></html>"""


def test_html_yields_its_visible_content():
    page = """<?xml version="1.0" encoding="utf-8"?><!DOCTYPE html>
    <html><head><title>Tab</title></head>
    <body><header>Shop</header><nav><a>Home</a></nav><h1>Bread</h1><!-- note -->
    <p>&#1;Salt &amp; <b>rye</b>,
    twice<sup><a href="#n">[1]</a></sup>.<script>x = "<p>"</script> Done.
    <ul><li>빵<li>two<br>three</ul>
    <div style="display: none">secret</div><pre><code>print()</code></pre><footer>©</footer>"""
    expected = ["Bread", "\1Salt & rye, twice. Done.", "빵", "two", "three"]
    assert read_paragraphs(page, "a.html") == read_paragraphs(page, "saved.txt") == expected


def test_markdown_yields_its_prose():
    text = (
        "---\ntitle: Notes\n---\n# Bread\n\nSalt & *rye*,\n[twice](https://example.org) `over`.\n\n"
        "![a loaf](loaf.png)\n\n- [x] one\n- 1 < 2\n\n```python\nprint()\n```\n\n> Said.[^1]\n"
    )
    assert read_paragraphs(text, "a.md") == [
        "Bread",
        "Salt & rye, twice over.",
        "one",
        "1 < 2",
        "Said.",
    ]


@pytest.mark.parametrize("sentences", [ENGLISH_PARAGRAPHS * 2, KOREAN_SENTENCES * 6])
@pytest.mark.parametrize(
    "template",
    [
        "<article>{}</article>",
        '<div id="content" aria-hidden="true">{}</div>',
        "<main hidden><p>Loading the old view.</p></main><main>{}</main>",
        '<main><div hidden="until-found">{}</div></main>',
    ],
)
def test_a_page_yields_its_article_without_menus(template, sentences):
    assert (
        read_paragraphs(build_page(template.format(wrap_paragraphs(sentences))), "a.html")
        == sentences
    )


def test_a_title_above_the_article_is_kept():
    page = build_page(
        f'<h1>Bread</h1><div class="entry-content">{wrap_paragraphs(ENGLISH_PARAGRAPHS)}</div>'
    )
    assert read_paragraphs(page, "a.html") == ["Bread", *ENGLISH_PARAGRAPHS]


def test_text_outside_the_article_is_counted_and_can_be_kept():
    page = build_page(
        f"<nav>Back</nav><article>{wrap_paragraphs(ENGLISH_PARAGRAPHS * 2)}</article>"
    )
    assert read_document(page.encode(), "a.html").left_out == {"menus": 1, "outside_article": 6}
    all_paragraphs = read_paragraphs(page, "a.html", everything=True)
    assert all_paragraphs[:5] == ["Home", "Shop", "로그인", "Back", ENGLISH_PARAGRAPHS[0]]
    assert len(all_paragraphs) == 8 + 1 + 6


def test_an_article_interrupted_by_advertisements_is_extracted_completely():
    sentences = [f"On day {day} this was so. {ENGLISH_PARAGRAPHS[day % 4]}" for day in range(60)]
    chunks = (
        f'<div class="grid"><div class="article-body">{wrap_paragraphs(sentences[i : i + 20])}'
        '</div></div><div class="ad"><a href="/buy">Buy now</a></div>'
        for i in (0, 20, 40)
    )
    paragraphs = read_paragraphs(build_page("".join(chunks)), "a.html")
    assert [text for text in paragraphs if text != "Buy now"] == sentences


@pytest.mark.parametrize(
    "template",
    [
        '<body style="display:none">{}',
        '<p>Loading</p><div hidden><div style="DISPLAY: none">{}</div></div>',
        '<nav><a href="/">Home</a>{}',
        "<noscript>{}</noscript>",
    ],
)
def test_a_hidden_element_or_menu_that_holds_the_text_is_read(template):
    page = template.format(wrap_paragraphs(ENGLISH_PARAGRAPHS * 3))
    assert read_paragraphs(page, "a.html")[-12:] == ENGLISH_PARAGRAPHS * 3


@pytest.mark.parametrize("line", ["<font size=2>{}<br>", "<div>{}", "<b><p>{}</p>"])
@pytest.mark.parametrize("head", ["", '<div><a href="/">Home</a></div>'])
def test_unclosed_tags_lose_no_text(head, line):
    sentences = [f"Line {index} is here." for index in range(5_000)]
    paragraphs = read_paragraphs(head + "".join(map(line.format, sentences)), "a.html")
    assert [text for text in paragraphs if text != "Home"] == sentences


def test_a_page_above_the_layout_limit_drops_link_lists_and_hidden_elements():
    sentences = [f"Line {index} is here." for index in range(12_000)]
    page = build_page(wrap_paragraphs(f"{text}<i hidden>no</i>" for text in sentences))
    document = read_document(page.encode(), "a.html")
    assert document.text.split("\n\n")[:12_000] == sentences
    assert document.left_out == {"hidden": 12_000, "outside_article": 3}


def test_random_nesting_keeps_every_word_in_order():
    generator = random.Random(0)
    tags = ["div", "p", "span", "font", "b", "li", "ul", "td", "table", "h2", "pre", "body", "head"]
    words = [f"w{index}" for index in range(200)]
    for _ in range(50):
        page = "".join(
            f"<{generator.choice(['', '', '/'])}{generator.choice(tags)}> {word} " for word in words
        )
        assert " ".join(read_paragraphs(page, "a.html")).split() == words


def test_footnote_marks_are_dropped_and_exponents_are_kept():
    page = '<p>Ten m<sup>2</sup>.<sup>[<a href="#1">1</a>]</sup> So<a href="#2"><sup>2</sup></a>.'
    assert read_paragraphs(page, "a.html") == ["Ten m2. So."]


def test_mhtml_is_read():
    archive = EmailMessage()
    archive["Subject"] = "A page"
    archive.set_content(wrap_paragraphs(KOREAN_PARAGRAPHS), "html", cte="quoted-printable")
    archive.add_related(b"GIF89a", "image", "gif")
    assert read_paragraphs(archive.as_bytes(), "a.mhtml") == KOREAN_PARAGRAPHS


@pytest.mark.parametrize("marker", ["- ", "1. ", "> "])
def test_deep_markdown_loses_no_text(marker):
    sentences = [f"Level {depth} is here." for depth in range(300)]
    indent = marker if marker == "> " else " " * len(marker)
    lines = [f"{indent * depth}{marker}{text}" for depth, text in enumerate(sentences)]
    assert read_paragraphs("\n".join([*lines, "", "The end."]), "a.md") == [*sentences, "The end."]


def test_an_unclosed_tag_in_markdown_hides_no_text():
    assert read_paragraphs("Set the <title> first.\n\nThen rest.", "a.md") == [
        "Set the <title> first.",
        "Then rest.",
    ]


def test_an_epub_is_read_in_spine_order():
    first_chapter = 'A <span epub:type="pagebreak">12</span>loaf.<aside><p>A note.</p></aside>'
    book = build_epub(
        [first_chapter, wrap_paragraphs(KOREAN_PARAGRAPHS), wrap_paragraphs(ENGLISH_PARAGRAPHS)]
    )
    assert (
        read_paragraphs(book, "a.epub")
        == read_paragraphs(book, "a.zip")
        == ["A loaf.", "A note.", *KOREAN_PARAGRAPHS, *ENGLISH_PARAGRAPHS]
    )


def test_only_encrypted_chapters_cause_a_drm_error():
    def build_book(path):
        manifest = f'<encryption><CipherReference URI="{path}"/></encryption>'
        return build_epub(["Bread."], {"META-INF/encryption.xml": manifest})

    assert read_paragraphs(build_book("fonts/serif.otf"), "a.epub") == ["Bread."]
    with pytest.raises(PlaygroundError, match="DRM"):
        read_paragraphs(build_book("text/0%20장.xhtml"), "a.epub")


def test_a_damaged_or_oversized_epub_is_rejected():
    with pytest.raises(PlaygroundError, match="damaged"):
        read_paragraphs(build_epub(["Bread."], {"book/content.opf": "<package"}), "a.epub")
    with pytest.raises(PlaygroundError, match="unpacks to more"):
        read_document(build_epub(["Bread. " * 100] * 3), "a.epub", limit=1_000)


@pytest.mark.parametrize(
    "text",
    [
        "<p>Hello.</p> is a paragraph.\nThe <title> tag names the page.\n\nMore prose.",
        "<b><i>Chapter One</i></b>\nIt rained.",
        "<S> <UNK> am Sam </S>",
    ],
)
def test_prose_that_starts_with_a_tag_is_plain_text(text):
    assert read_document(text.encode(), "a.txt").text == text
