from pathlib import Path

from surefoot import machine


def test_compiled_code_has_a_place_even_if_the_users_cache_cannot_be_made(monkeypatch, tmp_path):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / "home" / name)
    Path("home").touch()
    elsewhere = machine.cache_folder.__wrapped__()
    assert (elsewhere.is_dir(), elsewhere.is_relative_to(tmp_path)) == (True, False)
    Path("home").unlink()
    assert machine.cache_folder.__wrapped__() == tmp_path / "home" / "surefoot"
