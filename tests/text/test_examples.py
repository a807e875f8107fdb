import hashlib
import os
import select
import shutil
import socket
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

import playground_ui.locale  # noqa: F401  The examples are described in its catalogue.
from playground.catalogue import format_message
from playground.errors import PlaygroundError
from playground.progress import listen_to_progress
from playground.text import EXAMPLES, START
from playground.text.examples import downloads

NAMES_EXAMPLE = EXAMPLES["names"]
BUNDLED_NAMES = [name for name, example in EXAMPLES.items() if not example.source]


@pytest.fixture(autouse=True)
def mirror(tmp_path, monkeypatch):
    """Return an empty directory that is both the mirror and `NLTK_DATA`. The cache is empty."""
    directory = tmp_path / "mirror"
    directory.mkdir()
    monkeypatch.setattr(downloads, "_DEFAULT_DATA_DIRECTORIES", [])
    monkeypatch.setenv("NLTK_DATA", str(directory))
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("PLAYGROUND_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PLAYGROUND_NLTK_INDEX", (directory / "index.xml").as_uri())
    return directory


def write_names_package(mirror, url=None):
    path = mirror / "package.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("names/female.txt", "Ada\n")
        archive.writestr("names/male.txt", "Bo\n")
    data = path.read_bytes()
    (mirror / "index.xml").write_text(
        f'<nltk_data><packages><package id="names" subdir="corpora" url="{url or path.as_uri()}"'
        f' size="{len(data)}" unzipped_size="7" unzip="1"'
        f' checksum="{hashlib.md5(data).hexdigest()}"'
        f' sha256_checksum="{hashlib.sha256(data).hexdigest()}"/></packages></nltk_data>'
    )
    return path


def load_names_text(listener):
    with listen_to_progress(listener):
        return NAMES_EXAMPLE.text()


@pytest.fixture
def silent_server():
    """Yield a loopback socket that sends nothing, and its URL."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server, f"http://127.0.0.1:{server.getsockname()[1]}/file"


@pytest.fixture
def mirror_url(mirror, monkeypatch):
    """Serve `mirror` over HTTP on the loopback interface."""
    handler = partial(SimpleHTTPRequestHandler, directory=mirror)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("PLAYGROUND_NLTK_INDEX", f"{url}/index.xml")
        yield url
        server.shutdown()


def find_continuations(example):
    corpus = example.corpus()
    prompt = corpus.reading.tokens(example.prompt)
    return {tuple(corpus[index]) for index in corpus.find_sentences([START, *prompt])}


@pytest.mark.parametrize("name", BUNDLED_NAMES)
def test_a_bundled_example_is_ready_and_branches_after_its_prompt(name):
    example = EXAMPLES[name]
    assert example.is_ready()
    assert len(example.corpus()) == len(example.text().splitlines())
    assert len(find_continuations(example)) > 1
    assert "Model-written" in format_message(f"examples.{name}.terms")


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_example_is_described_in_both_languages(name):
    for entry in ("title", "about", "terms"):
        key = f"examples.{name}.{entry}"
        assert format_message(key, "en") != format_message(key, "ko")


def test_nltk_corpora_are_read_from_the_nltk_data_directory(outside, mirror):
    (mirror / "corpora").mkdir(mode=0o700)
    for package in outside.get_path("nltk_data/corpora").iterdir():
        shutil.copyfile(package, mirror / "corpora" / package.name)
    brown = [" ".join(sentence) for sentence in EXAMPLES["brown"].corpus()]
    assert brown == outside.read_text("brown.tokens.txt.gz").splitlines()
    assert len(NAMES_EXAMPLE.corpus()) == 5001 + 2943
    assert EXAMPLES["alice"].corpus()[0][0] == "CHAPTER"
    for name in ("alice", "hamlet", "names", "udhr_ko"):
        assert len(find_continuations(EXAMPLES[name])) > 10
    # The published digests must suffice to validate the cache: 1.0.0 wrote no digest files.
    shutil.rmtree(mirror / "corpora")
    for digest_path in mirror.with_name("cache").glob("*.sha256"):
        digest_path.unlink()
    assert all(example.text() for example in EXAMPLES.values())


def test_a_download_reports_progress_and_is_cached(mirror, mirror_url):
    package = write_names_package(mirror, f"{mirror_url}/package.zip")
    assert not NAMES_EXAMPLE.is_ready()
    fractions = []
    assert load_names_text(fractions.append).split() == ["Ada", "Bo"]
    assert (fractions[0], fractions[-1]) == (0, 1)
    assert fractions == sorted(fractions)
    package.unlink()
    assert NAMES_EXAMPLE.is_ready()
    assert list(NAMES_EXAMPLE.corpus()) == [["a", "d", "a"], ["b", "o"]]


def test_concurrent_callers_share_one_download(mirror, monkeypatch):
    write_names_package(mirror)
    fractions, fetch_calls, fetch_text = [], [], downloads._fetch_text
    monkeypatch.setattr(
        downloads, "_fetch_text", lambda *args: fetch_calls.append(args) or fetch_text(*args)
    )
    with ThreadPoolExecutor(4) as executor:
        texts = set(executor.map(load_names_text, [fractions.append] * 4))
    assert [text.split() for text in texts] == [["Ada", "Bo"]]
    assert len(fetch_calls) == 1


@pytest.mark.parametrize(
    "corrupt_mirror",
    [
        lambda package: package.with_name("index.xml").unlink(),
        lambda package: package.with_name("index.xml").write_text("<p>Log in to the Wi-Fi"),
        lambda package: package.with_name("index.xml").write_text("<nltk_data/>"),
        lambda package: package.unlink(),
        lambda package: package.write_bytes(package.read_bytes()[:50]),
        lambda package: package.write_bytes(package.read_bytes() + b" "),
    ],
    ids=["no server", "login page", "not listed", "no package", "truncated", "wrong checksum"],
)
def test_a_failed_download_raises_and_can_be_retried(mirror, corrupt_mirror):
    corrupt_mirror(write_names_package(mirror))
    with pytest.raises(PlaygroundError, match="could not be downloaded"):
        NAMES_EXAMPLE.text()
    assert not NAMES_EXAMPLE.is_ready()
    write_names_package(mirror)
    assert NAMES_EXAMPLE.text().split() == ["Ada", "Bo"]


def test_an_unresponsive_index_server_times_out(silent_server, monkeypatch):
    monkeypatch.setenv("PLAYGROUND_NLTK_INDEX", silent_server[1])
    monkeypatch.setattr(downloads, "_SOCKET_TIMEOUT_SECONDS", 0.05)
    with pytest.raises(PlaygroundError, match=r"sent nothing for 0\.05 seconds"):
        NAMES_EXAMPLE.text()


def test_a_download_that_stalls_half_way_times_out(mirror, silent_server, monkeypatch):
    server, url = silent_server
    write_names_package(mirror, url)
    monkeypatch.setattr(downloads, "_SOCKET_TIMEOUT_SECONDS", 0.3)
    with ThreadPoolExecutor(1) as executor:
        future = executor.submit(NAMES_EXAMPLE.text)
        with server.accept()[0] as connection:
            connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\nPK")
            with pytest.raises(PlaygroundError, match="stalled"):
                future.result()
    assert not NAMES_EXAMPLE.is_ready()


def test_a_stalled_download_can_be_cancelled_and_releases_its_lock(mirror, silent_server):
    server, url = silent_server
    write_names_package(mirror, url)

    def cancel_when_connected(fraction):
        if select.select([server], [], [], 0)[0]:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        load_names_text(cancel_when_connected)
    write_names_package(mirror)
    assert NAMES_EXAMPLE.text().split() == ["Ada", "Bo"]


def test_an_unsupported_index_scheme_is_a_failed_download(monkeypatch):
    monkeypatch.setenv("PLAYGROUND_NLTK_INDEX", "gopher:index.xml")
    with pytest.raises(PlaygroundError, match=r"could not be downloaded.*names\.zip"):
        NAMES_EXAMPLE.text()


def test_nltk_data_is_searched_past_a_damaged_archive(mirror, tmp_path, monkeypatch):
    shutil.unpack_archive(write_names_package(mirror), tmp_path / "unpacked/corpora")
    (mirror / "index.xml").unlink()
    (mirror / "corpora").mkdir()
    (mirror / "corpora/names.zip").write_bytes(b"PK")
    monkeypatch.setenv("NLTK_DATA", f"{mirror}{os.pathsep}{tmp_path / 'unpacked'}")
    assert NAMES_EXAMPLE.text().split() == ["Ada", "Bo"]


@pytest.mark.parametrize("corrupt_data", [b"", b"Ada\n", b"Ada\n\nB\xec\x98", b"Eve\n\nBo\n"])
@pytest.mark.parametrize("has_digest", [True, False])
def test_a_damaged_cache_file_is_fetched_again(mirror, tmp_path, corrupt_data, has_digest):
    write_names_package(mirror)
    expected = NAMES_EXAMPLE.text()
    (tmp_path / "cache/names.txt").write_bytes(corrupt_data)
    if not has_digest:
        (tmp_path / "cache/names.sha256").unlink()
    assert NAMES_EXAMPLE.text() == expected == (tmp_path / "cache/names.txt").read_text()


def test_a_cancelled_download_releases_its_lock(mirror):
    def cancel_after_start(fraction):
        if fraction:
            raise KeyboardInterrupt

    write_names_package(mirror)
    with pytest.raises(KeyboardInterrupt):
        load_names_text(cancel_after_start)
    assert NAMES_EXAMPLE.text().split() == ["Ada", "Bo"]


def test_a_corpus_loads_when_the_cache_is_not_writable(mirror, monkeypatch):
    monkeypatch.setenv("PLAYGROUND_CACHE", str(write_names_package(mirror) / "under a file"))
    assert NAMES_EXAMPLE.text().split() == ["Ada", "Bo"]
    assert not NAMES_EXAMPLE.is_ready()
