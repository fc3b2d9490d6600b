import json
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

# Compiled code is shared by the tests and the processes that they start, and kept out of the home folder.
os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(Path(__file__).parents[1] / ".pytest_cache" / "jax"))
os.environ.setdefault("NUMBA_CACHE_DIR", str(Path(__file__).parents[1] / ".pytest_cache" / "numba"))
os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
os.environ.setdefault("JAX_PLATFORMS", "cpu")
os.environ.setdefault("NPROC", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cli(capsys):
    """Runs a command line in this process, and returns (status, stdout, stderr)."""
    from surefoot.cli.main import main

    def run(*arguments):
        return main([str(argument) for argument in arguments]), *capsys.readouterr()

    return run


@pytest.fixture
def undrawn(monkeypatch):
    """Reports whose figures are only checked to be JSON, since drawing takes nearly all of their time."""
    import vl_convert

    monkeypatch.setattr(vl_convert, "vegalite_to_svg", lambda spec: json.dumps(spec, allow_nan=False))
    for name in ("svg_to_png", "svg_to_pdf"):
        monkeypatch.setattr(vl_convert, name, lambda svg, *scale: b"")


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("needs Chromium or Chrome on the PATH")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[*quiet, "--enable-unsafe-swiftshader"])


@pytest.fixture
def open_page(browser):
    """Opens a file with the network off. The test fails if the page has an error or asks for another file."""
    context, faults = browser.new_context(offline=True), []

    def opened(path):
        page, address = context.new_page(), Path(path).resolve().as_uri()
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
        page.on(
            "request", lambda request: request.url.startswith((address, "data:", "blob:")) or faults.append(request.url)
        )
        page.goto(address)
        return page

    yield opened
    context.close()
    assert not faults
