"""Detection of app-generated text under a person's name: attachments, polls, calls and events."""

import re
from collections import Counter
from collections.abc import Container

from playground.text.formats.chats.messages import MENTION, Conversation

_EXTENSION = (
    r"\.(?i:jpe?g|png|gif|webp|heic|mp[34]|m4a|mov|3gp|opus|ogg|aac|amr|wav|vcf|pdf|txt|csv|zip"
    r"|apk|hwpx?|docx?|xlsx?|pptx?)"
)
_ATTACHMENT_LABEL = re.compile(rf": [^\s:]{{1,100}}{_EXTENSION}( \([^()\n]{{1,40}}\))$", re.M)
_ENGLISH_LABEL = " (file attached)"
_MARKED_PLACEHOLDER = " <attached: >"
# WhatsApp prefixes its own text with a left-to-right mark, and isolates the name in a mention.
_MARKED_NOTICE = re.compile(
    r": \u200e(?![@\u202a]).*+"
    r"(?:(?:\n[^\u200e\[\n].*+)?(?:\n\u200e[^\[\d\n].*+)++)?"  # A poll's question and options.
)
_MARKED_ATTACHMENT = re.compile(r"(?m)^(\u200e\[.{1,140}?: [^\u200e\n]*+)\u200e(?!@).*")
_MARKED_MENTION = re.compile(r"@\u2068[^\u2068\u2069\n]*+\u2069")

# "<Media omitted>" in any language. In other apps this is a title, as Korean writes one.
_WHATSAPP_PLACEHOLDER = re.compile(r"<(?=[^<>]*?[^!-~])[^<>]++>")
_PLACEHOLDER = re.compile(
    rf"""(?x) <(?:attached:\ |(?:사진|동영상)\ 읽지\ 않음)>
      | .*\ \((?:file\ attached|파일\ 첨부됨)\)
      | [^\s/]+{_EXTENSION}(?:\ <[^<>]*>)?
      | .{{1,200}}{_EXTENSION}\ (?:•\ .{{0,40}}?)?(?:<[^<>]*>|document\ omitted)
      | (?:image|video|video\ note|audio|sticker|GIF|document|Contact\ card)\ omitted
      | \w+\ ?:\ https://(?:maps\.google\.com/\?q=|foursquare\.com/v/)\S+
      | This\ message\ was\ deleted\.? | You\ deleted\ this\ message\.? | null
      | Messages\ and\ calls\ are\ end-to-end\ encrypted\..*
      | Missed\ (?:voice|video)\ call | location:\ http.* | live\ location\ shared
      | 사진(?:\ \d+장)? | 동영상 | \(?이모티콘\)? | 음성메시지 | 스티커
      | (?:파일|지도|연락처|샵검색|File)\ ?:\ .*
      | 삭제된\ 메시지입니다\.? | (?:보이스톡|페이스톡)\ ?(?:해요|취소|부재중|응답없음|[\d:]+)\.?
      | (?:\d+\ )?[Pp]hotos? | Videos? | Emoticons? | Stickers | Voice\ Note
      | 画像 | 動画 | スタンプ
    """
)
# After a caption, "<attached: a.jpg>"; after a message, "<This message was edited>".
_SUFFIX = re.compile(
    r"""(?mx) \ <(?: [^\W\d]+\ ?:\ [^<>\n]* | [^\W\d]+(?:\ [^\W\d]+){2,}\.?
                   | [^\x00-\x7f]{4,}+(?:\ [^\x00-\x7f]++)*+\.? )>$"""
)
_POLL = re.compile(
    r"""(?x) [^\s:]++\ ?:.*+\n (?:.*+\n)??                             # POLL:, and the question
        ([^\s:]++\ ?:\ ) .*\([^()\d\n]*+\d[^()\n]*+\)                  # OPTION: Tea (2 votes)
        (?:\n\1.*\))++ (?=\n|\Z)"""
)
_KAKAOTALK_EVENT = re.compile(
    r"""(?x) .{1,80}?님[이을]\ (?:.*님을\ )?
        (?:들어왔|나갔|내보냈|초대했|초대하였|부?방장이\ 되었|부방장에서\ 해제되었)습니다.*
      | 방장이\ .*님으로\ 변경되었습니다\.? | 채팅방\ 관리자가\ 메시지를\ 가렸습니다\.?
      | 메시지가\ 삭제되었습니다\.?
      | .{1,80}\ (?:joined|left|has\ been\ removed\ from|invited\ .+\ to)\ this\ chatroom\.?
    """
)
_INVITATION = re.compile(r"(.{1,80}?) invited (.+)\.")
_PRONOUN = re.compile("(?i)i|you|s?he|we|they|me|us|him|her|them|(?:every|some|no)(?:one|body)")
DISCORD_EVENT = re.compile(
    r"""(?x) (?:Added|Removed)\ (?:a\ recipient|.{1,80}\ (?:to|from)\ the\ group)\.
      | (?:Left\ the\ group|Joined\ the\ server|Pinned\ a\ message|Started\ a\ thread)\.
      | Started\ a\ call\ that\ lasted\ [\d,]+\ minutes\.
      | Changed\ the\ channel\ (?:name:\ .*|name\.|icon\.) | .{1,80}'s\ poll\ .*has\ closed\.
    """
)
"""What DiscordChatExporter writes in place of a system message."""
DISCORD_ANNOTATION = re.compile(
    r"(?ms)^\{(?:Attachments|Embed|Stickers|Reactions|Forwarded Message)\}$.*"
)
TELEGRAM_ANNOTATION = re.compile(r"\A(?:\[.{1,200}\](?:\n|\Z))++")  # [In reply to Ann]
LINE_EVENT = re.compile(
    r"""(?x) \[[^\[\]\n]{1,30}\] | ☎.*                                  # [Sticker]; a call
      | \[(?:File|Album|Contact|Location|파일|앨범|연락처|위치\ ?정보
            |ファイル|アルバム|連絡先|位置情報)\].*
      | unsent\ a\ message\. | (?:joined|left|(?:added|invited)\ .+\ to)\ the\ (?:group|chat)\.
    """
)
# What follows the sender's name, or "You", in a notice of Messenger or Instagram.
_META_PREDICATE = re.compile(
    r"""(?x) \ (?: (?:sent|shared)\ (?:an?|\d+)\ (?:attachment|link|photo|video|sticker|GIF
                      |voice\ message|live\ location|location|story|post|reel)s?\.
                 | (?:left|joined|created|named)\ the\ (?:group|(?:video\ )?(?:call|chat))\b.*\.
                 | (?:added|removed)\ .*\ (?:to|from)\ the\ (?:group|chat|poll)\.
                 | (?:set|changed|cleared)\ (?:the|your|his|her|their)\ (?:own\ |group\ |chat\ )?
                   (?:nickname|theme|emoji|photo|name|quick\ reaction)\b.*\.
                 | (?:started|missed)\ (?:an?|your)\ (?:video\ |audio\ )?(?:call|chat)\b.*
                 | (?:liked|pinned|unsent)\ a\ message\.? | created\ a\ poll:\ .*
                 | (?:voted\ for|changed\ \w+\ vote\ to)\ .*\ in\ the\ poll\b.*
                 | reacted\ \S+\ to\ your\ message\.? )
      | 님이\ .*습니다\.
    """
)
_META_REACTION = re.compile(r"Liked a message|Reacted \S+ to your message")


def standardize_placeholders(text: str) -> str:
    """Rewrite the spans that WhatsApp delimits with direction marks, before normalisation.

    `normalize_text` would delete the marks.
    """
    if "\u2068" in text:
        text = _MARKED_MENTION.sub(MENTION, text)
    if "\u200e" in text:
        text = _MARKED_NOTICE.sub(f":{_MARKED_PLACEHOLDER}", text)
        text = _MARKED_ATTACHMENT.sub(lambda match: match[1].rstrip() + _MARKED_PLACEHOLDER, text)
    return text


def translate_attachment_labels(text: str) -> str:
    """Replace the label that most often follows a bare file name with WhatsApp's English one.

    That identifies the label in any language, also after a file name that contains spaces.
    """
    for label, _ in Counter(_ATTACHMENT_LABEL.findall(text)).most_common(1):
        text = f"{text}\n".replace(f"{label}\n", f"{_ENGLISH_LABEL}\n")
    return text


def add_text_message(
    conversation: Conversation, speaker: str, body: str, *, is_whatsapp: bool = False
) -> None:
    """Add the normalised `body` of a text export, without its placeholder. A caption is kept."""
    text = body = body.strip()
    first_line, _, remainder = body.partition("\n")
    if _PLACEHOLDER.fullmatch(first_line) or (
        is_whatsapp and _WHATSAPP_PLACEHOLDER.fullmatch(first_line)
    ):
        # WhatsApp repeats a document's name, with or without its extension, as the caption.
        title, _, caption = remainder.partition("\n")
        text = caption if first_line.startswith((f"{title} (", f"{title}.")) else remainder
    elif remainder and (poll := _POLL.match(body)):
        text = body[poll.end() :]
    if text and text != body:
        conversation.add_notice()
    conversation.add_message(
        speaker, _SUFFIX.sub("", text) if is_whatsapp and ">" in text else text
    )


def is_kakaotalk_event(line: str, speakers: Container[str]) -> bool:
    """Return True for a notice that KakaoTalk's desktop apps write without a timestamp."""
    if ("습니다" in line or "chatroom" in line) and _KAKAOTALK_EVENT.fullmatch(line):
        return True
    invitation = _INVITATION.fullmatch(line) if " invited " in line else None
    if not invitation:
        return False
    names = [invitation[1], *re.split(",? and |, ?", invitation[2])]
    return all(name in speakers or _is_plausible_name(name) for name in names)


def _is_plausible_name(name: str) -> bool:
    words = name.split()
    if len(words) == 1:
        return not _PRONOUN.fullmatch(name)
    return not any(word[0].islower() for word in words)


def is_meta_event(speaker: str, text: str, *, has_attachment: bool = False) -> bool:
    """Return True for a notice of Messenger or Instagram, which their exports do not mark.

    A notice starts with the sender's name. In any language, the full name identifies one, and so
    does the first name beside an attachment. A first name alone may be a word, as in "Will do."
    """
    if "\n" in text:
        return False
    first_name = speaker.partition(" ")[0]
    if text.endswith(".") and (
        (first_name != speaker and text.startswith(f"{speaker} "))
        or (has_attachment and text.startswith(f"{first_name} "))
    ):
        return True
    for subject in (speaker, first_name, "You"):
        if text.startswith(subject) and _META_PREDICATE.fullmatch(text, len(subject)):
            return True
    return bool(_META_REACTION.fullmatch(text.rstrip()))
