"""Seeded damage to sample files: to their bytes, their lines, their words and the shape of their data."""

import io
import json
import re
import tomllib
import zipfile
from contextlib import suppress

import tomli_w

WORDS = [
    *("", " ", "0", "-0", "-1", "1", "0.0004", "1e-320", "1e15", "1e308", "-1e308", "1e999", "9" * 20, "9" * 5000),
    *("nan", "NaN", "inf", "Infinity", "true", "null", "1,5", "1.000", "1.2.3", "5cm", "cell", "2024-01-02", "\u0663", "\u00b2"),
    *('"', "'", "\\", "\0", "\n", "[", "{}", "[]", "..", "/", "~x", "a:b", "=1+1", "\U0001f4e6", "\\ud800", "\\u0000", "x" * 300),
]  # fmt: skip
VALUES = [
    *WORDS,
    None,
    True,
    0,
    -1,
    1,
    0.5,
    1e-300,
    1e308,
    10**20,
    10**400,
    float("nan"),
    float("inf"),
    [],
    {},
    [[]],
    [0],
    [{}],
]
_WORD = re.compile(rb"[\w.+-]+")


def _bytes(random, content):
    at, length = random.randrange(len(content) + 1), random.choice([1, 1, 4, 50])
    return random.choice(
        [content[:at], content[:at] + random.choice([b"", random.randbytes(length)]) + content[at + length :]]
    )


def _lines(random, content):
    lines = content.splitlines(keepends=True) or [b""]
    lines[random.randrange(len(lines))] *= random.choice([0, 2])
    lines.insert(random.randrange(len(lines)), lines.pop())
    return b"".join(lines)


def _word(random, content):
    words = list(_WORD.finditer(content)) or [re.match(b"", content)]
    old, new = (
        random.choice(words),
        random.choice([random.choice(words)[0], *(word.encode() for word in random.sample(WORDS, 4))]),
    )
    if old[0] and random.random() < 0.15:
        return _WORD.sub(lambda word: new if word[0] == old[0] else word[0], content)
    return content[: old.start()] + new + content[old.end() :]


def _slots(data):
    for key in data if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ():
        yield data, key
        yield from _slots(data[key])


def _reshaped(random, data):
    slots = list(_slots(root := [data]))
    (holder, key), (other, other_key) = random.choice(slots), random.choice(slots)
    if holder is not root and random.random() < 0.15:
        del holder[key]
    else:
        holder[key] = json.loads(json.dumps(random.choice([other[other_key], *random.sample(VALUES, 5)])))
    return root[0]


def mutate(random, suffix, content):
    if suffix in (".xlsx", ".npz") and zipfile.is_zipfile(io.BytesIO(content)) and random.random() < 0.7:
        with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(result := io.BytesIO(), "w") as new:
            chosen = random.choice([name for name in old.namelist() if "theme" not in name])
            for name in old.namelist():
                new.writestr(name, mutate(random, "", old.read(name)) if name == chosen else old.read(name))
        return result.getvalue()
    if random.random() < 0.6:
        with suppress(TypeError, AttributeError):  # TOML has no null, and is a table
            if suffix == ".json":
                return json.dumps(_reshaped(random, json.loads(content))).encode()
            if suffix == ".jsonl":
                lines = _reshaped(random, list(map(json.loads, content.splitlines())))
                return "".join(f"{json.dumps(line)}\n" for line in lines).encode()
            if suffix == ".toml":
                return tomli_w.dumps(_reshaped(random, tomllib.loads(content.decode()))).encode()
    for _ in range(random.choice([1, 1, 2, 3])):
        content = random.choice([_bytes, _lines, _word, _word, _word])(random, content)
    return content
