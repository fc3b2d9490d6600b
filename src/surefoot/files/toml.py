"""Users' TOML files."""

import tomllib
from pathlib import Path
from typing import Any

from surefoot.errors import BadInput
from surefoot.files.tables import read_text


def read(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        hint = 'Text and counts such as "1M" need straight quotes, and decimals take a point.'
        raise BadInput(f"{path} is not valid TOML: {error}. {hint}") from None
