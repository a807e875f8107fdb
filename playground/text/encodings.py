"""Decoding of bytes to text, with encoding detection."""

import reprlib
from dataclasses import dataclass

import chardet

from playground.errors import PlaygroundError
from playground.knobs import validate_type

ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-8-sig": "UTF-8 (BOM)",
    "utf-16": "UTF-16 (BOM)",
    "utf-16-le": "UTF-16 LE",
    "utf-16-be": "UTF-16 BE",
    "utf-32": "UTF-32 (BOM)",
    "cp949": "CP949 (EUC-KR)",
    "cp1252": "Windows-1252",
    "cp1250": "Windows-1250",
    "cp1251": "Windows-1251",
    "cp1254": "Windows-1254",
    "cp932": "Shift-JIS",
    "euc_jis_2004": "EUC-JP",
    "gb18030": "GB 18030",
    "big5hkscs": "Big5",
    "ascii": "ASCII",
}
"""The display name of each codec in the encoding menu, by its Python name."""


@dataclass(frozen=True)
class DecodedText:
    """A decoded text and its encoding."""

    text: str
    encoding: str
    """The `encoding` argument of `decode_bytes`, or else the Python codec that chardet detected."""


def decode_bytes(data: bytes, name: str = "data", encoding: str | None = None) -> DecodedText:
    """Decode `data` with `encoding`, or with the detected one. `name` is the filename in errors."""
    data = bytes(data) if isinstance(data, bytearray | memoryview) else data
    validate_type(bytes, "data", data, 'b"I am Sam."')
    result = chardet.detect(data, max_bytes=len(data) + 1, prefer_superset=True, compat_names=False)
    if not result["encoding"] and result["mime_type"] != "application/octet-stream":
        raise PlaygroundError("text.not_text", name=name, kind=result["mime_type"])
    encoding = encoding or result["encoding"]
    if not encoding:
        raise PlaygroundError("text.binary", name=name)
    try:
        return DecodedText(data.decode(encoding), encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        label = ENCODINGS.get(encoding, encoding)
        raise PlaygroundError("text.undecodable", name=name, encoding=label, line=line) from None
    except (LookupError, TypeError, ValueError):
        raise PlaygroundError("text.unknown_encoding", value=reprlib.repr(encoding)) from None
