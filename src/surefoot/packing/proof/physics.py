"""A pile built in MuJoCo, to see how far anything moves."""

from math import cos, prod, radians, sin

import mujoco
import numpy as np

from surefoot.packing.boxes import Limits
from surefoot.packing.plans import Bin
from surefoot.packing.units import LENGTHS, WEIGHTS

MOST_BOXES = 2500
_SECONDS = 1.5  # a box that can fall has moved far by then
_FRICTION = 0.5  # cardboard on cardboard
_DENSITY = 200  # kg a cubic metre, for a box with no weight
_SHAVED = 0.001  # metres off each length, so that neighbours do not hold each other up
_FALLEN = 0.05


def _model(bin: Bin, limits: Limits, worst: np.random.Generator | None) -> mujoco.MjModel:
    metres = float(LENGTHS[limits.unit]) / 1000
    spec = mujoco.MjSpec()
    spec.memory = 2**23 + 2**19 * len(bin.steps)
    # As near to rigid as is affordable: on softer contacts, tall and narrow stacks sag and creep until they fall.
    spec.option.timestep, spec.option.cone, spec.option.impratio = 0.001, mujoco.mjtCone.mjCONE_ELLIPTIC, 10
    spec.default.geom.type = mujoco.mjtGeom.mjGEOM_BOX
    spec.default.geom.solref, spec.default.geom.solimp[:3] = [0.002, 1], [0.99, 0.999, 0.001]
    spec.default.geom.friction[0] = _FRICTION
    length, width = bin.size[0] * metres, bin.size[1] * metres
    spec.worldbody.add_geom(size=[length / 2, width / 2, 0.1], pos=[length / 2, width / 2, -0.1])
    for placed in bin.placements:
        size = np.array(placed.size) * metres
        centre, offset = np.array(placed.position) * metres + size / 2, np.zeros(3)
        if worst:
            margin = limits.cog_margin if placed.box.cog_margin is None else placed.box.cog_margin
            centre[:2] += worst.choice([-1, 1], 2) * (limits.placement_error or 0) * metres
            offset = worst.choice([-1, 1], 3) * margin * size
        mass = placed.box.weight * float(WEIGHTS[limits.weight_unit]) if placed.box.weight else _DENSITY * prod(size)
        yaw = radians(placed.angle or 0) / 2
        body = spec.worldbody.add_body(
            pos=centre, quat=[cos(yaw), 0, 0, sin(yaw)], explicitinertial=True, mass=mass, ipos=offset
        )
        body.inertia = mass * (size @ size - size**2) / 12
        body.add_freejoint()
        body.add_geom(size=(size - np.minimum([_SHAVED, _SHAVED, 0], size / 100)) / 2)
    return spec.compile()


def movements(bin: Bin, limits: Limits, tilt: float = 0, worst: np.random.Generator | None = None) -> np.ndarray:
    """The furthest that any corner of each box moves, in millimetres, with the deck tilted each of four ways.

    With `worst`, each box is off its place by the whole placement error, and its centre of gravity is at a
    corner of its range, in directions drawn from that generator.
    """
    model = _model(bin, limits, worst)
    signs = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)])
    moved = np.zeros(len(bin.steps))

    def corners(data: mujoco.MjData) -> np.ndarray:
        mujoco.mj_kinematics(model, data)
        return data.geom_xpos[1:, None] + (signs * model.geom_size[1:, None]) @ data.geom_xmat[1:].reshape(-1, 3, 3).mT

    for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1))[: 4 if tilt else 1]:
        model.opt.gravity = 9.81 * np.array([x * sin(radians(tilt)), y * sin(radians(tilt)), -cos(radians(tilt))])
        data = mujoco.MjData(model)
        start = corners(data)
        while data.time < _SECONDS and moved.max() < _FALLEN:
            before = data.time
            mujoco.mj_step(model, data, 50)
            moved = np.maximum(
                moved, np.linalg.norm(corners(data) - start, axis=-1).max(1) if data.time > before else _FALLEN
            )
    return 1000 * moved
