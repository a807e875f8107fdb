"""Chats in JSON and HTML."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from playground.text.formats import Selection, chats, read_document

EXPECTED_TEXT = "빵이 나왔어요\n\nCome to the café\n\nsoon"


def encode_mojibake(text):
    return text.encode().decode("latin-1")


def build_meta_message(sender, content, **fields):
    return {
        "sender_name": encode_mojibake(sender),
        "timestamp_ms": 1,
        "content": encode_mojibake(content),
        **fields,
    }


def build_discord_message(author, content, **fields):
    return {"author": {"name": author}, "timestamp": "2025-12-03", "content": content, **fields}


TELEGRAM_MESSAGES = [
    {"type": "service", "date": "2025-12-03", "actor": "참새", "text": ""},
    {"type": "message", "date": "2025-12-03", "from": "참새", "text": "빵이 나왔어요"},
    {"type": "message", "date": "2025-12-03", "from": None, "photo": "a.jpg", "text": ""},
    {
        "type": "message",
        "date": "2025-12-03",
        "from": "Mr Wren",
        "text": [
            {"type": "mention_name", "text": "Tawny Owl"},
            ", Come to the ",
            {"type": "bold", "text": "café"},
            "\nsoon ",
            {"type": "mention", "text": "@robin_r"},
        ],
    },
]
JSON_EXPORTS = {
    "Telegram": {"name": "Bakers", "messages": TELEGRAM_MESSAGES},
    "Telegram account": {
        "chats": {"list": [{"messages": TELEGRAM_MESSAGES[:2]}]},
        "left_chats": {"list": [{"messages": TELEGRAM_MESSAGES[2:]}]},
    },
    "Messenger": {
        "participants": [{"name": encode_mojibake("Zoë van Owl")}],
        "messages": [
            build_meta_message("참새", "빵이 나왔어요"),
            build_meta_message("참새", "참새님이 첨부 파일을 보냈습니다."),
            build_meta_message("참새", "Reacted ❤ to your message "),
            build_meta_message("참새", "The call ended.", call_duration=5),
            build_meta_message("Mr Wren", "Mr Wren hat die Gruppe verlassen."),
            build_meta_message("Jay Bird", "Jay hat einen Anhang gesendet.", share={}),
            build_meta_message("Jay Bird", "Jay set the nickname for Robin to Red."),
            build_meta_message("Jay Bird", "You sent an attachment."),
            build_meta_message("Mr Wren", "@Zoë van Owl Come to the café\nsoon"),
        ],
    },
    "Discord": {
        "messages": [
            build_discord_message("참새", "Added Robin to the group.", type="RecipientAdd"),
            build_discord_message("참새", "빵이 나왔어요 <@!123>", type="Default"),
            build_discord_message(
                "Mr Wren", "Come to the café\n@tawny owl soon", mentions=[{"nickname": "tawny owl"}]
            ),
        ]
    },
    "Slack": [
        {"user": "참새", "ts": "1.0", "text": "<@U1> has joined", "subtype": "channel_join"},
        {"user": "참새", "ts": "2.0", "text": "빵이 나왔어요"},
        {"user": "Mr Wren", "ts": "3.0", "text": "<@U1|robin> Come to the café\nsoon"},
    ],
}


@pytest.mark.parametrize("value", JSON_EXPORTS.values(), ids=JSON_EXPORTS)
def test_json_export_yields_only_the_messages(value):
    document = chats.read_json(value, Selection())
    assert (document.text, document.speakers) == (EXPECTED_TEXT, {"참새": 1, "Mr Wren": 1})
    assert chats.read_json(value, Selection(speakers=("참새",))).text == "빵이 나왔어요"


def test_a_first_name_that_is_a_word_does_not_start_a_notice():
    messages = [build_meta_message("Will Jay", text) for text in ("Will do.", "You sent it.")]
    assert chats.read_json({"messages": messages}, Selection()).text == "Will do.\n\nYou sent it."


@pytest.mark.parametrize(
    "value",
    [
        [{"author": "Jay", "date": "2025-12-03", "text": "Good bread."}],
        {"messages": [{"role": "user", "content": "Hello"}]},
        {"messages": ["Hello", None]},
        {"messages": []},
        "Hello",
    ],
)
def test_other_json_is_not_a_chat(value):
    assert chats.read_json(value, Selection()) is None


JSON_KEYS = st.sampled_from(
    ["messages", "participants", "type", "text", "sender_name", "mentions", "name", "author"]
)
JSON_VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=5),
    lambda values: st.lists(values, max_size=3) | st.dictionaries(JSON_KEYS, values, max_size=4),
    max_leaves=10,
)


@given(st.dictionaries(JSON_KEYS, JSON_VALUES))
def test_a_malformed_record_does_not_drop_other_messages(record):
    value = {"messages": [TELEGRAM_MESSAGES[1], record]}
    assert chats.read_json(value, Selection()).text.startswith("빵이 나왔어요")


def build_meta_block(sender, text):
    return (
        f'<div class="pam _a6-g"><h2 class="_2pim _a6-h _a6-i">{sender}</h2>'
        f'<div class="_3-95 _a6-p"><div><div></div><div>{text}</div>'
        '<div><ul class="_a6-q"><li>❤Robin</li></ul></div></div></div>'
        '<div class="_3-94 _a6-o">Dec 03, 2025 9:05 pm</div></div>'
    )


HTML_EXPORTS = {
    "Telegram": """<div class="page_header"><div class="text bold">Bakers</div></div>
        <div class="message service"><div class="body details">Jay invited Robin</div></div>
        <div class="message default clearfix"><div class="body">
          <div class="pull_right date details">21:05</div><div class="from_name">참새 </div>
          <div class="forwarded body"><div class="from_name">Robin</div></div></div></div>
        <div class="message default clearfix joined"><div class="body">
          <div class="text">빵이 나왔어요</div></div></div>
        <div class="message default clearfix"><div class="body">
          <div class="from_name">Mr Wren <span class="details">via @bot</span></div>
          <div class="reply_to details">In reply to <a>this message</a></div>
          <div class="text"><a href="" onclick="return ShowMentionName()">T Owl</a>, Come to <strong
          >the caf&eacute;</strong><br>soon</div></div></div>""",
    "Discord": """<div class=chatlog__message-group><span class=chatlog__author>참새</span>
        <span class=chatlog__timestamp>21:05</span><div class="chatlog__content chatlog__markdown"
        ><span>빵이 나왔어요</span><span class=chatlog__edited-timestamp>(edited)</span></div></div>
        <div class=chatlog__message-group><div class=chatlog__reply-author>참새</div>
        <span class=chatlog__author>Mr Wren</span><div class="chatlog__content chatlog__markdown"
        ><span class=chatlog__markdown-mention>@tawny owl</span> Come to the café
soon</div></div>""",
    "Instagram": build_meta_block("참새", "빵이 나왔어요")
    + build_meta_block("Jay", "Jay sent an attachment.")
    + build_meta_block("Mr Wren", "Come to the café<br>soon"),
}


@pytest.mark.parametrize("body", HTML_EXPORTS.values(), ids=HTML_EXPORTS)
def test_html_export_yields_only_the_messages(body):
    document = read_document(f"<!DOCTYPE html><html><body>{body}".encode(), "messages.html")
    assert (document.text, document.speakers) == (EXPECTED_TEXT, {"참새": 1, "Mr Wren": 1})


def test_a_page_that_quotes_an_export_is_not_a_chat():
    page = '<p>Look for <code>&lt;div class="message default clearfix"&gt;</code>.</p>'
    assert chats.read_html(page, Selection()) is None
