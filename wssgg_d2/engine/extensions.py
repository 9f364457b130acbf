"""Users' own evaluators and hooks, named in a config."""

import inspect
import os
import sys
from pkgutil import resolve_name
from typing import Any

from ..structures import InputError


def build_extension(dotted_name: str, base: type, **arguments: Any) -> Any:
    """An instance of a subclass of `base`, given the arguments in order if it takes any.

    Anything but such a subclass is refused, so a config cannot call it.
    """
    if os.getcwd() not in sys.path:  # Last, so that nothing there hides a library.
        sys.path.append(os.getcwd())
    try:
        found = resolve_name(dotted_name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"{dotted_name}: cannot be imported ({error}); write it as MODULE.CLASS, "
            "with the module in the working directory or on PYTHONPATH"
        ) from error
    if not (isinstance(found, type) and issubclass(found, base)):
        raise InputError(f"{dotted_name}: not a subclass of {base.__name__}")

    # Detectron2's @configurable takes a config, whatever the constructor under it says.
    signature = inspect.signature(found, follow_wrapped=False)
    values = list(arguments.values()) if signature.parameters else []
    try:
        signature.bind(*values)
    except TypeError as error:
        raise InputError(
            f"{dotted_name}: its constructor must take ({', '.join(arguments)}) or nothing"
        ) from error
    return found(*values)
