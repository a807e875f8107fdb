"""An adapter that makes a tokeniser of any Python function."""

import reprlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from playground.errors import PlaygroundError
from playground.text.special_tokens import END, START, UNKNOWN
from playground.text.tokenizers.base import Tokenizer


@dataclass(frozen=True)
class Custom(Tokenizer):
    """A tokeniser that calls `function` on each normalised sentence."""

    function: Callable[[str], Iterable[str]]

    def tokenize(self, sentence: str) -> list[str]:
        """Call `function` on each part of `sentence` between `<unk>` tokens."""
        parts = (self._call_function(part.strip()) for part in sentence.split(UNKNOWN))
        return [token for tokens in parts for token in (UNKNOWN, *tokens)][1:]

    def _call_function(self, text: str) -> list[str]:
        """Return the validated tokens of `text`, without empty strings (`re.split` yields some)."""
        result = self.function(text) if text else ()
        if isinstance(result, Iterable) and not isinstance(result, str):
            result = list(result)
            if all(isinstance(token, str) and token not in (START, END) for token in result):
                return [str(token) for token in result if token]
        raise PlaygroundError("text.function_result", value=reprlib.repr(result))
