"""The time of every command and public call: on a small input, a usual one, and one ten times that. Linux only.

Each is first run untimed on the small input, which fills the caches of compiled code. The demo starts with empty ones.
"""

import argparse
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import numpy as np

import surefoot
from surefoot.packing import generators

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support import fake_run

QUIET = {"out": "out", "progress": False}
TINY = {"steps": 256, "settings": {"rollout_steps": 128}, **QUIET}
TINY_OPTIONS = "--steps 256 --set rollout_steps=128 --out out"


def boxes(count):
    return generators.grocery(np.random.default_rng(count), count)


def parcels(count):
    """Small enough for thousands to share a container, and of two heights, so that they interlock."""
    return [
        surefoot.Box(box.length // 2, box.width // 2, 100 * (1 + (box.height > 330)), box.weight)
        for box in boxes(count)
    ]


@cache
def order(count, each=None):
    lines = (
        f"{n // (each or count)},{box.length},{box.width},{box.height},{box.weight}\n"
        for n, box in enumerate(boxes(count))
    )
    Path(name := f"order-{count}-{each}.csv").write_text("order,length,width,height,weight\n" + "".join(lines))
    return name


@cache
def pallets(count):
    surefoot.pack(order(count), policy="lowest", out=(name := f"pallets-{count}.json"))
    return name


@cache
def container(count):
    """One pile, of about the same shape whatever the count."""
    side = 130 * count ** (1 / 3) + 300
    surefoot.pack(
        parcels(count), (int(2 * side), int(side), int(3 * side)), policy="lowest", out=(name := f"pile-{count}.json")
    )
    return name


@cache
def trained(width=256, steps=10):
    """SAC on Pendulum, still in its warm-up."""
    settings = {"hidden": (width, width), "warmup": 10**7, "eval_every": 0, "update_every": 50}
    return surefoot.train(
        "sac", "Pendulum-v1", steps=steps, out=f"sac-{width}-{steps}", progress=False, **settings
    ).path


def copy_of(run):
    return shutil.copytree(run, "out")


@cache
def logs(count):
    random = np.random.default_rng(count)
    for n in range(count):
        returns = np.cumsum(random.normal(n % 5, 9, 100))
        fake_run(f"logs-{count}/{n}", returns, f"method{n % 5}", f"Task{n // 25 % 8}", n, 10_000)
    return f"logs-{count}"


def requests(count):
    sizes = ({"size": [box.length, box.width, box.height]} for box in boxes(count))
    return "".join(
        json.dumps(({"op": "next_bin"} if n % 30 == 29 else size) | {"key": n}) + "\n" for n, size in enumerate(sizes)
    )


def command(line, given="", **environment):
    arguments, environment = [sys.executable, "-m", "surefoot", *line.split()], os.environ | environment
    return call(subprocess.run, arguments, input=given, env=environment, text=True, capture_output=True, check=True)


def stream(count):
    return command("pack --stream --policy lowest --journal out/cell.jsonl", requests(count))


def restart(count):
    stream(count)()
    return stream(0)


def call(function, *arguments, **options):
    return lambda: function(*arguments, **options)


def repeated(function, *arguments):
    """For calls that are too short to time singly. Gives how many it made."""
    return lambda: len([function(*arguments) for _ in range(20)])


def filled(count):
    plan = json.loads(Path(container(count)).read_text())["orders"][0]["bins"][0]
    packer = surefoot.Packer(plan["size"], policy="snug")
    for placed in plan["placements"]:
        packer.put(surefoot.Box(*placed["size"]), placed["position"])
    return packer


def measure(packer):
    return call(packer.measure, packer.placements[-1].position)


def observe(cells):
    return call(filled(40).observe, np.random.default_rng(0).normal(0, 5, (cells // 100, 100)))


DEMO = "surefoot demo"
PILE = "boxes in the pile", (4, 200, 2000)
# Title, what is counted, the three counts, and what makes the thing to time from a count.
CASES = [
    ("surefoot --help", "", (1,), lambda n: command("--help")),
    (DEMO, "", (1,), lambda n: command("demo --out out", XDG_CACHE_HOME=str(Path("out/cache").resolve()))),
    ("surefoot train ppo", "steps", (2048, 10_000, 100_000), lambda n: command(f"train ppo CartPole-v1 --steps {n} --tensorboard --out out")),
    ("surefoot train sac", "steps at 64x64", (200, 1000, 10_000), lambda n: command(f"train sac Pendulum-v1 --steps {n} --set hidden=64,64 --set warmup=100 --out out")),
    ("surefoot train, resuming", "steps in replay", (100, 10_000, 100_000), lambda n: command(f"train sac Pendulum-v1 --steps {n + 1} --out {copy_of(trained(steps=n))}")),
    ("surefoot eval", "episodes", (1, 10, 100), lambda n: command(f"eval {trained()} --episodes {n}")),
    ("surefoot eval --video", "steps", (10, 100, 1000), lambda n: command(f"eval {trained()} --episodes 1 --env-arg max_episode_steps={n} --video out/a.mp4")),
    ("surefoot export", "units in a layer", (16, 256, 2560), lambda n: command(f"export {trained(n)} --out out/a.onnx")),
    ("surefoot compare", "tiny runs", (1, 5, 50), lambda n: command(f"compare CartPole-v1 --algos ppo --seeds {n} {TINY_OPTIONS}")),
    ("surefoot tune", "tiny trials", (2, 5, 50), lambda n: command(f"tune ppo CartPole-v1 --vary gamma=0.9..1 --trials {n} --seeds 1 {TINY_OPTIONS}")),
    ("surefoot study --dry-run", "runs", (12, 600, 6000), lambda n: command(f"study hassan --seeds {n // 12} --dry-run")),
    ("surefoot report", "runs", (5, 100, 1000), lambda n: command(f"report {logs(n)} --out out")),
    ("surefoot pack", "boxes", (4, 20, 200), lambda n: command(f"pack {order(n)} --out out/a.json")),
    ("surefoot pack --policy snug", "orders of 40", (1, 100, 1000), lambda n: command(f"pack {order(40 * n, 40)} --policy snug --out out/a.json")),
    ("surefoot pack --policy snug --buffer all", "boxes", (4, 100, 1000), lambda n: command(f"pack {order(n)} --policy snug --buffer all --out out/a.json")),
    ("surefoot pack --stream", "requests", (1, 500, 5000), stream),
    ("surefoot pack --stream, restarting", "journal lines", (1, 500, 5000), restart),
    ("surefoot fit", "steps", (1024, 3000, 30_000), lambda n: command(f"fit {order(200, 40)} --steps {n} --trials 10 --out out")),
    ("surefoot verify", "boxes on pallets", (4, 500, 5000), lambda n: command(f"verify {pallets(n)}")),
    ("surefoot verify, one pile", *PILE, lambda n: command(f"verify {container(n)}")),
    ("surefoot verify --physics", "boxes in the pile", (4, 10, 100), lambda n: command(f"verify {container(n)} --physics")),
    ("surefoot view", *PILE, lambda n: command(f"view {container(n)} --out out/a.html")),
    ("surefoot view --out PNG", *PILE, lambda n: command(f"view {container(n)} --out out/a.png")),
    ("train", "steps of PPO", (100, 2048, 20_480), lambda n: call(surefoot.train, "ppo", "CartPole-v1", steps=n, **QUIET)),
    ("evaluate", "episodes", (1, 10, 100), lambda n: call(surefoot.evaluate, trained(), episodes=n)),
    ("load", "units in a layer", (16, 256, 2560), lambda n: call(surefoot.load, trained(n))),
    ("export", "units in a layer", (16, 256, 2560), lambda n: call(surefoot.export, trained(n), "out/a.onnx")),
    ("Policy.act", "observations", (1, 100, 1000), lambda n: repeated(surefoot.load(trained()).act, np.ones((n, 3), np.float32).squeeze())),
    ("compare", "tiny run", (1,), lambda n: call(surefoot.compare, "CartPole-v1", "ppo", seeds=n, **TINY)),
    ("tune", "tiny trials", (2,), lambda n: call(surefoot.tune, "ppo", "CartPole-v1", {"gamma": [0.9, 0.99]}, seeds=1, **TINY)),
    ("study, dry_run", "runs", (12, 120, 1200), lambda n: call(surefoot.study, "hassan", seeds=n // 12, dry_run=True)),
    ("report", "runs", (5, 25, 250), lambda n: call(surefoot.report, logs(n), out="out")),
    ("pack, snug", "boxes", (4, 500, 5000), lambda n: call(surefoot.pack, boxes(n), policy="snug")),
    ("fit", "boxes in the catalogue", (10, 500, 5000), lambda n: call(surefoot.fit, boxes(n), steps=1024, trials=2, **QUIET)),
    ("verify", *PILE, lambda n: call(surefoot.verify, container(n))),
    ("view", "boxes on pallets", (4, 500, 5000), lambda n: call(surefoot.view, pallets(n), "out/a.html")),
    ("Packer", "", (1,), lambda n: repeated(surefoot.Packer)),
    ("Packer.place", "boxes in sight", (1, 10, 100), lambda n: call(surefoot.Packer().place, *boxes(1), boxes(n))),
    ("Packer.place, snug", *PILE, lambda n: call(filled(n).place, *parcels(1))),
    ("Packer.choose, snug", "boxes in the buffer", (1, 10, 100), lambda n: call(filled(40).choose, parcels(n))),
    ("Packer.undo", *PILE, lambda n: filled(n).undo),
    ("Packer.measure", *PILE, lambda n: measure(filled(n))),
    ("Packer.observe", "noisy cells", (100, 100_000, 1_000_000), observe),
]  # fmt: skip


def processor_time():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def timed(make, count, clock):
    shutil.rmtree("out", ignore_errors=True)
    work = make(count)
    start = clock()
    result = work()
    return (clock() - start) / (result if type(result) is int else 1)


def shown(seconds):
    scale, unit = (1, "s") if seconds >= 0.1 else (1e3, "ms") if seconds >= 1e-4 else (1e6, "µs")
    return f"{float(f'{seconds * scale:.2g}'):g} {unit}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the rows whose titles hold one of these")
    parser.add_argument("--busy", action="store_true", help="count processor time, for a machine that has other work")
    options = parser.parse_args()
    clock = processor_time if options.busy else time.perf_counter
    print("| Command or call | Input | Small | Usual | Ten times | Growth |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for title, counted, counts, make in CASES:
            if not options.words or any(word in title for word in options.words):
                if title != DEMO:
                    timed(make, counts[0], clock)
                times = [timed(make, count, clock) for count in counts]
                size = f"{', '.join(f'{count:,}' for count in counts)} {counted}".replace(", ", " / ") * bool(counted)
                cells = (
                    [*map(shown, times), f"{times[2] / times[1]:.1f}x"] if times[1:] else [shown(*times), "", "", ""]
                )
                print(f"| `{title}` | {size} | {' | '.join(cells)} |", flush=True)
