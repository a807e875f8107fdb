"""The exception that the package raises for invalid input."""

from functools import partial
from typing import Any

from playground.catalogue import Language, format_message


class PlaygroundError(ValueError):
    """Invalid input. The message, an entry of the catalogue, names the cause and the remedy.

    It is a `ValueError`. `str(error)` is in English, and `in_language` translates it.

    Args:
        key: The key of the message in the catalogue, such as `"limits.stages"`. Positional only.
        **values: The values of the message's placeholders.

    Attributes:
        key: The catalogue key, which identifies the cause in every language.
        values: The placeholder values, by name.

    Examples:
        >>> import playground as pg
        >>> try:
        ...     pg.TopP(1.5)
        ... except pg.PlaygroundError as error:
        ...     print(error)
        TopP(p) must be a number from 0 to 1, not 1.5.
    """

    def __init__(self, key: str, /, **values: object) -> None:
        super().__init__(format_message(key, **values))
        self.key = key
        self.values = values

    def in_language(self, language: Language) -> str:
        """Translate the message.

        Args:
            language: `"en"` for English or `"ko"` for Korean.

        Returns:
            The message in `language`, with its placeholders filled in.

        Raises:
            KeyError: If `language` is any other value.

        Examples:
            >>> import playground as pg
            >>> try:
            ...     pg.TopP(1.5)
            ... except pg.PlaygroundError as error:
            ...     print(error.in_language("ko"))
            TopP(p)에는 0 이상 1 이하의 수를 넣어야 합니다. 받은 값: 1.5
        """
        return format_message(self.key, language, **self.values)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), self.key, **self.values), ()
