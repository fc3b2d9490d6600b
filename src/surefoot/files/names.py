"""Users' names inside file names."""

import re


def slug(name: str) -> str:
    """No separator, dot or leading dash is left, so it cannot leave its folder or pass for an option."""
    return re.sub(r"[^A-Za-z0-9_=+-]+", "_", name).strip("_-")[:60] or "_"
