"""A reader for EPUB archives."""

import codecs
import io
import posixpath
from collections import Counter
from collections.abc import Callable, Iterator
from urllib.parse import unquote
from xml.etree import ElementTree
from zipfile import ZipFile

from playground import progress
from playground.errors import PlaygroundError
from playground.text.formats.document import Document, Omission
from playground.text.formats.html_parser import parse_page
from playground.text.normalization import normalize_text

CONTAINER_PATH = "META-INF/container.xml"
_ENCRYPTION_PATH = "META-INF/encryption.xml"


def read_epub(data: bytes, name: str, check_size: Callable[[int], None]) -> Document:
    """Return the paragraphs of the chapters in reading order.

    `check_size` is called with the text's length after each chapter. The standard fixes the
    encodings: UTF-8 for paths, and UTF-8 or UTF-16 for chapters.
    """
    archive = ZipFile(io.BytesIO(data), metadata_encoding="utf-8")
    try:
        paths = list(_iterate_chapter_paths(archive))
        if _list_encrypted_paths(archive).intersection(paths):
            raise PlaygroundError("files.drm", name=name)
        members = list(map(archive.getinfo, paths))
    except (KeyError, IndexError, ElementTree.ParseError):
        raise PlaygroundError("files.damaged", name=name) from None
    texts: list[str] = []
    text_length = 0
    omission_counts: Counter[Omission] = Counter()
    for member in progress.track_progress(members):
        content = archive.read(member)
        is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        markup = normalize_text(content.decode("utf-16" if is_utf16 else "utf-8"))
        page = parse_page(markup, keep_menus=True)  # A book's asides are its notes and boxes.
        texts += (paragraph.text for paragraph in page.paragraphs)
        omission_counts += page.omission_counts
        text_length += sum(len(paragraph.text) for paragraph in page.paragraphs)
        check_size(text_length)
    return Document("epub", "\n\n".join(texts), omission_counts)


def _iterate_chapter_paths(archive: ZipFile) -> Iterator[str]:
    """Yield the paths of the spine's documents, without pictures and the table of contents."""
    container = ElementTree.fromstring(archive.read(CONTAINER_PATH))
    package_path = container.findall(".//{*}rootfile")[0].attrib["full-path"]
    package = ElementTree.fromstring(archive.read(package_path))
    items = {item.get("id"): item for item in package.iterfind("{*}manifest/{*}item")}
    for reference in package.iterfind("{*}spine/{*}itemref"):
        item = items[reference.get("idref")]
        is_contents = "nav" in item.get("properties", "").split()
        if not is_contents and not item.get("media-type", "").startswith("image/"):
            path = posixpath.join(posixpath.dirname(package_path), unquote(item.attrib["href"]))
            yield posixpath.normpath(path)


def _list_encrypted_paths(archive: ZipFile) -> set[str]:
    """Return the paths in the encryption manifest. A DRM-free book lists obfuscated fonts there."""
    if _ENCRYPTION_PATH not in archive.namelist():
        return set()
    encryption = ElementTree.fromstring(archive.read(_ENCRYPTION_PATH))
    return {unquote(node.get("URI", "")) for node in encryption.iterfind(".//{*}CipherReference")}
