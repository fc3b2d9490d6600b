"""Static equilibrium for all masses, by linear programs.

A pile is in equilibrium when there are non-negative upward forces at the corners of its contacts that balance
each box's weight and both its moments. Balanced loads add. So if each box, with the others weightless, can be
balanced at each of its four extreme centres of gravity, any masses can, after every placement.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from surefoot.packing.proof.solids import Patch

DECK = -1

Contacts = Sequence[Sequence[tuple[int, Patch]]]  # for each box: what is under it, and where they touch
Point = tuple[float, float]


def under(contacts: Contacts, box: int) -> list[int]:
    """`box`, and every box that it rests on, directly or not."""
    found = {box: None}
    waiting = [box]
    while waiting:
        for lower, _ in contacts[waiting.pop()]:
            if lower != DECK and lower not in found:
                found[lower] = None
                waiting.append(lower)
    return list(found)


def _goes_straight_down(contacts: Contacts, box: int, x: float, y: float) -> bool:
    """A solution that needs no solver: the force passes through one contact after another to the deck."""
    while box != DECK:
        lower = next((lower for lower, patch in contacts[box] if patch.covers(x, y, x, y)), None)
        if lower is None:
            return False
        box = lower
    return True


def unbalanced(contacts: Contacts, box: int, centres: Sequence[Point]) -> Point | None:
    """The first of these centres of gravity at which the weight of `box` cannot be balanced."""
    centres = [centre for centre in centres if not _goes_straight_down(contacts, box, *centre)]
    if not centres or not contacts[box]:
        return next(iter(centres), None)
    # Forces that balance through some of the contacts also do with the rest idle, and a small program is far quicker.
    # So those near the box's own are tried first, and a failure counts only when none was left out.
    x0, y0, x1, y1 = zip(*(patch for _, patch in contacts[box]), strict=True)
    window, whole = Patch(min(x0), min(y0), max(x1), max(y1)), False
    while centres and not whole:
        near, whole = _within(contacts, box, window)
        centres = _from_first_failure(near, centres)
        window = window.inset(-max(window.x1 - window.x0, window.y1 - window.y0) // 2)
    return next(iter(centres), None)


def _within(contacts: Contacts, box: int, window: Patch) -> tuple[dict[int, list[tuple[int, Patch]]], bool]:
    """The contacts that lead down from `box` and reach into `window`, and whether those are all that do."""
    near: dict[int, list[tuple[int, Patch]]] = {}
    waiting = [box]
    while waiting:
        if (upper := waiting.pop()) != DECK and upper not in near:
            near[upper] = [(lower, patch) for lower, patch in contacts[upper] if patch.meet(window)]
            waiting += [lower for lower, _ in near[upper]]
    return near, all(len(kept) == len(contacts[upper]) for upper, kept in near.items())


def _from_first_failure(contacts: Mapping[int, Sequence[tuple[int, Patch]]], centres: list[Point]) -> list[Point]:
    """`centres`, less the leading ones at which these contacts balance the weight of their first box."""
    import highspy

    # Three rows a box: force, and moment about each axis. A column for each corner of each contact.
    rows = {member: 3 * place for place, member in enumerate(contacts)}
    spare = 3 * len(rows)  # the deck's three rows, which may take anything
    touching = np.array(
        [(rows[upper], rows.get(lower, spare), *patch) for upper in rows for lower, patch in contacts[upper]]
    )
    origin, scale = np.array(centres[0]), float(np.ptp(touching[:, 2:].reshape(-1, 2), axis=0).max())
    corners = (touching[:, [2, 3, 4, 3, 4, 5, 2, 5]].reshape(-1, 2) - origin) / scale
    effects = np.column_stack([np.ones(len(corners)), corners])
    places = (touching[:, :2, None] + np.arange(3)).reshape(-1, 6).repeat(4, axis=0)

    program = highspy.HighsLp()
    program.num_col_, program.num_row_ = len(corners), spare + 3
    program.col_cost_ = program.col_lower_ = np.zeros(len(corners))
    program.col_upper_ = np.full(len(corners), np.inf)
    program.row_upper_ = np.append(np.zeros(spare), [np.inf] * 3)
    program.row_lower_ = np.append(np.zeros(spare), [-np.inf] * 3)
    program.a_matrix_.start_ = 6 * np.arange(len(corners) + 1)
    program.a_matrix_.index_, program.a_matrix_.value_ = places.ravel(), np.hstack([effects, -effects]).ravel()
    solver = highspy.Highs()
    for option, value in (("output_flag", False), ("presolve", "off"), ("primal_feasibility_tolerance", 1e-9)):
        solver.setOptionValue(option, value)
    solver.passModel(program)
    for place, centre in enumerate(centres):
        for row, load in enumerate((1.0, *((centre - origin) / scale))):
            solver.changeRowBounds(row, load, load)
        solver.run()
        if solver.getModelStatus() != highspy.HighsModelStatus.kOptimal:
            return centres[place:]
    return []
