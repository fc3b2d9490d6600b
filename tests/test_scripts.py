"""The API needs no main guard, and works on an env that exists only in a script or a notebook."""

import subprocess
import sys
from pathlib import Path

import pytest

CELLS = [
    """
import gymnasium, surefoot
print("begun")

class Mine(gymnasium.Wrapper):
    def __init__(self):
        super().__init__(gymnasium.make("CartPole-v1"))
""",
    """
run = surefoot.train("random", Mine, steps=20, num_envs=2, subprocesses=True, eval_every=0)
print(run.record.status, len(surefoot.evaluate(run, Mine, episodes=2).returns))
""",
    """
print(surefoot.compare(Mine, "ppo", steps=20, seeds=2).summary[0]["seeds"])
""",
]


@pytest.mark.parametrize("cells", [2, pytest.param(3, marks=pytest.mark.long)])
def test_a_script_with_no_main_guard(cells):
    Path("script.py").write_text("".join(CELLS[:cells]))
    printed = subprocess.run([sys.executable, "script.py"], stdout=subprocess.PIPE, text=True, check=True).stdout
    assert printed.splitlines() == ["begun", "finished 2", "2"][:cells]


@pytest.mark.long
def test_a_notebook():
    import nbclient
    from nbformat.v4 import new_code_cell, new_notebook

    notebook = nbclient.execute(new_notebook(cells=[new_code_cell(cell) for cell in CELLS]), kernel_name="python3")
    printed = ["".join(part.text for part in cell.outputs if part.get("name") == "stdout") for cell in notebook.cells]
    assert printed == ["begun\n", "finished 2\n", "2\n"]
