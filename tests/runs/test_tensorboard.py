from pathlib import Path

import pytest
from support import rows, task, tiny

import surefoot
from surefoot.reports.readers.cleanrl import _events


def logged(tag):
    """The points that TensorBoard would show now."""
    points = {}
    for event in (event for file in sorted(Path("run").glob("*tfevents*")) for event in _events(file, [])):
        if event.HasField("session_log"):
            points = {step: value for step, value in points.items() if step < event.step}
        points.update((event.step, value.simple_value) for value in event.summary.value if value.tag == tag)
    return points


@pytest.mark.parametrize(
    ("algorithm", "tags"),
    [
        (
            "ppo",
            {"train/value_loss": "critic_loss", "train/approx_kl": "kl", "train/policy_gradient_loss": "actor_loss"},
        ),
        ("sac", {"train/critic_loss": "critic_loss", "train/ent_coef": "alpha", "train/actor_loss": "actor_loss"}),
    ],
)
def test_the_log_is_live_and_goes_on_with_the_run(algorithm, tags):
    def stop_at_once(evaluation):
        assert logged("eval/mean_reward") == {100: pytest.approx(evaluation.mean)}
        return True

    settings = tiny(algorithm, eval_every=100, log_every=100)
    for callback in (stop_at_once, None):
        surefoot.train(algorithm, task("Choice"), steps=300, out="run", tensorboard=True, callback=callback, **settings)
    tags |= {"rollout/ep_rew_mean": "return", "rollout/success_rate": "is_success", "time/fps": "steps_per_second"}
    for tag, column in tags.items():
        assert logged(tag) == pytest.approx({int(row["step"]): float(row[column]) for row in rows("run/train.csv")})
    assert logged("eval/mean_ep_length") == {100: 1, 200: 1, 300: 1}
    assert len(logged("eval/success_rate")) == 3
