"""A cache for answers about words that are far cheaper to find many at a time."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext

WORDS = 60_000  # that a cache holds
_NO_LOCK = nullcontext()


class Memo[Answer]:
    def __init__(self) -> None:
        self._answers: dict[str, Answer] = {}

    def of(
        self,
        keys: Sequence[str],
        find: Callable[[list[str]], Iterable[Answer]],
        lock: AbstractContextManager = _NO_LOCK,
    ) -> list[Answer]:
        """`find` is asked for the keys that are new, under the `lock`."""
        # A full cache is replaced, not cleared, so that other threads keep theirs.
        answers = self._answers = self._answers if len(self._answers) < WORDS else {}
        if not all(map(answers.__contains__, keys)):
            with lock:
                if missing := [key for key in dict.fromkeys(keys) if key not in answers]:
                    answers.update(zip(missing, find(missing), strict=True))
        return [answers[key] for key in keys]
