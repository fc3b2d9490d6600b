import json
import subprocess
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import start

import surefoot
from surefoot import Packer
from surefoot.packing import generators
from surefoot.packing.stream import Stream

BOX = {"length": 400, "width": 300, "height": 200}


def ask(stream, **request):
    return stream.answer(json.dumps(request))


def test_a_conversation():
    stream = Stream(Packer((800, 300, 200)))
    assert ask(stream, **BOX, id="007", upcoming=[BOX])["id"] == "007"
    assert ask(stream, buffer=[BOX | {"height": 900}, BOX])["choice"] == 1
    assert [ask(stream, box=box)["reason"] for box in (BOX, BOX | {"height": 900})] == ["no_room", "too_large"]
    assert ask(stream, op="undo")["boxes"] == 1
    assert ask(stream, op="measure", position=[1, 0], angle=0.2)["stable"]
    assert len(ask(stream, op="observe", heights=[[200], [200], [0], [50]])["obstacles"]) == 1
    assert ask(stream, op="next_bin") == {"bin": 2, "boxes": 0}
    assert "no box" in ask(stream, op="undo")["error"]
    assert ask(stream, **BOX)["placed"]
    assert (surefoot.verify(stream.plan()).safe, surefoot.verify(stream.plan()).boxes) == (True, 2)


def test_a_key_acts_once():
    stream = Stream(Packer())
    assert ask(stream, **BOX, key="a") == ask(stream, key="a", **BOX)
    assert "different request" in ask(stream, op="undo", key="a")["error"]
    assert ask(stream, op="state")["boxes"] == 1


KEYS = st.sampled_from(
    [
        "op",
        "key",
        "box",
        "buffer",
        "upcoming",
        "length",
        "width",
        "height",
        "size",
        "weight",
        "position",
        "heights",
        "angle",
        "index",
        "tips",
    ]
)
JSON = st.recursive(
    st.sampled_from([None, True, 0, -1, 300, 1e308, 10**400, "", "x", "undo", "measure", "observe"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=8,
)


@given(
    st.lists(
        st.binary(max_size=9)
        | st.dictionaries(KEYS, JSON, max_size=3).flatmap(
            lambda extra: st.sampled_from([{}, BOX, {"op": "measure"}, {"op": "observe"}]).map(
                lambda base: json.dumps(base | extra)
            )
        ),
        min_size=10,
        max_size=20,
    )
)
def test_a_bad_line_gets_an_error_and_changes_nothing(lines):
    stream = Stream(Packer())
    ask(stream, **BOX)
    for line in lines:
        before = ask(stream, op="state")
        answer = json.loads(json.dumps(stream.answer(line)))
        assert "error" not in answer or ask(stream, op="state") == before


def requests():
    boxes = [{"size": [box.length, box.width, box.height]} for box in generators.grocery(np.random.default_rng(0), 24)]
    others = {
        7: {"op": "undo"},
        9: {"op": "observe", "heights": [[None, 1900]] + [[None, None]] * 9},
        15: {"op": "next_bin"},
    }
    return [
        json.dumps(others.get(n, box | {"upcoming": boxes[n + 1 : n + 3]}) | {"key": n}) for n, box in enumerate(boxes)
    ]


def test_a_killed_stream_comes_back_with_the_same_pile():
    lines = requests()
    expected = [json.dumps(answer) for answer in map(Stream(Packer(gap=6)).answer, lines)]
    for stop in (5, 12, len(lines)):
        with start(
            "pack", "--stream", "--journal", "cell.jsonl", "--out", "plan.json", stdin=subprocess.PIPE
        ) as process:
            for line, answer in zip(lines[:stop], expected, strict=False):
                print(line, file=process.stdin, flush=True)
                assert process.stdout.readline().strip() == answer
            if stop < len(lines):
                print(lines[stop], file=process.stdin, flush=True)
                process.kill()
            else:
                assert "error" in process.communicate("not json\n")[0]
    assert (process.returncode, surefoot.verify("plan.json").safe) == (0, True)
    assert json.loads(Path("plan.json").read_text())["gap"] == 6


def test_a_journal_cut_anywhere_loses_only_what_was_never_answered():
    journal, lines = Path("cell.jsonl"), requests()[:10]
    with closing(Stream(Packer(), journal)) as stream:
        expected = [stream.answer(line) for line in lines]
        with pytest.raises(surefoot.BadInput, match="Another process"):
            Stream(Packer(), journal)
    whole = journal.read_bytes()
    for length in range(0, len(whole), 97):
        journal.write_bytes(whole[:length])
        with closing(Stream(Packer(), journal)) as stream:
            assert [json.dumps(stream.answer(line)) for line in lines] == [json.dumps(answer) for answer in expected]
        assert journal.read_bytes() == whole


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda text: text.replace("2000", "1500", 1), "other settings"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "Upgrade"),
        (lambda text: text.replace('"answer"', "", 1), "line 2"),
        (lambda text: "my notes", "not a journal"),
    ],
)
def test_a_journal_that_is_not_this_streams_is_left_alone(harm, message):
    journal = Path("cell.jsonl")
    with closing(Stream(Packer(), journal)) as stream:
        ask(stream, **BOX)
    journal.write_text(text := harm(journal.read_text()))
    with pytest.raises(surefoot.BadInput, match=message):
        Stream(Packer(), journal)
    assert journal.read_text() == text
