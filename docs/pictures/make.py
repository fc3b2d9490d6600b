"""Make the README's pictures from the folder of `surefoot demo`. It needs Playwright and Chromium."""

import shutil
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

import surefoot

demo, here = Path(sys.argv[1]).resolve(), Path(__file__).parent
surefoot.view(demo / "pallet" / "plan.json", here / "pallet.png")
with sync_playwright() as playwright:
    browser = playwright.chromium.launch(
        executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
    )
    page = browser.new_page(viewport={"width": 1150, "height": 870}, offline=True)
    page.goto((demo / "comparison" / "report.html").as_uri())
    page.screenshot(path=here / "report.png")
for path in (here / "pallet.png", here / "report.png"):
    picture = Image.open(path).convert("RGB")
    picture.thumbnail((1150, 870))
    picture.quantize(128).save(path, optimize=True)
