from PIL import Image

import surefoot
from surefoot import Box

NAME = "</script><img src=x onerror=alert(1)>"
BOXES = [Box(600, 400, 700, 5, id=NAME, name="<b>bold</b>")] * 9 + [Box(5000, 1, 1, id="ladder")]


def test_the_page_in_a_browser(open_page):
    page = open_page(surefoot.view(surefoot.pack(BOXES), "plan.html"))
    page.wait_for_selector("body[data-ready]")

    def corners(name):
        return page.evaluate(f"document.getElementById('scene').data.find(trace => trace.name == '{name}')?.x.length")

    assert (corners("boxes"), corners("polygons"), page.locator("#list tr").count()) == (64, None, 8)
    assert (NAME in page.inner_text("#details"), page.locator("b, img").count()) == (True, 0)
    assert "ladder: too large" in page.inner_text("#unplaced")
    page.fill("#step", "3")
    page.check("#polygons")
    assert (corners("boxes"), corners("polygons"), page.inner_text("#count")) == (24, 12, "Box 3 of 8")
    page.select_option("#bin", "1")
    assert (corners("boxes"), page.inner_text("#list td")) == (8, "9")
    page.emulate_media(media="print")
    assert (page.is_visible("#scene"), page.is_visible("#list")) == (False, True)


def test_the_picture_shows_only_what_is_in_front(cli):
    surefoot.pack([Box(1200, 800, 500, id="under"), Box(1200, 800, 500, id="over")], out="plan.json")
    assert cli("view", "plan.json", "--out", "plan.png")[0] == 0
    colours = {colour for count, colour in Image.open("plan.png").getcolors(10**6) if count > 20_000}
    assert (0x7F, 0xB3, 0xD5) in colours  # the top of the upper box
    assert (0xE9, 0xB8, 0x72) not in colours
    assert cli("view", "plan.json", "--order", "absent")[0] == 2
