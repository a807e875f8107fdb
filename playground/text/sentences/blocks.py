"""Splitting of a long text into blocks, so that processing is cancellable and memory-bounded."""

from collections.abc import Iterator

from playground.progress import report_checkpoint

_BLOCK_LENGTH = 1 << 18


def split_blocks(
    text: str, separator: str, start_progress: float = 0, end_progress: float = 0
) -> Iterator[str]:
    """Yield `text` in blocks that end with `separator`, with a checkpoint before each."""
    start = 0
    while start < len(text):
        report_checkpoint(start_progress + (end_progress - start_progress) * start / len(text))
        index = text.find(separator, start + _BLOCK_LENGTH)
        end = len(text) if index < 0 else index + len(separator)
        yield text[start:end]
        start = end
