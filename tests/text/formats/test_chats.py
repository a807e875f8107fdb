import re
import textwrap
import unicodedata

import pytest

from playground import Corpus, PlaygroundError
from playground.text.formats import Selection, read_document, read_text
from tests.text.formats.files import (
    ENGLISH_PARAGRAPHS,
    KOREAN_PARAGRAPHS,
    build_zip,
    read_paragraphs,
)

LINE_TEMPLATES = {
    "KakaoTalk, Windows": "[{name}] [오후 11:40] {body}",
    "KakaoTalk, Windows, 24 hours": "[{name}] [23:40] {body}",
    "KakaoTalk, Windows, English": "[{name}] [11:40 PM] {body}",
    "KakaoTalk, Android": "2025년 12월 3일 오전 9:05, {name} : {body}",
    "KakaoTalk, Android, English": "December 3, 2025, 9:05 AM, {name} : {body}",
    "KakaoTalk, times only": "오전 9:05, {name} : {body}",
    "KakaoTalk, iOS": "2025. 12. 3. 오전 9:05, {name} : {body}",
    "KakaoTalk, iOS, 24 hours": "2025. 12. 3. 21:05, {name} : {body}",
    "KakaoTalk, iOS, English": "Dec 3, 2025 at 9:05\u202fAM, {name} : {body}",
    "WhatsApp, Android": "12/3/25, 9:05\u202fPM - {name}: {body}",
    "WhatsApp, Android, German": "03.12.25, 21:05 - {name}: {body}",
    "WhatsApp, Android, Spanish": "3/12/2025, 9:05 p.\xa0m. - {name}: {body}",
    "WhatsApp, Android, Korean": "2025. 12. 3. 오후 9:05 - {name}: {body}",
    "WhatsApp, iOS": "[03/12/2025, 21:05:09] {name}: {body}",
    "WhatsApp, iOS, Canadian": "[2025-12-03, 9:05:09 PM] {name}: {body}",
    "WhatsApp, with an en dash": "03.12.25, 21:05 – {name}: {body}",
    "WhatsApp, French": "03/12/2025 à 21:05 - {name}: {body}",
    "WhatsApp, Canadian French": "2025-12-03, 21 h 05 - {name}: {body}",
    "WhatsApp, Chinese": "2025/12/3 下午9:05 - {name}: {body}",
    "WhatsApp, Chinese, iOS": "[2025/12/3 下午9:05:09] {name}: {body}",
    "WhatsApp, Finnish": "3.12.2025 klo 21.05 - {name}: {body}",
    "WhatsApp, Bulgarian": "3.12.25 г., 21:05 ч. - {name}: {body}",
    "WhatsApp, Portuguese": "03/12/2025, 9:05 da noite - {name}: {body}",
    "WhatsApp, Arabic": "\u200f٣\u200f/١٢\u200f/٢٠٢٥، ٩:٠٥ م - {name}: {body}",
    "WhatsApp, old iOS": "03.12.15 21.05.09: {name}: {body}",
    "WhatsApp, old Android": "9:05pm, 3 Dec - {name}: {body}",
    "WhatsApp, copied from a phone": "[12/3, 9:05 PM] {name}: {body}",
    "LINE": "21:05\t{name}\t{body}",
    "LINE, Korean": "오후 9:05\t{name}\t{body}",
    "Discord": "[03-Dec-25 09:05 PM] {name}\n{body}\n\n",
    "Discord, copied": "{name} — Today at 9:05 PM\n{body}",
    "Telegram, copied": "{name}, [03.12.2025 21:05]\n{body}\n",
    "Slack, copied": "{name}  [9:05 PM]\n{body}",
    "Zoom": "21:05:09 From {name} to Everyone:\n\t{body}",
    "a stream": "[21:05:09] {name}: {body}",
    "WhatsApp, copied from the desktop": "[9:05 PM, 12/3/2025] {name}: {body}",
}
MESSAGES = [
    ("참새", KOREAN_PARAGRAPHS[0]),
    ("Mr Wren", "사진"),
    ("Mr Wren", "note: 9:05 it is"),
    ("참새", "a\nb"),
]


def format_chat(template, messages=MESSAGES):
    return "".join(template.format(name=name, body=body) + "\n" for name, body in messages)


@pytest.mark.parametrize("template", LINE_TEMPLATES.values(), ids=LINE_TEMPLATES)
def test_only_the_messages_are_extracted(template):
    expected = [KOREAN_PARAGRAPHS[0], "note: 9:05 it is", "a", "b"]
    assert read_paragraphs(format_chat(template), "chat.txt") == expected
    assert (
        read_paragraphs(format_chat(template).replace("\n", "\r\n").encode("utf-16"), "chat.txt")
        == expected
    )
    assert read_paragraphs(format_chat(template).replace(" ", "\xa0"), "chat.txt") == expected
    document = read_text(unicodedata.normalize("NFD", format_chat(template)))
    assert document.text.split("\n\n") == expected
    assert (document.speakers, document.left_out) == ({"참새": 2, "Mr Wren": 1}, {"notices": 1})


def test_speakers_can_be_selected_and_an_unknown_one_raises():
    text = format_chat(LINE_TEMPLATES["KakaoTalk, Windows"])
    document = read_text(text, selection=Selection(speakers=("Mr Wren",)))
    assert (document.text, document.left_out["messages"]) == ("note: 9:05 it is", 2)
    with pytest.raises(PlaygroundError, match=r"called “Robin”.*참새, Mr Wren"):
        read_text(text, selection=Selection(speakers=("Robin",)))


@pytest.mark.parametrize(
    "text",
    [
        """참새 님과 카카오톡 대화
저장한 날짜 : 2025-12-04 08:00:00

--------------- 2025년 12월 3일 수요일 ---------------
참새님이 까치님을 초대하였습니다.
[참새] [오전 9:05] 하나
까치님이 들어왔습니다.운영정책을 위반한 메시지는 신고할 수 있습니다.
--------------- 2025년 12월 4일 목요일 ---------------
[까치] [오전 9:06] 사진 3장
[까치] [오전 9:06] 파일: 까치 이력서.pdf
[까치] [오전 9:07] @참새 둘
까치님이 나갔습니다.""",
        """2025년 12월 3일 수요일
2025. 12. 3. 오전 9:04: 까치님이 들어왔습니다.
2025. 12. 3. 오전 9:05, 참새 : 하나
2025년 12월 4일 목요일
2025. 12. 4. 오전 9:05, 까치 : 삭제된 메시지입니다.
2025년 12월 4일 오전 9:06
2025년 12월 4일 오전 9:06, 까치님이 나갔습니다.
2025. 12. 4. 오전 9:07, 참새 : 둘""",
        """12/3/25, 9:04 PM - Messages and calls are end-to-end encrypted. Learn more.
12/3/25, 9:04 PM - Wren added +44 7700 900123
12/3/25, 9:05 PM - Wren: IMG-20251203-WA0001.jpg (file attached)
하나
12/3/25, 9:05 PM - +44 7700 900123: This message was deleted
12/3/25, 9:06 PM - Wren: @447700900123 둘 <This message was edited>""",
        """[03/12/2025, 21:04:00] Bakers: \u200eMessages and calls are end-to-end encrypted.
[03/12/2025, 21:05:00] ~\u202fWren: 하나
\u200e[03/12/2025, 21:05:30] Wren: \u200e<attached: 00000002-PHOTO.jpg>
[03/12/2025, 21:06:00] Wren: @\u2068Robin Redbreast\u2069 둘""",
        'Date,User,Message\n2025-12-03 09:05:00,"까치","까치님이 들어왔습니다."\n'
        '2025-12-03 09:05:00,"참새","하나\n둘"\n2025-12-03 09:06:00,"참새","이모티콘"\n',
        """KakaoTalk Chats with Wren
Date Saved : 2025-12-04 08:00:00

--------------- Wednesday, December 3, 2025 ---------------
Wren invited Robin Redbreast and Jay.
[Wren] [9:05 AM] 하나
Jay invited Tawny Owl, 까치 and dunnock.
[Jay] [9:06 AM] @Tawny Owl 둘
Jay left this chatroom.""",
        """3/12/25, 21:04 - Wren cambió el asunto de "Pan" a "Pan: diciembre"
3/12/25, 21:04 - Wren changed the subject to Bread: December
3/12/25, 21:04 - Wren hat den Betreff zu „Brot: Dezember“ geändert
3/12/25, 21:05 - Wren: <Multimedia omitido>
3/12/25, 21:05 - Wren: IMG-20251203-WA0001.jpg (archivo adjunto)
하나
3/12/25, 21:05 - Wren: Robin Redbreast.vcf (archivo adjunto)
3/12/25, 21:05 - Wren: Lista de Robin.pdf (archivo adjunto)
Lista de Robin.pdf
3/12/25, 21:05 - Wren: ubicación: https://maps.google.com/?q=1.5,2.5
3/12/25, 21:06 - Wren: ENCUESTA:
¿Quién?
OPCIÓN: Robin (2 votos)
OPCIÓN: Jay (1 voto)

3/12/25, 21:07 - Jay: 둘 <Se editó este mensaje.>""",
        """\u200e[03/12/2025, 21:04:00] Wren: CV 2.pdf • \u200e3 Seiten \u200eDokument weggelassen
\u200e[03/12/2025, 21:05:00] Wren: 하나 \u200eimage omitted
[03/12/2025, 21:06:00] Wren: \u200ePOLL:
Who?
\u200eOPTION: Robin (2 votes)
\u200eOPTION: Jay (0 votes)
[03/12/2025, 21:07:00] Jay: 둘 \u200e<This message was edited>""",
        """[LINE] 太郎とのトーク履歴
保存日時：2025/12/04 08:00

2025/12/03(水)
21:04\t\t太郎がグループに参加しました。
21:05\t太郎\t[スタンプ]
21:05\t太郎\t[連絡先] 次郎
21:05\t太郎\t☎ 通話時間 0:12

2025/12/04(木)
07:00\t花子\t"@太郎 하나
둘"
07:01\t太郎がメッセージの送信を取り消しました""",
        """2025.12.03 Wednesday
21:05 Mr Wren 하나
21:06 Mr Wren Stickers
2025.12.04 Thursday
07:00 Mr Wren unsent a message.
07:01 Mr Wren 둘""",
        f"""{"=" * 62}
Guild: Bakers
Channel: Text / general
{"=" * 62}

[12/3/2025 9:04 PM] jay
Joined the server.


[12/3/2025 9:05 PM] wren#0042 (pinned)
하나

{{Attachments}}
https://example.com/wren.png

{{Reactions}}
👍 (2)

[12/3/2025 9:06 PM] robin
@dunnock 둘


{"=" * 62}
Exported 3 message(s)
{"=" * 62}
""",
        """Wren, [03.12.2025 21:05]
[In reply to Robin]
하나

Jay, [03.12.2025 21:06]
[ Photo ]
둘""",
        "Wed, 03/12/2025\n21:05\tWren\t하나\n21:06\tWren\t둘\n",
        "3/12/25, 21:04 - Wren added Jay\n" * 30 + "3/12/25, 21:05 - Wren: 하나\n둘\n",
        "AuthorID,Author,Date,Content,Attachments,Reactions\n"
        '"1","jay","2025-12-03T21:04:00.0000000+00:00","Added Robin to the group.","",""\n'
        '"2","wren","2025-12-03T21:05:00.0000000+00:00","하나\n<@123> 둘","",""\n',
    ],
    ids=[
        *("Windows", "phones", "WhatsApp on Android", "WhatsApp on iOS", "Mac", "English"),
        *("Spanish", "attachments on iOS", "LINE", "LINE on a desktop", "Discord"),
        *("Telegram", "LINE, copied", "mostly notices", "Discord CSV"),
    ],
)
def test_notices_leak_no_name_or_timestamp(text):
    assert read_text(text).text == "하나\n\n둘"
    assert read_text(text.replace("\n", "\r")).text == "하나\n\n둘"
    assert read_text(re.sub('(?<!")\n', "  \r\n", text)).text == "하나\n\n둘"


@pytest.mark.parametrize("template", LINE_TEMPLATES.values(), ids=LINE_TEMPLATES)
@pytest.mark.parametrize("repeat_count", [1, 600])
def test_text_above_a_chat_is_kept(template, repeat_count):
    notes = "\n".join(ENGLISH_PARAGRAPHS * repeat_count)
    document = read_text(f"{notes}\n{format_chat(template)}")
    assert document.text == f"{notes}\n\n{KOREAN_PARAGRAPHS[0]}\n\nnote: 9:05 it is\n\na\n\nb"


def test_wrapped_prose_around_a_chat_keeps_its_sentences():
    prose = textwrap.fill(" ".join(ENGLISH_PARAGRAPHS * 6), 60)
    chat = format_chat(LINE_TEMPLATES["WhatsApp, iOS"], [("Wren", "Yes"), ("Jay", "No")])
    text = f"{prose}\n{chat}\n{prose}"
    sentences = Corpus.from_text(read_text(text).text).texts()
    assert sentences == [*ENGLISH_PARAGRAPHS * 6, "Yes", "No", *ENGLISH_PARAGRAPHS * 6]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("@Mr Wren, come in", "come in"),
        ("ask @silent.one or @철수/28/서울 today", "ask or today"),
        ("ask @+44 7700 900123 today", "ask today"),
        ("thanks @Wrenna!", "thanks!"),
        ("@참새님 안녕", "안녕"),
        ("@太郎こんにちは", "こんにちは"),
        *(
            (text, text)
            for text in (
                "write to jay@example.com",
                "see https://example.com/@jay/1",
                "meet @ noon or @5pm",
                "I sent you the plan.pdf (the new one)",
                "<3",
                "well\n\nI invited Robin.\n\nMr Wren invited us to lunch.",
                "Buy:\n\nfruit: pears (2 kg)\n\nbread: rye (1 loaf)",
            )
        ),
    ],
)
def test_mentions_are_removed_and_lookalikes_are_kept(body, expected):
    messages = [("Mr Wren", "사진"), ("太郎", "사진"), ("참새", body)]
    assert read_text(format_chat(LINE_TEMPLATES["KakaoTalk, Windows"], messages)).text == expected


def test_names_with_quotes_or_a_common_prefix_are_speakers():
    names = ['Jay "Blue" Bird', "Ann", "Ann from the gym", "Sam O'Neil"]
    text = format_chat(LINE_TEMPLATES["WhatsApp, Android"], [(name, "hello") for name in names])
    assert list(read_text(text).speakers) == names


def test_every_speaker_of_a_large_chat_is_counted():
    messages = [(f"Member {index}", f"@Member {index // 2} hello") for index in range(20_000)]
    document = read_text(format_chat(LINE_TEMPLATES["WhatsApp, Android"], messages))
    assert (len(document.speakers), set(document.text.split())) == (20_000, {"hello"})


def test_a_chat_is_read_from_its_zip_archive():
    text = format_chat(
        LINE_TEMPLATES["WhatsApp, iOS"], [("Wren", line) for line in ENGLISH_PARAGRAPHS]
    )
    assert (
        read_paragraphs(build_zip({"_chat.txt": text, "menu.pdf": "", "a.jpg": ""}), "chat.zip")
        == ENGLISH_PARAGRAPHS
    )


@pytest.mark.parametrize(
    "text",
    [
        "Hamlet: To be.\nHoratio: Or not.\n",
        "3/12/2025, 9:05 - we left at dawn\n4/12/2025, 9:05 - we came back\n",
        "3:16 And he said: go.\n3:17 And she said: stay.\n3:18 And he said: no.\n",
        "".join(f"[1:{n}] {'He' if n % 2 else 'She'} said: go.\n" for n in range(1, 20)),
        "2025-03-09 18:10:07 - INFO: started\n2025-03-09 18:10:08 - ERROR: stopped\n" * 3,
        "[2025-03-09 18:10:07] local.DEBUG: started\n" * 3,
        "[18:10:07] [main/INFO]: started\n[18:10:08] [main/WARN]: slow\n" * 3,
        "[main] [18:10:07] started\n[worker] [18:10:08] stopped\n" * 3,
        "2025-03-09 18:10:07,123 - app: started\n2025-03-09 18:10:08,456 - db: ready\n" * 3,
        "Mar 9 18:10:07 host kernel: started\nMar 9 18:10:08 host cron[12]: ran\n" * 3,
        "[9/3/2025 18:10] Pump started\n[9/3/2025 18:11] Pump stopped\n" * 3,
        "[9/3/2025 18:10] At the lake\nWe swam.\n\n[10/3/2025 18:10] At home\nWe slept.\n",
        "3/12/2025, 9:05 - we left\n" * 9 + "4/12/2025, 9:05 - we saw: a whale\n" * 2,
        "09:00 Opening words\n09:30 Coffee break\n10:00 First talk\n11:30 Coffee break\n",
        "Lunch — 12:30 PM\nSoup.\nTea — 4:00 PM\nCake.\nSupper — 7:00 PM\nFish.\n",
        "1 John 3:16 - He said: go.\n2 Kings 4:10 - She said: stay.\n" * 2,
        "2016-09-28 04:30:30, Info     CBS    Loaded: core\n" * 3,
        "[10.30 16:49:06] mail.exe - error : no route\n" * 3,
        "On 9 March 2025, at 18:10, the judge said: rise.\nWe rose.\n",
        "\tAn indented paragraph.\n\tAnother.\n\tA third.\n",
    ],
)
def test_text_that_resembles_a_chat_is_unchanged(text):
    assert read_document(text.encode(), "a.txt").text == text


def test_a_diary_with_a_few_recurring_labels_is_not_a_chat():
    entries = ["산책을 했다."] * 96 + ["메모: 우산", "교훈: 일찍 자자"] * 2
    diary = "".join(f"2025.03.09 10:30 - {entry}\n" for entry in entries)
    assert read_text(diary).text == diary


def test_titles_in_angle_brackets_are_kept_outside_whatsapp():
    messages = ["요즘 읽는 책은 <채식주의자>", "<어린 왕자>", "<사진 읽지 않음>"]
    chat = "".join(f"[참새] [오후 3:11] {message}\n" for message in messages)
    assert read_text(chat).text.split("\n\n") == messages[:2]


@pytest.mark.parametrize(
    "line", ["10:01:10 From Student{} Wren to Everyone: here", "Wren — Today at 6:1{} PM\nhere"]
)
def test_a_chat_is_detected_without_two_recurring_speakers(line):
    assert read_text("\n".join(map(line.format, range(4)))).text.split() == ["here"] * 4


def test_an_at_sign_inside_a_word_is_not_a_mention():
    text = "09/03/2025, 18:10 - Wren: my p@ss is new\n09/03/2025, 18:11 - Robin: good\n"
    assert read_text(text).text == "my p@ss is new\n\ngood"


def test_a_tab_separated_timetable_is_not_a_line_chat():
    rows = (f"09:0{index}\tHall {index % 2}\tWe open at five.\t{index}\n" for index in range(8))
    assert read_text("".join(rows)).format == "table"
