"""Users' own evaluators and hooks, named in a config."""

from pkgutil import resolve_name
from typing import Any

from ..structures import InputError


def locate_subclass(dotted_name: str, base: type) -> Any:
    """Import a class. Anything but a subclass of `base` is refused, so a config cannot call it."""
    try:
        found = resolve_name(dotted_name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"{dotted_name}: cannot be imported ({error}); is it on PYTHONPATH?"
        ) from error
    if not (isinstance(found, type) and issubclass(found, base)):
        raise InputError(f"{dotted_name}: not a subclass of {base.__name__}")
    return found
