"""Users' files as bytes, text, JSON or TOML."""

import json
import tomllib
from collections import Counter
from pathlib import Path
from typing import Any

from ftfy import guess_bytes

from surefoot.errors import BadInput

MOST_BYTES = 200_000_000


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise BadInput(f"{path} is larger than the limit of {MOST_BYTES // 10**6} MB. Split it.")
        return path.read_bytes()
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from None


def read_text(path: Path) -> str:
    """In UTF-8, UTF-16 or Windows' code page."""
    try:
        return guess_bytes(read_bytes(path))[0].removeprefix("\ufeff")
    except UnicodeError as error:
        raise BadInput(f"{path} is not readable text: {error}.") from None


def read_json(path: Path) -> Any:
    def distinct(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(table := dict(pairs)) < len(pairs):
            raise ValueError(f"the key {Counter(key for key, _ in pairs).most_common(1)[0][0]!r} is given twice")
        return table

    text = read_text(path)
    try:
        return json.loads(text, object_pairs_hook=distinct)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} is not valid JSON: {error}.") from None


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        hint = 'Text and counts such as "1M" need straight quotes, and decimals take a point.'
        raise BadInput(f"{path} is not valid TOML: {error}. {hint}") from None
