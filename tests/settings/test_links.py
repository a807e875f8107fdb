import base64
import hashlib
import json
import random
import zlib
from contextlib import suppress
from dataclasses import replace
from functools import partial
from urllib.parse import parse_qs, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from playground.decoding import Beam, MinP, Stage, Strategy, TopK, TopP
from playground.errors import PlaygroundError
from playground.ngram import Smoother
from playground.settings import Entry, ModelSettings, Settings, Text, clamping
from playground.settings.limits import LIMITS, Limits
from playground.settings.links import Link, build_share_link
from playground.settings.paths import replace_path_value
from playground.settings.serialization import serialize_value

BASE_URL = "https://example.org/app"
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda children: (
        st.lists(children, max_size=3)
        | st.dictionaries(st.sampled_from(["kind", "stages", "slot", "k"]), children, max_size=3)
    ),
    max_leaves=5,
)


def encode_payload(data, version=1):
    """Return a link code, built from the documented format and not by the package."""
    unchecked_code = (
        f"{version}.{base64.urlsafe_b64encode(zlib.compress(data)).decode().rstrip('=')}"
    )
    return f"{unchecked_code}.{hashlib.sha256(unchecked_code.encode()).hexdigest()[:8]}"


def decode_settings(serialized_settings, page="step"):
    return Link.from_code(
        encode_payload(json.dumps({"page": page, "settings": serialized_settings}).encode())
    )


def extract_code(url):
    parts = urlsplit(url)
    return parts.fragment or parse_qs(parts.query)["s"][0]


def round_trip_link(link):
    return Link.from_code(extract_code(link.address(BASE_URL).url))


def generate_random_text(size):
    return base64.b64encode(random.Random(size).randbytes(size)).decode()


def iterate_entries(container):
    """Yield `(container, key)` for every value nested in `container`."""
    for key in container if isinstance(container, dict) else range(len(container)):
        yield container, key
        if isinstance(container[key], dict | list):
            yield from iterate_entries(container[key])


def get_error_key(call):
    with pytest.raises(PlaygroundError) as error_info:
        call()
    return error_info.value.key


@pytest.mark.parametrize("stage_class", Stage.get_subclasses().values())
def test_every_stage_survives_a_round_trip(stage_class):
    link = Link("step", Settings(strategies=(Entry(3, Strategy(stage_class()), "mine", False),)))
    assert round_trip_link(link) == link


@pytest.mark.parametrize("smoother_class", Smoother.get_subclasses().values())
def test_every_smoother_survives_a_round_trip(smoother_class):
    link = Link("heatmap", Settings(model=ModelSettings(5, smoother_class(), True, 2)))
    assert round_trip_link(link) == link


@given(st.text(), st.text())
def test_any_text_and_prompt_survive_a_round_trip(text, prompt):
    link = Link("corpus", Settings(prompt=prompt).with_text(f"a{text}"))
    decoded = round_trip_link(link)
    assert (decoded, decoded.settings.source.text.content) == (link, f"a{text}")


def test_defaults_are_serialized():
    body = extract_code(Link("step", Settings()).address(BASE_URL).url).split(".")[1]
    serialized = json.loads(zlib.decompress(base64.urlsafe_b64decode(body + "==")))["settings"]
    assert (serialized["seed"], serialized["samples"], serialized["max_new_tokens"]) == (0, 200, 11)
    assert serialized["model"]["smoother"] == {"kind": "AddK", "k": 0.01}


@pytest.mark.parametrize(
    ("size", "is_in_query", "is_included", "max_length"),
    [(3_000, True, True, 8_000), (7_000, False, True, 20_000), (700_000, False, True, 1_000_000),
     (760_000, True, False, 8_000)],
)  # fmt: skip
def test_text_is_in_the_query_or_the_fragment_or_omitted_by_size(
    size, is_in_query, is_included, max_length
):
    link = Link("step", Settings().with_text(generate_random_text(size)))
    address, decoded = link.address(BASE_URL), round_trip_link(link)
    assert (address.is_in_query, "#" not in address.url) == (is_in_query, is_in_query)
    assert len(address.url) <= max_length
    assert (not address.omitted_texts, not decoded.list_missing_texts()) == (
        is_included,
        is_included,
    )
    assert decoded.resolve_texts(
        Text("other"), *link.list_texts()
    ).settings.source.text.content == generate_random_text(size)


def test_text_of_another_page_is_excluded_from_a_link_and_kept_when_one_opens():
    settings = replace_path_value(Settings(), "views.sparsity.test_text", Text("private"))
    assert build_share_link("sparsity", settings).list_texts() == [Text("private")]
    link = build_share_link("step", replace(settings, seed=4))
    assert link.list_texts() == []
    assert link.merge_settings(settings) == replace(settings, seed=4)


def test_every_truncation_and_changed_character_is_detected():
    code = Link("step", Settings()).to_code([])
    for index, character in enumerate(code):
        edited = code[:index] + ("2" if character != "2" else "3") + code[index + 1 :]
        for corrupt_code in (code[:index], edited):
            assert get_error_key(partial(Link.from_code, corrupt_code)) == "links.damaged"


def test_unknown_version_page_field_or_class_is_reported_as_newer():
    serialized = serialize_value(Settings(), {})
    assert decode_settings(serialized).settings == Settings()
    assert get_error_key(lambda: Link.from_code(encode_payload(b"{}", version=2))) == "links.newer"
    assert get_error_key(lambda: decode_settings(serialized, "attention")) == "links.newer"
    assert get_error_key(lambda: decode_settings(serialized | {"novelty": 1})) == "links.newer"
    assert (
        get_error_key(lambda: decode_settings({"model": {"smoother": {"kind": "PitmanYor"}}}))
        == "links.newer"
    )


def test_link_with_a_large_workload_is_not_clamped():
    link = decode_settings({"samples": 9999, "max_new_tokens": 499})
    assert (link.settings, link.clamped_values) == (Settings(samples=9999, max_new_tokens=499), ())


def test_values_over_the_limits_are_clamped_and_the_others_are_kept(monkeypatch):
    entries = Entry(3, Beam(9)), Entry(1, Strategy(TopP(), TopK(), MinP())), Entry(2)
    original = Settings(
        model=ModelSettings(5), prompt="가나다라", max_new_tokens=40, seed=7, strategies=entries
    ).with_text("가나 다라")
    code = Link("step", original).to_code([original.source.text])
    limits = Limits(
        order=3, samples=50, new_tokens=20, strategies=2, stages=2, beam_width=4, text_bytes=11
    )
    monkeypatch.setattr(clamping, "LIMITS", limits)
    link = Link.from_code(code)
    assert link.settings == replace(
        original.with_text("가나 다"),
        model=ModelSettings(3),
        samples=50,
        max_new_tokens=20,
        strategies=(Entry(3, Beam(4)), Entry(1, Strategy(TopP(), TopK()))),
    )
    assert clamping.format_clamping_notice(link.clamped_values).endswith(
        ": bytes of text 13 → 11; order 5 → 3; new tokens 40 → 20; samples 200 → 50; "
        "beam width 9 → 4; stages of a strategy 3 → 2; strategies 3 → 2."
    )


def test_link_over_the_decompressed_size_limit_is_rejected():
    oversized_code = encode_payload(bytes(LIMITS.link_bytes + 1))
    assert get_error_key(lambda: Link.from_code(oversized_code)) == "limits.link_bytes"


@given(
    st.text()
    | st.binary().map(encode_payload)
    | JSON_VALUES.map(lambda value: encode_payload(json.dumps(value).encode()))
)
def test_arbitrary_code_raises_playground_error(code):
    with pytest.raises(PlaygroundError):
        Link.from_code(code)


@given(JSON_VALUES)
def test_any_value_in_any_field_decodes_or_raises_playground_error(value):
    serialized = serialize_value(Settings(strategies=Settings().strategies[-2:]), {})
    for container, key in list(iterate_entries(serialized)):
        original_value, container[key] = container[key], value
        with suppress(PlaygroundError):
            assert isinstance(hash(decode_settings(serialized).settings), int)
        container[key] = original_value
