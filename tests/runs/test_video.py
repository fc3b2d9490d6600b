from ctypes.util import find_library
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image, ImageSequence
from support import task, train

import surefoot


@pytest.fixture(autouse=True)
def _no_display(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "MUJOCO_GL"):
        monkeypatch.delenv(name, raising=False)


def test_a_gif_is_the_first_episode_at_the_envs_speed():
    run = train("random", task("Drawn"), 10)
    result = surefoot.evaluate(run, task("Drawn"), episodes=2, video="walk.gif")
    assert result == surefoot.evaluate(run, task("Drawn"), episodes=2)
    with Image.open("walk.gif") as gif:
        frames = [
            (frame.convert("RGB").getpixel((0, 0)), frame.info["duration"]) for frame in ImageSequence.Iterator(gif)
        ]
    assert frames == [((10 * time, 0, 200), 20) for time in range(0, result.lengths[0] + 1, 2)]


@pytest.mark.skipif(not find_library("EGL"), reason="needs EGL")
def test_an_mp4_of_a_robot(cli):
    status, out, error = cli("eval", train("random", "InvertedPendulum-v5", 10).path, "--video", "pole.mp4")
    assert (status, "pole.mp4" in out) == (0, True), error
    with av.open("pole.mp4") as video:
        first, *_, last = (frame.to_ndarray(format="gray").astype(int) for frame in video.decode(video=0))
    assert np.abs(first - last).max() > 50


def test_a_system_that_cannot_draw_is_told_what_to_install(cli, monkeypatch):
    monkeypatch.setenv("MUJOCO_GL", "glfw")
    status, _, error = cli("eval", train("random", "InvertedPendulum-v5", 10).path, "--video", "pole.mp4")
    assert (status, "apt install libegl1" in error, Path("pole.mp4").exists()) == (1, True, False)


@pytest.mark.parametrize(
    ("file", "message"), [("walk.mp4", "must take render_mode"), ("walk.avi", "an .mp4 or a .gif")]
)
def test_what_cannot_be_filmed(file, message):
    with pytest.raises(surefoot.BadInput, match=message):
        surefoot.evaluate(train("random", task("Walk"), 10), task("Walk"), video=file)
