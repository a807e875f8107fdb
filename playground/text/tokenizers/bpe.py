"""Byte-pair encoding on characters: learning a ranked list of merges from word counts.

The `tokenizers` library learns and applies the merges. It works on code points, so each character
(grapheme cluster) is mapped to one code point, in sorted order. Among pairs of equal count it takes
the one whose parts have the lowest ids, so the result is deterministic.
"""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import repeat
from typing import Any, NamedTuple, Self

from playground.progress import scope_progress
from playground.size_checks import check_size
from playground.text.special_tokens import END, UNKNOWN
from playground.text.token_ids import iterate_with_checkpoints
from playground.text.tokenizers.characters import split_graphemes

_MAX_FITTED_MERGE_COUNT = 8_000
_MIN_MERGE_FREQUENCY = 3
_TARGET_UNKNOWN_RATE, _UNKNOWN_RATE_MARGIN, _MAX_CHARACTER_UNKNOWN_RATE = 0.028, 0.005, 0.05
_CODE_POINTS = range(0x100, 0xD800)
_UNKNOWN_CODE = " "
_BYTES_PER_CHARACTER = 160
"""The trainer's memory for each character of the distinct words."""


class Merge(NamedTuple):
    """A BPE rule that joins two adjacent subwords.

    Attributes:
        left: The first subword.
        right: The second subword.
        frequency: The number of times that the pair was merged in the corpus.
    """

    left: str
    right: str
    frequency: int

    @property
    def token(self) -> str:
        """The subword that the merge produces."""
        return self.left + self.right

    def merge_tokens(self, tokens: list[str]) -> list[str]:
        """Return `tokens` with every occurrence of the pair merged, from left to right."""
        merged_tokens: list[str] = []
        for token in tokens:
            if token == self.right and merged_tokens[-1:] == [self.left]:
                merged_tokens[-1] = self.token
            else:
                merged_tokens.append(token)
        return merged_tokens


class Bpe:
    """A BPE model of at most `size` subwords, trained on `word_counts`.

    The alphabet is always kept. A `size` of 0 keeps as many merges as leave few tokens of held-out
    text unknown.
    """

    alphabet_size: int
    """The number of distinct characters, each of which is a subword from the start."""
    merges: tuple[Merge, ...]
    """The merges in use, in the order in which they were learnt."""
    max_size: int
    """The size at which no pair repeats any more, or at which learning stopped."""

    def __init__(self, word_counts: Mapping[str, int], size: int) -> None:
        word_counts = {
            word: count for word, count in word_counts.items() if word not in (END, UNKNOWN)
        }
        character_count = sum(map(len, word_counts))
        check_size("subword_characters", character_count, _BYTES_PER_CHARACTER * character_count)
        alphabet = sorted(set().union(*map(split_graphemes, word_counts)))
        self.alphabet_size = len(alphabet)
        self._codes = dict(zip(alphabet, map(chr, _CODE_POINTS), strict=False))
        max_merge_count = max(size - len(alphabet), _MAX_FITTED_MERGE_COUNT)
        with scope_progress(0, 0.6):
            self._learn_merges(word_counts, max_merge_count)
        # The first k merges are the same whatever the size, so the later ones are just undone.
        token_counts: Counter[str] = Counter()
        with scope_progress(0.6, 1):
            for word, count in iterate_with_checkpoints(word_counts.items()):
                for token in self._apply_all_merges(word):
                    token_counts[token] += count
        merges = self._undo_merges(token_counts)
        self.max_size = len(alphabet) + len(merges)
        merge_count = (
            max(size - len(alphabet), 0) if size else _fit_merge_count(merges, token_counts)
        )
        self.merges = tuple(merges[:merge_count])
        for merge in self.merges:
            _apply_merge_counts(merge, token_counts)
        self._corpus_subwords = frozenset(+token_counts)

    def export_state(self) -> dict[str, Any]:
        """Return all that `split_word` depends on, as JSON values for `from_state`."""
        return {
            "alphabet": list(self._codes),
            "merges": self._pairs,
            "frequencies": [merge.frequency for merge in self.merges],
            "subwords": sorted(self._corpus_subwords),
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        """Invert `export_state`. A damaged state raises KeyError, TypeError or ValueError."""
        from tokenizers import models

        if not all(isinstance(character, str) and character for character in state["alphabet"]):
            raise ValueError("alphabet must hold non-empty strings")
        bpe = cls.__new__(cls)
        bpe._codes = dict(zip(state["alphabet"], map(chr, _CODE_POINTS), strict=False))
        bpe._set_pairs(state["merges"])
        codes, coded_pairs = dict(bpe._codes), []
        for left, right in bpe._pairs:
            coded_pairs.append((codes[left], codes[right]))
            codes[left + right] = codes[left] + codes[right]
        coded_tokens = dict.fromkeys(
            [_UNKNOWN_CODE, *bpe._codes.values(), *map("".join, coded_pairs)]
        )
        token_ids = {token: index for index, token in enumerate(coded_tokens)}
        bpe._model = models.BPE(token_ids, coded_pairs, unk_token=_UNKNOWN_CODE)
        bpe.alphabet_size = len(bpe._codes)
        bpe.max_size = bpe.alphabet_size + len(bpe._pair_by_token)
        used_merges = zip(bpe._pair_by_token.values(), state["frequencies"], strict=False)
        bpe.merges = tuple(Merge(*pair, frequency) for pair, frequency in used_merges)
        bpe._corpus_subwords = frozenset(state["subwords"])
        return bpe

    @property
    def size(self) -> int:
        """The number of subwords: characters and merges."""
        return self.alphabet_size + len(self.merges)

    @property
    def nbytes(self) -> int:
        """The approximate memory use in bytes."""
        return 600 * self.max_size

    def split_word(self, word: str) -> list[str]:
        """Return the subwords of `word`. A subword that is not a corpus token is split further."""
        if word in self._corpus_subwords or word in (END, UNKNOWN):
            return [word]
        tokens = self._apply_all_merges(word)
        if self._corpus_subwords.issuperset(tokens):
            return tokens
        return [subword for token in tokens for subword in self._split_into_known_subwords(token)]

    def _learn_merges(self, word_counts: Mapping[str, int], max_merge_count: int) -> None:
        from tokenizers import Tokenizer, models, trainers

        def iterate_batches() -> Iterator[list[str]]:
            for word, count in iterate_with_checkpoints(word_counts.items()):
                for run in self._encode_characters(split_graphemes(word)).split(_UNKNOWN_CODE):
                    yield [run] * count

        tokenizer = Tokenizer(models.BPE(unk_token=_UNKNOWN_CODE))
        merge_count = min(max_merge_count, sum(map(len, word_counts)))
        trainer = trainers.BpeTrainer(
            vocab_size=1 + len(self._codes) + merge_count,
            min_frequency=2,
            special_tokens=[_UNKNOWN_CODE],
            show_progress=False,
        )
        tokenizer.train_from_iterator(iterate_batches(), trainer)
        self._model = tokenizer.model
        decoding_table = {ord(code): character for character, code in self._codes.items()}
        pairs = json.loads(tokenizer.to_str())["model"]["merges"]
        self._set_pairs([part.translate(decoding_table) for part in pair] for pair in pairs)

    def _set_pairs(self, pairs: Iterable[Sequence[str]]) -> None:
        self._pairs = [(left, right) for left, right in pairs]
        self._pair_by_token = {left + right: (left, right) for left, right in self._pairs}

    def _encode_characters(self, characters: Sequence[str]) -> str:
        return "".join(map(self._codes.get, characters, repeat(_UNKNOWN_CODE)))

    def _apply_all_merges(self, word: str) -> list[str]:
        characters = split_graphemes(word)
        tokens, start = [], 0
        for token in self._model.tokenize(self._encode_characters(characters)):
            piece = characters[start : (start := start + len(token.value))]
            tokens.append(piece if isinstance(piece, str) else "".join(piece))
        return tokens

    def _undo_merges(self, token_counts: Counter[str]) -> list[Merge]:
        """Return every merge with its frequency, reducing `token_counts` to character counts."""
        merges = []
        for token, (left, right) in reversed(self._pair_by_token.items()):
            merges.append(Merge(left, right, count := token_counts.pop(token, 0)))
            token_counts[left] += count
            token_counts[right] += count
        return merges[::-1]

    def _split_into_known_subwords(self, token: str) -> list[str]:
        if token in self._corpus_subwords or token not in self._pair_by_token:
            return [token]
        return [
            subword
            for part in self._pair_by_token[token]
            for subword in self._split_into_known_subwords(part)
        ]


def _apply_merge_counts(merge: Merge, token_counts: Counter[str]) -> None:
    token_counts[merge.left] -= merge.frequency
    token_counts[merge.right] -= merge.frequency
    token_counts[merge.token] += merge.frequency


def _fit_merge_count(merges: Sequence[Merge], character_counts: Counter[str]) -> int:
    """Return the number of `merges` that leaves few tokens of held-out text unknown.

    The fraction of tokens that occur once is the Good-Turing estimate of the unknown rate. If the
    characters alone are near the target rate, the merges may add `_UNKNOWN_RATE_MARGIN`. If they
    are far above it, as in a few sentences, every pair of sufficient frequency is merged.
    """
    token_counts, total = character_counts.copy(), character_counts.total()
    singleton_count = sum(count == 1 for count in token_counts.values())
    rate = singleton_count / max(total, 1)
    max_rate = (
        1
        if rate > _MAX_CHARACTER_UNKNOWN_RATE
        else max(_TARGET_UNKNOWN_RATE, rate + _UNKNOWN_RATE_MARGIN)
    )
    for index, merge in enumerate(merges):
        parts = {merge.left, merge.right}
        _apply_merge_counts(merge, token_counts)
        singleton_count += sum(token_counts[part] == 1 for part in parts)
        total -= merge.frequency
        if merge.frequency < _MIN_MERGE_FREQUENCY or singleton_count > max_rate * total:
            return index
    return len(merges)
