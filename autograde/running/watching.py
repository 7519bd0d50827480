"""Sees what an answer does with pyspark, by standing in for a method for a while."""

import threading
from collections.abc import Callable
from contextlib import ExitStack
from functools import wraps
from typing import Any

_this_thread = threading.local()


def stop_watching_this_thread() -> None:
    """For a thread of the checker's own, whose calls must not be taken for the answer's."""
    _this_thread.is_ours = True


def intercept(until: ExitStack, owner: type, name: str, stand_in: Callable[..., Any]) -> None:
    """Until the stack unwinds, calls of the method go to `stand_in`, with the real method as its first argument."""
    original = getattr(owner, name)

    @wraps(original)
    def intercepted(*args: Any, **kwargs: Any) -> Any:
        if getattr(_this_thread, "is_ours", False):
            return original(*args, **kwargs)
        return stand_in(original, *args, **kwargs)

    setattr(owner, name, intercepted)
    until.callback(setattr, owner, name, original)
