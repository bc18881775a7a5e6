"""Taichi: particles scattered to a grid with float atomics, a reduction and a stencil."""

# pip: taichi==1.7.4
from typing import Any

import numpy as np
import taichi as ti

from harness.client import close, result

COUNT, SIDE = 1 << 18, 64
ti.init(arch=ti.vulkan, enable_fallback=False, offline_cache=False)
places: Any = ti.Vector.field(2, ti.f32, COUNT)
grid, smooth, energy = ti.field(ti.f32, (SIDE, SIDE)), ti.field(ti.f32, (SIDE, SIDE)), ti.field(ti.f32, ())


def step():  # type: ignore[no-untyped-def]  # Taichi reads annotations as its own types.
    for particle in places:
        grid[ti.cast(places[particle] * SIDE, ti.i32)] += places[particle].norm()
    for x, y in grid:
        smooth[x, y] = (grid[x, y] + grid[(x + 1) % SIDE, y] + grid[x, (y - 1) % SIDE]) / 3
        energy[None] += grid[x, y] ** 2


points = np.random.default_rng(7).uniform(0, 0.999, (COUNT, 2)).astype("f4")
places.from_numpy(points)
ti.kernel(step)()
want = np.zeros((SIDE, SIDE))
np.add.at(want, tuple((points * SIDE).astype(int).T), np.linalg.norm(points, axis=1))
error = close("grid", smooth.to_numpy(), (want + np.roll(want, -1, 0) + np.roll(want, 1, 1)) / 3, 1e-5)
close("energy", energy.to_numpy(), np.array((want**2).sum()), 1e-4)
result(f"error against the CPU: {error:.1g}")
