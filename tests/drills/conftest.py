import json
import shutil
from pathlib import Path

import pytest
from support import SAMPLES


@pytest.fixture
def samples(request):
    """A stored file of each kind in the working folder. Gives what they are known to hold."""
    shutil.copytree(getattr(request, "param", SAMPLES), ".", dirs_exist_ok=True)
    return json.loads(Path("expected.json").read_text())
