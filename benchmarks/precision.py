"""Whether an algorithm learns as well in bfloat16 as in float32. Any processor rounds alike, fast or not."""

import argparse
from pathlib import Path
from statistics import fmean, stdev

import surefoot

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("algorithm")
parser.add_argument("env")
parser.add_argument("--steps", default="100k")
parser.add_argument("--seeds", type=int, default=10)
parser.add_argument("--preset", default="hassan")
parser.add_argument("--out", type=Path, default=Path("runs/precision"))
options = parser.parse_args()

for precision in ("float32", "bfloat16"):
    returns = []
    for seed in range(options.seeds):
        out = options.out / f"{options.algorithm}-{options.env}-{options.preset}-{precision}-{seed}"
        settings = {"precision": precision, "eval_every": 0, "preset": options.preset, "progress": False}
        run = surefoot.train(options.algorithm, options.env, steps=options.steps, seed=seed, out=out, **settings)
        returns.append(surefoot.evaluate(run, episodes=20).mean)
    error = stdev(returns) / len(returns) ** 0.5
    print(f"{precision}: {fmean(returns):.0f} ± {error:.0f} (standard error of {len(returns)} seeds)", flush=True)
