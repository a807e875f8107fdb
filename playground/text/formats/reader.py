"""Dispatch of a file to the reader for its format."""

import gzip
import io
import math
import re
import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

from playground.errors import PlaygroundError
from playground.knobs import validate_type
from playground.text.encodings import decode_bytes
from playground.text.formats import chats, delimited, epub, excel, pdf, tables, word
from playground.text.formats.conllu import read_conllu
from playground.text.formats.detection import (
    SYNTAX_BY_EXTENSION,
    Syntax,
    detect_syntax,
    get_extension,
)
from playground.text.formats.document import Document, Selection, unify_line_ends
from playground.text.formats.html import read_html, unpack_mhtml
from playground.text.formats.markdown import read_markdown
from playground.text.formats.records import read_json
from playground.text.formats.subtitles import read_subtitles
from playground.text.normalization import normalize_nfc, normalize_text

_BINARY_EXTENSIONS = ("docx", "epub", "pdf", "xlsx")
_READABLE_EXTENSIONS = (*SYNTAX_BY_EXTENSION, *_BINARY_EXTENSIONS, "xls")
_COMPOUND_FILE_SIGNATURE = b"\xd0\xcf\x11\xe0"
"""The first bytes of Office files from before 2007, of encrypted Office files, and of HWP."""
_MHTML = re.compile(rb"(?i)(?:[\w-]+:.*\n(?:[ \t].*\n)*+){0,20}?Content-Type: *multipart/related")
_COMPRESSION_METHODS = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED
"""The supported methods. Others need optional Python modules, each with its own exceptions."""
_ARCHIVE_ERRORS = zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, ValueError


def read_document(
    data: bytes,
    name: str = "data",
    selection: Selection = Selection(),  # noqa: B008 (it is frozen)
    encoding: str | None = None,
    limit: float = math.inf,
) -> Document:
    """Return the prose of a file, detecting its format from `data` or else from `name`.

    A file that decompresses to more than `limit` bytes of text is rejected before it is fully read.
    """
    file = _File(data, name, selection, encoding, limit)
    try:
        document = file.read_content()
    except PlaygroundError:
        raise
    except _ARCHIVE_ERRORS:
        raise PlaygroundError("files.damaged", name=name) from None
    file.check_size(len(document.text))
    if not document.text or document.text.isspace():
        raise PlaygroundError("files.no_text", name=name)
    return document


def read_file(
    path: str | PathLike[str],
    column: str | int | None = None,
    speakers: str | Iterable[str] | None = None,
    encoding: str | None = None,
    everything: bool = False,
) -> Document:
    r"""Extract the prose of a file in any format that docs/files.md lists.

    Args:
        path: The path of the file.
        column: The name or zero-based index of a table column, JSON field or subtitle track.
            Defaults to None: the column with the most prose, or the first track.
        speakers: The name or names of the speakers whose messages to read from a chat. Defaults
            to None, for all speakers.
        encoding: The name of a Python codec. Defaults to None, which detects the encoding.
        everything: Whether to read a text file verbatim, markup included, and all visible text of
            an HTML file, menus included. Defaults to False.

    Returns:
        A `Document` with the untokenised `text`, the file's `columns` and `speakers`, and the
        counts of what was `left_out`.

    Raises:
        PlaygroundError: If the file is unreadable, damaged, unsupported or without text, it has
            no such `column` or `speakers`, or an argument has the wrong type.

    Examples:
        >>> from pathlib import Path
        >>> from playground.text.formats import read_file
        >>> _ = Path("reviews.csv").write_text("stars,review\n5,It works well.\n")
        >>> document = read_file("reviews.csv")
        >>> document.columns, document.text
        (('stars', 'review'), 'It works well.')
    """
    validate_type(str | PathLike, "path", path, '"story.docx"')
    validate_type(Iterable | None, "speakers", speakers, '["Sam"]')
    validate_type(bool, "everything", everything, "True")
    names = [speakers] if isinstance(speakers, str) else speakers
    speaker_names = None if names is None else tuple(normalize_nfc(str(name)) for name in names)
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise PlaygroundError("files.unreadable", name=path, reason=error.strerror) from None
    name = Path(path).name
    document = read_document(data, name, Selection(column, speaker_names, everything), encoding)
    if document.format == "arpa":
        raise PlaygroundError("files.arpa", name=name)
    if column is not None and not document.columns:
        raise PlaygroundError("files.not_that_kind", option="column=", name=name)
    if speakers is not None and not document.speakers:
        raise PlaygroundError("files.not_that_kind", option="speakers=", name=name)
    return document


def read_text(
    text: str,
    name: str = "text",
    selection: Selection = Selection(),  # noqa: B008
    syntax: Syntax = "text",
) -> Document:
    """Return the prose of `text`, parsed as `syntax` or, for "text", as the detected syntax."""
    if not text or text.isspace() or (selection.everything and syntax not in ("html", "arpa")):
        return Document("text", text)
    match detect_syntax(text) if syntax == "text" else syntax:
        case "text" | "arpa" as document_format:
            return Document(document_format, text)
        case "latex" | "xml" as markup:
            raise PlaygroundError(f"files.markup.{markup}", name=name)
        case "chat":
            return chats.read_transcript(text, selection)
        case "conllu":
            return read_conllu(unify_line_ends(text), name)
        case "html":
            chat = None if selection.everything else chats.read_html(text, selection)
            return chat or read_html(normalize_text(text), selection)
        case "json":
            return read_json(text, name, selection)
        case "markdown":
            return read_markdown(normalize_text(text.expandtabs(4)))
        case "subtitles":
            return read_subtitles(normalize_text(text), name, selection)
        case "table":
            return tables.read_sheets({name: delimited.parse_rows(text, name)}, selection)


@dataclass(frozen=True)
class _File:
    """A file or an archive member, with the options for reading it."""

    data: bytes
    name: str
    selection: Selection
    encoding: str | None
    max_bytes: float
    is_archive_member: bool = False

    def read_content(self) -> Document:
        """Detect the format and call its reader."""
        data, name, extension = self.data, self.name, get_extension(self.name)
        if data.startswith(b"HWP Document File"):
            raise PlaygroundError("files.hwp", name=name)
        if data.startswith(b"{\\rtf"):
            raise PlaygroundError("files.rtf", name=name)
        if data.startswith(_COMPOUND_FILE_SIGNATURE):
            return self._read_compound_file()
        if data[:1024].lstrip().startswith(b"%PDF-"):
            return pdf.read_pdf(data, name, self.check_size)
        if data.startswith(b"PK\x03\x04"):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                return self._read_zip(archive)
        if data.startswith(b"\x1f\x8b") and not self.is_archive_member:
            size = -1 if self.max_bytes == math.inf else int(self.max_bytes) + 1
            decompressed_data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(size)
            return self._read_member(decompressed_data, name[:-3] if extension == "gz" else name)
        if data and extension in (*_BINARY_EXTENSIONS, "zip"):
            raise PlaygroundError("files.damaged", name=name)
        syntax = SYNTAX_BY_EXTENSION.get(extension, "text")
        if _MHTML.match(data, 0, 10_000):
            data, syntax = unpack_mhtml(data), "html"
        decoded = decode_bytes(data, name, self.encoding)
        document = read_text(decoded.text, name, self.selection, syntax)
        return replace(document, encoding=decoded.encoding)

    def check_size(self, byte_count: int) -> None:
        """Raise PlaygroundError if `byte_count` exceeds `max_bytes`."""
        if byte_count > self.max_bytes:
            raise PlaygroundError("files.inflates", name=self.name, megabytes=self.max_bytes / 1e6)

    def _read_compound_file(self) -> Document:
        """Read an OLE compound file, whose stream names identify its format."""
        if b"HWP Document File" in self.data:
            raise PlaygroundError("files.hwp", name=self.name)
        if "EncryptedPackage".encode("utf-16-le") in self.data:
            raise PlaygroundError("files.locked", name=self.name)
        if "WordDocument".encode("utf-16-le") in self.data:
            raise PlaygroundError("files.old_word", name=self.name)
        return self._read_workbook()

    def _read_zip(self, archive: zipfile.ZipFile) -> Document:
        members = {member.filename: member for member in archive.infolist()}
        roots = {path.partition("/")[0] for path in members}
        if "Contents/content.hpf" in members:
            raise PlaygroundError("files.hwp", name=self.name)
        if any(member.flag_bits & 1 for member in members.values()):
            raise PlaygroundError("files.locked", name=self.name)
        if any(member.compress_type not in _COMPRESSION_METHODS for member in members.values()):
            raise PlaygroundError("files.compression", name=self.name)
        if "[Content_Types].xml" in members and roots & {"word", "xl"}:
            return (
                word.read_word(self.data, self.name) if "word" in roots else self._read_workbook()
            )
        if epub.CONTAINER_PATH in members:
            return epub.read_epub(self.data, self.name, self.check_size)
        readable_paths = [
            path
            for path in members
            if get_extension(path) in _READABLE_EXTENSIONS and not path.startswith("__MACOSX")
        ]
        # A chat archive has one text file with the messages. Its other files are attachments.
        paths = [path for path in readable_paths if get_extension(path) == "txt"] or readable_paths
        if len(paths) != 1 or self.is_archive_member or roots & {"mimetype", "[Content_Types].xml"}:
            raise PlaygroundError("files.archive", name=self.name)
        self.check_size(members[paths[0]].file_size)
        return self._read_member(archive.read(paths[0]), paths[0])

    def _read_workbook(self) -> Document:
        return tables.read_sheets(excel.parse_sheets(self.data, self.name), self.selection)

    def _read_member(self, data: bytes, name: str) -> Document:
        self.check_size(len(data))
        return replace(self, data=data, name=name, is_archive_member=True).read_content()
