"""`${NAME}` in the settings' strings."""

import re
from collections.abc import Mapping
from typing import Any

from watcher.errors import InputError

_REFERENCE = re.compile(r"\$\$\{|\$\{(?:([A-Za-z_][A-Za-z0-9_]*)\})?")


def expand(value: Any, environment: Mapping[str, str], key: str = "") -> Any:
    """Runs on parsed values, so that quotes in a variable cannot change the file's structure."""
    if isinstance(value, dict):
        return {name: expand(item, environment, f"{key}.{name}".lstrip(".")) for name, item in value.items()}
    if isinstance(value, list):
        return [expand(item, environment, key) for item in value]
    if isinstance(value, str):
        return _REFERENCE.sub(lambda match: _variable(match, environment, key), value)
    return value


def _variable(match: re.Match[str], environment: Mapping[str, str], key: str) -> str:
    if match[0] == "$${":
        return "${"
    name = match[1]
    if name is None:
        raise InputError(
            f"{key}: `${{` starts no variable; write ${{NAME}}, or $${{ for the signs themselves"
        )
    # An environment file saved on Windows leaves a carriage return on every value.
    value = environment.get(name, "").rstrip("\r\n")
    if not value:
        state = "empty" if name in environment else "not set"
        raise InputError(
            f"{key}: the environment variable {name} is {state}; set it, or write the value here"
        )
    return value
