import json
import shutil
from pathlib import Path

import pytest
import vl_convert
from support import SAMPLES


@pytest.fixture
def samples(request):
    """A stored file of each kind in the working folder. Gives what they are known to hold."""
    shutil.copytree(getattr(request, "param", SAMPLES), ".", dirs_exist_ok=True)
    return json.loads(Path("expected.json").read_text())


@pytest.fixture
def undrawn(monkeypatch):
    """Reports whose figures are only checked to be JSON, since drawing takes nearly all of their time."""
    monkeypatch.setattr(vl_convert, "vegalite_to_svg", lambda spec: json.dumps(spec, allow_nan=False))
    for name in ("svg_to_png", "svg_to_pdf"):
        monkeypatch.setattr(vl_convert, name, lambda svg, *scale: b"")
