"""The commands for one run: train, eval and export."""

import argparse
from dataclasses import asdict
from pathlib import Path

from surefoot.agents.catalogue import PRESETS
from surefoot.cli.settings_help import describe_settings
from surefoot.cli.shared import ENV_HELP, Commands, add_assignments, add_command, add_device, show
from surefoot.values import parse_assignments

_RUN_HELP = "a run folder or a policy file"
_BEST_HELP = "take the best evaluated policy, not the last"


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "train", train, describe_settings())
    parser.add_argument("algorithm", metavar="ALGO", help="one of the algorithms below")
    parser.add_argument("env", metavar="ENV", help=ENV_HELP)
    parser.add_argument("--steps", metavar="N", help="the budget (default: 1M); a larger one extends a run")
    parser.add_argument("--seed", metavar="S", help="default: 0")
    parser.add_argument("--preset", metavar="P", help=", ".join(PRESETS))
    parser.add_argument("--settings", metavar="FILE", type=Path, help="a TOML file of settings, as tune writes")
    add_assignments(parser, "--set", "one of the settings below")
    add_assignments(parser, "--env-arg", "an argument for the env")
    parser.add_argument("--out", metavar="DIR", help="the run folder (default: one under runs/)")
    parser.add_argument("--init-from", metavar="RUN", help=f"fine-tune the policy of {_RUN_HELP}")
    parser.add_argument("--tensorboard", action="store_true", help="also write a live TensorBoard log into the run")
    add_device(parser)
    parser.add_argument("--quiet", action="store_true", help="show no progress")

    parser = add_command(commands, "eval", evaluate)
    parser.add_argument("run", metavar="RUN", help=_RUN_HELP)
    parser.add_argument("--env", metavar="ENV", help=f"{ENV_HELP}; needed for your own env")
    add_assignments(parser, "--env-arg", "an argument for the env, over those of training")
    parser.add_argument("--episodes", metavar="N", default="10", help="default: 10")
    parser.add_argument("--seed", metavar="S", type=int, default=0, help="default: 0")
    parser.add_argument("--best", action="store_true", help=_BEST_HELP)
    parser.add_argument("--stochastic", action="store_true", help="draw actions as training does")
    parser.add_argument("--video", metavar="FILE", help="write the first episode to an .mp4 or a .gif")

    parser = add_command(commands, "export", export)
    parser.add_argument("run", metavar="RUN", help=_RUN_HELP)
    parser.add_argument("--out", metavar="FILE", required=True, help="the ONNX file to write")
    parser.add_argument("--best", action="store_true", help=_BEST_HELP)


def train(options: argparse.Namespace) -> None:
    """Train an algorithm on an env, or go on with that run."""
    from surefoot.runs import settings_file, training

    preset, settings = settings_file.read(options.settings, options.algorithm) if options.settings else (None, {})
    run = training.train(
        options.algorithm,
        options.env,
        steps=options.steps,
        seed=options.seed,
        preset=options.preset or preset,
        settings=settings | parse_assignments(options.set, "--set"),
        env_args=parse_assignments(options.env_arg, "--env-arg"),
        out=options.out,
        init_from=options.init_from,
        tensorboard=options.tensorboard,
        device=options.device,
        progress=not options.quiet,
    )
    record, final = run.record, run.final_return
    result = {
        "run": run.path,
        "status": record.status,
        "step": record.step,
        "seconds": record.seconds,
        "final_return": final,
    }
    outcome = "" if final is None else f", final evaluation return {final:.5g}"
    show(options, result, f"{run.path}: {record.step:,} steps in {record.seconds:,.0f} s{outcome}")


def _which(file: str, step: int) -> str:
    from surefoot.policies.policy import BEST, LAST

    kind = {BEST: "The best policy", LAST: "The last policy"}.get(file, f"The policy in {file}")
    return f"{kind} (step {step:,})"


def evaluate(options: argparse.Namespace) -> None:
    """Play a trained policy and print its return."""
    from surefoot.runs import evaluation

    result = evaluation.evaluate(
        options.run,
        options.env,
        episodes=options.episodes,
        seed=options.seed,
        env_args=parse_assignments(options.env_arg, "--env-arg"),
        best=options.best,
        deterministic=not options.stochastic,
        video=options.video,
    )
    spread = "" if result.std is None else f" ± {result.std:.4g} (standard deviation)"
    count = len(result.returns)
    lines = [
        f"{_which(result.policy.name, result.step)} on {result.env}, {count} episode{'s' * (count > 1)}:",
        f"return {result.mean:.5g}{spread}",
        f"length {sum(result.lengths) / count:.5g}",
        *(f"{key} {value:.4g}" for key, value in result.info.items()),
    ]
    if result.cut_off:
        lines.append(
            f"The env has no time limit: {result.cut_off} episodes were cut off at {max(result.lengths):,} steps."
        )
    if options.video:
        lines.append(f"The first episode is in {options.video}.")
    show(options, asdict(result) | {"video": options.video}, "\n".join(lines))


def export(options: argparse.Namespace) -> None:
    """Write a trained policy as an ONNX model."""
    from surefoot.policies import export, policy

    file = policy.locate(options.run, options.best)
    loaded = policy.load(file)
    inputs = export.export(loaded, options.out)
    wrappers = loaded.origin.wrappers
    lines = [
        f"{_which(file.name, loaded.origin.step)} is in {options.out}.",
        f"Inputs: {'; '.join(f'{name}, {kind}' for name, kind in inputs.items())}. Output: action.",
    ]
    if "action_mask" in inputs:
        lines.append("Where the env gives no mask, action_mask is all true.")
    lines.append(
        f"The robot must do what these wrappers of the env did, outermost first: {', '.join(wrappers)}."
        if wrappers
        else "The env has no wrapper that the robot must reproduce."
    )
    show(options, {"out": options.out, "policy": file, "inputs": inputs, "wrappers": wrappers}, "\n".join(lines))
