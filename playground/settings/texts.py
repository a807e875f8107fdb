"""Long texts in the settings, identified by a fingerprint."""

import dataclasses
import hashlib
from dataclasses import dataclass
from typing import Self

from playground.settings.limits import LIMITS
from playground.text.normalization import normalize_nfc, replace_surrogates


@dataclass(frozen=True)
class Text:
    """Pasted or uploaded text. It is hashed once, and then compared by its fingerprint."""

    content: str = dataclasses.field(default="", compare=False, repr=False)
    fingerprint: str = dataclasses.field(init=False)

    def __post_init__(self) -> None:
        try:
            data = self.content.encode()
        except UnicodeEncodeError:
            object.__setattr__(self, "content", replace_surrogates(self.content))
            data = self.content.encode()
        LIMITS.check_limit("text_bytes", len(data))
        object.__setattr__(self, "fingerprint", compute_fingerprint(self.content))

    def __bool__(self) -> bool:
        return bool(self.content)

    @classmethod
    def from_fingerprint(cls, text_fingerprint: str) -> Self:
        """Return a placeholder that has `text_fingerprint` and no content."""
        text = cls()
        object.__setattr__(text, "fingerprint", text_fingerprint)
        return text


def compute_fingerprint(text: str) -> str:
    """Return 32 hex digits of SHA-256, equal for a pasted `text` and the same text in a file.

    It ignores a byte-order mark, the newline style, outer newlines and the normalization form.
    """
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").strip("\n")
    return hashlib.sha256(normalize_nfc(text).encode()).hexdigest()[:32]
