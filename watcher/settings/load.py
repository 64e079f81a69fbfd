"""Finds and reads the settings file."""

import os
from collections.abc import Mapping
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

from platformdirs import user_config_path

from watcher.errors import InputError
from watcher.settings import secrets
from watcher.settings.environment import expand
from watcher.settings.toml import errors_name, parse_toml
from watcher.settings.values import Settings
from watcher.text import visible

SIZE_LIMIT = 1024 * 1024


def default_path() -> Path:
    return user_config_path("watcher", appauthor=False) / "watcher.toml"


def starter() -> str:
    """The commented file that `watcher init` writes."""
    return files(__package__).joinpath("starter.toml").read_text(encoding="utf-8")


def locate(path: Path | None = None) -> Path:
    """`path`, else the file in WATCHER_CONFIG, else the default one."""
    named = path or os.environ.get("WATCHER_CONFIG")
    return Path(os.path.expanduser(named)) if named else default_path()  # noqa: PTH111 (Path's can raise)


def load(path: Path | None = None) -> Settings:
    """The settings that `locate` finds. Only the default file may be missing."""
    required, path = bool(path or os.environ.get("WATCHER_CONFIG")), locate(path)
    with errors_name(path):
        if (read := _read(path, required=required)) is None:
            return Settings()
        # The file wins, so that a test from a shell proves what the service will use.
        variables = {**os.environ, **secrets.read(path)}
    secrets.warn_if_exposed(path)
    return replace(parse(read[0], path, variables), modified=read[1])


def parse(data: bytes, path: Path, variables: Mapping[str, str]) -> Settings:
    from watcher.settings.schema import validate  # only a file needs it

    with errors_name(path):
        unset: dict[str, str] = {}
        document = expand(parse_toml(data, path), variables, unset)
        return validate(document, path, {key: visible(f"{path}: {error}") for key, error in unset.items()})


def _read(path: Path, *, required: bool) -> tuple[bytes, int] | None:
    """Also gives when the file was last modified."""
    try:
        with path.open("rb") as file:
            modified, data = os.fstat(file.fileno()).st_mtime_ns, file.read(SIZE_LIMIT + 1)
    except (FileNotFoundError, NotADirectoryError):
        if required:
            raise InputError("no such settings file; correct the path, or run `watcher init`") from None
        return None
    except IsADirectoryError:
        raise InputError("this is a folder; name the settings file in it") from None
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror}); check its owner and permissions") from None
    if len(data) > SIZE_LIMIT:
        raise InputError("too large for a settings file (the limit is 1 MiB); check the path")
    return data, modified
