"""Each file format at the upload limit: from the upload to the first chart, and how reading grows.

Every file is made of Brown's sentences, and is as dense in text as its format allows.
"""

import itertools
import json
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from html import escape
from itertools import cycle, islice

from benchmarks import corpora
from benchmarks.chromium import TimedVisitor
from benchmarks.timing import (
    Row,
    build_duration_row,
    build_time_ratio_row,
    measure_medians,
    measure_seconds,
)
from playground import Corpus
from playground.text.formats import read_document
from tests.browser.harness import launch_chromium, start_server
from tests.text.formats.files import build_epub

USUAL_BYTES, LARGE_BYTES = 200_000, 20_000_000
USUAL_MESSAGE_COUNT, LARGE_MESSAGE_COUNT = 2_000, 200_000
MAX_GROWTH = 13
"""Of the time, for ten times the input."""
SPEAKERS = "Wren Alder", "Robin Ash"

_word_offsets = itertools.count()
"""Each chat starts at another word, so that the server has none of them in its cache."""

Builder = Callable[[int], bytes]


@cache
def _load_sentences() -> list[str]:
    return [line.capitalize() for line in corpora.read_brown().splitlines()]


def _format_time(index: int) -> str:
    return f"{index // 3600}:{index // 60 % 60:02}:{index % 60:02}"


def _make_builder(
    format_item: Callable[[int, str], str], head: str = "", tail: str = ""
) -> Builder:
    """Return a function from a size in bytes to a file of as many items as fit in it."""

    def build_file(byte_count: int) -> bytes:
        items, size = [], len(head) + len(tail)
        for index, sentence in enumerate(cycle(_load_sentences())):
            item = format_item(index, sentence).encode()
            if (size := size + len(item)) > byte_count:
                break
            items.append(item)
        return head.encode() + b"".join(items) + tail.encode()

    return build_file


def _format_record(index: int, sentence: str) -> str:
    return json.dumps({"id": index, "review": {"stars": index % 5, "text": sentence}})


def _format_treebank_sentence(index: int, sentence: str) -> str:
    words = enumerate(sentence.split(), 1)
    tokens = "".join(f"{number}\t{word}\t_\tX\t_\t_\t0\tdep\t_\t_\n" for number, word in words)
    return f"# sent_id = {index}\n# text = {sentence}\n{tokens}\n"


def _format_zoom_cue(index: int, sentence: str) -> str:
    timing = f"{_format_time(index)}.000 --> {_format_time(index + 1)}.000"
    return f"{index + 1}\n{timing}\n{SPEAKERS[index % 2]}: {sentence}\n\n"


def _format_ass_event(index: int, sentence: str) -> str:
    timing = f"{_format_time(index)}.00,{_format_time(index + 1)}.00"
    return f"Dialogue: 0,{timing},Default,,0,0,0,,{{\\i1}}{sentence}\n"


def _build_book(byte_count: int) -> bytes:
    """`byte_count` is the size of the chapters before they are compressed."""
    lines = _make_builder(lambda _, text: f"<p>{escape(text)}</p>\n")(byte_count).splitlines()
    chapters = (b"".join(lines[first : first + 300]) for first in range(0, len(lines), 300))
    return build_epub([chapter.decode() for chapter in chapters])


def _iterate_messages(count: int) -> Iterator[tuple[int, str, str]]:
    """Yield each message's index, speaker and text of one to seven words."""
    words = islice(cycle(corpora.read_brown().split()), next(_word_offsets), None)
    for index in range(count):
        yield index, SPEAKERS[index % 2], " ".join(islice(words, 1 + index % 7))


def _dump_chat(records: Sequence[object]) -> bytes:
    return json.dumps({"messages": records}, separators=(",", ":")).encode()


def _build_telegram(count: int) -> bytes:
    messages = _iterate_messages(count)
    return _dump_chat(
        [{"date": "2025-03-09T18:10", "from": name, "text": text} for _, name, text in messages]
    )


def _build_instagram(count: int) -> bytes:
    messages = _iterate_messages(count)
    return _dump_chat(
        [
            {"sender_name": name, "timestamp_ms": index, "content": text}
            for index, name, text in messages
        ]
    )


def _build_discord(count: int) -> bytes:
    rows = (
        f'"7","{name}","2025-03-09T18:10:00","{text.replace(chr(34), "")}","",""\n'
        for _, name, text in _iterate_messages(count)
    )
    return ("AuthorID,Author,Date,Content,Attachments,Reactions\n" + "".join(rows)).encode()


def _build_line(count: int) -> bytes:
    rows = (
        f"18:{index % 60:02}\t{name}\t{text}\n" for index, name, text in _iterate_messages(count)
    )
    return ("[LINE] Chat history\n\n2025/03/09(Sun)\n" + "".join(rows)).encode()


def _build_whatsapp(count: int) -> bytes:
    line = "09/03/2025 à 18:{:02} - {}: {}\n".format
    return "".join(line(index % 60, *rest) for index, *rest in _iterate_messages(count)).encode()


_MENU = "".join(f'<li><a href="/{name}">{name}</a></li>' for name in ("Home", "Shop", "Contact"))

DOCUMENTS: dict[str, tuple[str, Builder]] = {
    "JSON": ("a.json", _make_builder(lambda *item: f"{_format_record(*item)},\n", "[", "{}]")),
    "JSON Lines": ("a.jsonl", _make_builder(lambda *item: f"{_format_record(*item)}\n")),
    "A web page with hidden elements": (
        "a.html",
        _make_builder(
            lambda _, text: f"<p>{escape(text)}<span hidden>More</span></p>\n",
            f"<html><body><ul>{_MENU}</ul><article>",
        ),
    ),
    "A Markdown list": (
        "a.md",
        _make_builder(lambda index, text: f"{'  ' * (index % 12)}- {text.replace('`', '')}\n"),
    ),
    "EPUB": ("a.epub", _build_book),
    "SAMI": (
        "a.smi",
        _make_builder(
            lambda index, text: f"<SYNC Start={index}000><P Class=ENCC>{text}\n", "<SAMI><BODY>\n"
        ),
    ),
    "ASS": ("a.ass", _make_builder(_format_ass_event, "[Script Info]\n\n[Events]\n")),
    "Zoom's VTT": ("a.vtt", _make_builder(_format_zoom_cue, "WEBVTT\n\n")),
    "CoNLL-U": ("a.conllu", _make_builder(_format_treebank_sentence)),
}
CHATS: dict[str, tuple[str, Builder]] = {
    "Telegram's JSON": ("result.json", _build_telegram),
    "Instagram's JSON": ("message_1.json", _build_instagram),
    "Discord's CSV": ("general.csv", _build_discord),
    "LINE": ("line.txt", _build_line),
    "WhatsApp in French": ("chat.txt", _build_whatsapp),
}


def run_benchmarks() -> Iterator[Row]:
    groups = (
        (DOCUMENTS, USUAL_BYTES, LARGE_BYTES, lambda size: f"{size / 1e6:g} MB"),
        (CHATS, USUAL_MESSAGE_COUNT, LARGE_MESSAGE_COUNT, "{:,} messages".format),
    )
    with start_server() as address, launch_chromium() as browser:
        for builders, usual_size, large_size, format_size in groups:
            for label, (name, build_file) in builders.items():
                usual, tenfold, large = map(build_file, (usual_size, 10 * usual_size, large_size))
                readers = _make_reader(usual, name), _make_reader(tenfold, name)
                usual_time, tenfold_time = measure_medians(*readers, round_count=3)
                work = f"{label}, {format_size(10 * usual_size)}, to a corpus"
                yield build_time_ratio_row(
                    work, tenfold_time, format_size(usual_size), usual_time, MAX_GROWTH
                )
                work = f"{label}, {format_size(large_size)}"
                yield build_duration_row(
                    f"{work}, to a corpus", measure_seconds(_make_reader(large, name))
                )
                visitor = TimedVisitor(browser, address).open_page()
                yield build_duration_row(
                    f"{work}, upload to chart", visitor.measure_upload(large, name), 5
                )
                visitor.context.close()


def _make_reader(data: bytes, name: str) -> Callable[[int], object]:
    return lambda _: Corpus.from_text(read_document(data, name).text)
