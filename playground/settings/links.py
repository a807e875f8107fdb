"""Encode settings as the code in a link, and decode it. docs/links.md describes the format."""

import base64
import hashlib
import json
import re
import zlib
from dataclasses import dataclass, field, replace
from typing import Any, Self

from playground.errors import PlaygroundError
from playground.settings import migration
from playground.settings.clamping import ClampedValue, clamp_to_limit
from playground.settings.custom_lesson import CustomLesson
from playground.settings.limits import LIMITS
from playground.settings.serialization import (
    TextsByFingerprint,
    deserialize_value,
    serialize_value,
    validate_settings,
)
from playground.settings.settings import Settings
from playground.settings.texts import Text, compute_fingerprint
from playground.settings.views import PAGES, Views

FORMAT_VERSION = 1
QUERY_PARAMETER = "s"
FRAGMENT_MARKER = "fragment"
"""The query value when the code is in the fragment, so that a lost fragment is detected."""

MAX_QUERY_BYTES = 8_000
MAX_FRAGMENT_BYTES = 1_000_000
_MAX_HEADER_BYTES = 2_000_000
"""The size of the settings without texts: far above what the app writes, yet fast to validate."""

_CODE_PATTERN = re.compile(r"([0-9]{1,6})\.([A-Za-z0-9_-]+)\.([0-9a-f]{8})")


@dataclass(frozen=True)
class Link:
    """A page and its settings, which can be encoded as a URL.

    Args:
        page: The name of the page, one of `PAGES`.
        settings: The settings with which the page opens.
        clamped_values: The values that `from_code` reduced to this server's limits. Defaults to
            none, and is ignored in comparisons.

    Examples:
        >>> from playground.settings import Settings
        >>> from playground.settings.links import Link
        >>> link = Link("heatmap", Settings().with_text("I am Sam."))
        >>> Link.from_code(link.to_code(link.list_texts())) == link
        True
    """

    page: str
    settings: Settings
    clamped_values: tuple[ClampedValue, ...] = field(default=(), compare=False)

    def list_texts(self) -> list[Text]:
        """Return the user's texts in the settings, shortest first."""
        texts: TextsByFingerprint = {}
        serialize_value(self.settings, texts)
        return sorted(texts.values(), key=lambda text: len(text.content))

    def list_missing_texts(self) -> list[Text]:
        """Return the texts for which the link has a fingerprint but no content."""
        return [text for text in self.list_texts() if not text]

    def resolve_texts(self, *texts: Text) -> Self:
        """Return a copy with the content of each of `texts` whose fingerprint it refers to."""
        texts_by_fingerprint: TextsByFingerprint = {}
        serialized_settings = serialize_value(self.settings, texts_by_fingerprint)
        texts_by_fingerprint |= {text.fingerprint: text for text in texts}
        return replace(
            self, settings=deserialize_value(Settings, serialized_settings, texts_by_fingerprint)
        )

    def merge_settings(self, visitor_settings: Settings) -> Settings:
        """Return the link's settings merged with the draft and the views of `visitor_settings`.

        A visitor's view is kept if the link has that view at its defaults, except for the link's
        page and the lesson in progress.
        """
        settings, default_views = self.settings, Views()
        visitor_views = (
            visitor_settings.replace_source(settings.source)
            .replace_strategies(settings.strategies)
            .views
        )
        retained_views = {
            page: getattr(visitor_views, page)
            for page in PAGES
            if page not in (self.page, "lessons")
            and getattr(settings.views, page) == getattr(default_views, page)
        }
        return replace(
            settings, views=replace(settings.views, **retained_views), draft=visitor_settings.draft
        )

    def to_code(self, texts: list[Text]) -> str:
        """Return the code with the content of `texts`, and only the fingerprint of any other."""
        code = _encode_link(self, texts, None)
        assert code is not None
        return code

    def address(self, base: str) -> "Address":
        """Build the URL of the link, with as many of its texts as fit, shortest first.

        Args:
            base: The URL of the app, including any base path.

        Returns:
            An `Address`. Its `url` has the code in the query if it is then shorter than
            `MAX_QUERY_BYTES`, and otherwise in the fragment.

        Examples:
            >>> from playground.settings import Settings
            >>> from playground.settings.links import Link
            >>> Link("heatmap", Settings()).address("http://localhost:8501").url[:34]
            'http://localhost:8501/heatmap?s=1.'
        """
        prefix = f"{base.rstrip('/')}/{self.page}?{QUERY_PARAMETER}="
        included_texts = self.list_texts()
        omitted_texts: list[Text] = []
        max_length = MAX_FRAGMENT_BYTES - len(prefix) - len(FRAGMENT_MARKER) - 1
        while (
            code := _encode_link(self, included_texts, max_length if included_texts else None)
        ) is None:
            omitted_texts.append(included_texts.pop())
        is_in_query = len(prefix) + len(code) < MAX_QUERY_BYTES
        url = prefix + code if is_in_query else f"{prefix}{FRAGMENT_MARKER}#{code}"
        return Address(url, is_in_query, tuple(included_texts), tuple(omitted_texts))

    @classmethod
    def from_code(cls, code: str) -> Self:
        """Decode `code`, clamping its values to the limits.

        Raises:
            PlaygroundError: If `code` is corrupt, too large, invalid or from a newer release.
        """
        header, *contents = _decompress_code(code).split(b"\xff", 100)
        clamped_values: list[ClampedValue] = []
        try:
            document: Any = json.loads(header[:_MAX_HEADER_BYTES])
            page, serialized_settings = document["page"], document["settings"]
            texts = dict(_decode_text(content, clamped_values) for content in contents)
        except (ValueError, KeyError, TypeError, RecursionError):
            raise PlaygroundError("links.damaged") from None
        if page not in PAGES:
            raise PlaygroundError("links.newer")
        settings = deserialize_value(Settings, serialized_settings, texts, clamped_values)
        if migration.is_legacy_format(serialized_settings):
            settings = migration.reset_legacy_defaults(settings, page)
        return cls(page, settings, tuple(clamped_values))


@dataclass(frozen=True)
class Address:
    """The URL of a link, and the texts that it contains.

    Attributes:
        url: The complete URL.
        is_in_query: Whether the code is in the query, as opposed to the fragment.
        included_texts: The texts whose content is in the URL.
        omitted_texts: The texts that did not fit, which the recipient is asked to provide.
    """

    url: str
    is_in_query: bool
    included_texts: tuple[Text, ...]
    omitted_texts: tuple[Text, ...]


def build_share_link(page: str, settings: Settings) -> Link:
    """Return the link to `page`, without the other pages' views and without the draft."""
    page_settings = replace(settings, views=settings.views.keep_page(page), draft=CustomLesson())
    return Link(page, validate_settings(page_settings))


def _decode_text(content: bytes, clamped_values: list[ClampedValue]) -> tuple[str, Text]:
    """Return the header's fingerprint for `content`, and the text truncated to `text_bytes`."""
    clamped_content = clamp_to_limit("text_bytes", content, clamped_values)
    if len(clamped_content) == len(content):
        text = Text(content.decode())
        return text.fingerprint, text
    return compute_fingerprint(content.decode()), Text(clamped_content.decode(errors="ignore"))


def _encode_link(link: Link, texts: list[Text], max_length: int | None) -> str | None:
    """Return the code, or `None` as soon as it is known to be longer than `max_length`."""
    document = {"page": link.page, "settings": serialize_value(link.settings, {})}
    header = json.dumps(document, ensure_ascii=False, separators=(",", ":"))
    # The byte 0xFF never occurs in UTF-8, so it separates the texts without escaping.
    data = b"\xff".join([header.encode(), *(text.content.encode() for text in texts)])
    if max_length is not None and len(data) > LIMITS.link_bytes:
        return None
    compressor, compressed, chunk_size = zlib.compressobj(), b"", 1 << 20
    for start in range(0, len(data), chunk_size):
        compressed += compressor.compress(data[start : start + chunk_size])
        if max_length is not None and len(compressed) > max_length:
            return None
    body = base64.urlsafe_b64encode(compressed + compressor.flush()).decode().rstrip("=")
    code = f"{FORMAT_VERSION}.{body}.{_compute_checksum(f'{FORMAT_VERSION}.{body}')}"
    return code if max_length is None or len(code) <= max_length else None


def _decompress_code(code: str) -> bytes:
    match = _CODE_PATTERN.fullmatch(code.strip())
    if match is None or match[3] != _compute_checksum(f"{match[1]}.{match[2]}"):
        raise PlaygroundError("links.damaged")
    if int(match[1]) != FORMAT_VERSION:
        raise PlaygroundError("links.newer")
    decompressor = zlib.decompressobj()
    try:
        compressed = base64.urlsafe_b64decode(match[2] + "==")
        data = decompressor.decompress(compressed, LIMITS.link_bytes + 1)
    except (ValueError, zlib.error):
        raise PlaygroundError("links.damaged") from None
    LIMITS.check_limit("link_bytes", len(data))
    if not decompressor.eof:
        raise PlaygroundError("links.damaged")
    return data


def _compute_checksum(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]
