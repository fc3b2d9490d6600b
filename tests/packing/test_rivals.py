"""The earlier rules, run as plain Python."""

import numpy as np
import pytest

from surefoot import Box, Packer
from surefoot.packing import items
from surefoot.packing.geometry import rivals, skyline
from surefoot.packing.geometry.pile import Option
from surefoot.packing.geometry.polygons import Rect


def verdicts(*boxes):
    """Which rules accept the last of these (x, length, height), each 4 wide, lowered in turn."""
    packer = Packer((10, 10, 10), "cell")
    pile = packer._pile.arrays._replace(
        **{name: part.view(np.recarray) for name, part in packer._pile.arrays._asdict().items() if part.dtype.names}
    )
    tree = rivals.empty_tree(pile)
    tree = tree._replace(totals=tree.totals.view(np.recarray), passed=tree.passed.view(np.recarray))
    for x, length, height in boxes:
        item, footprint = (
            items.item_of(Box(length, 4, height), packer.limits),
            Rect(1000 * x, 0, 1000 * (x + length), 4000),
        )
        z = skyline.resting_height(pile, footprint)
        fields = item.reshape(1).view(np.recarray)[0]
        accepted = {
            name for rule, name in enumerate(rivals.RULES) if rivals.accepts(pile, tree, rule, fields, footprint, z)
        }
        rivals.stacking_tree(pile, tree, footprint, 4e9 * length * height, True)
        packer._pile.find(item, Option(1000 * x, 0, int(z), 0), 0)
    return accepted, tree.totals[0].weight / 4e9


@pytest.mark.parametrize(
    ("top", "expected"),
    [
        ((0, 2, 2), set(rivals.RULES)),
        ((4, 2, 1), {"support-rules", "one-layer-hull", "stacking-tree"}),  # (6 * 3 + 2 * 5) / 8 is within 4
        ((4, 2, 4), {"support-rules", "one-layer-hull"}),  # (6 * 3 + 8 * 5) / 14 is not
        ((5, 4, 1), set()),
    ],
)
def test_on_the_papers_figure_1(top, expected):
    assert verdicts((0, 4, 2), (0, 6, 1), top)[0] == expected


def test_the_tree_shares_a_bridge_by_the_lever_rule():
    # The bridge's centre is at 4.5, and its contacts' are at 1 and 8.5.
    accepted, totals = verdicts((0, 2, 1), (8, 2, 1), (0, 9, 1))
    assert accepted == {"lbcp", "one-layer-hull", "stacking-tree"}
    assert totals[1:4] == pytest.approx([2 + 9 * 4 / 7.5, 2 + 9 * 3.5 / 7.5, 9])
