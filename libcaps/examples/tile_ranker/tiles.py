"""The macro tiles that fit a target, and an analytic model of their speed.

The model is not validated on a GPU. It shows how to use libcaps; it does not tune kernels.

A workgroup of four waves walks K in steps of the tile's depth, with two LDS buffers. Workgroups run
in rounds, as many at once as occupancy lets the CUs hold. A step of a round takes the longest of:

  its instructions          for all resident waves, over the SIMDs: the matrix cycles,
                            READ_CYCLES for each register read from LDS, and one BARRIER
  its loads                 bytes of A and B of all resident workgroups / BYTES_PER_CYCLE per CU
  one trip to memory        LATENCY

Each round ends by storing its 32-bit sums. Where libcaps knows no cycles, a SIMD is taken to make
ASSUMED_RATE products of one input bit a cycle, which is 512 of f16.
"""

import itertools
import math
import re
from collections.abc import Iterator
from typing import NamedTuple

import libcaps
from libcaps.results import MatrixInstruction

BYTES_PER_CYCLE = 32
LATENCY = 400
READ_CYCLES = 4
BARRIER = 32
ASSUMED_RATE = 8192
OTHER_VGPRS = 24  # addresses and counters
WAVE_GRIDS = [(1, 4), (2, 2), (4, 1)]
TILES_PER_WAVE = [1, 2, 4, 8]
DEPTHS = [1, 2, 4]


class Problem(NamedTuple):
    m: int
    n: int
    k: int
    batch: int


class Tile(NamedTuple):
    m: int
    n: int
    depth: int
    instruction: str
    vgprs: int
    agprs: int
    lds: int
    workgroups: int  # that share one LDS
    compute_cycles: float  # of one workgroup's step, spread over the SIMDs that share that LDS
    cus_per_lds: int

    def cycles(self, problem: Problem, cus: int) -> int:
        count = math.ceil(problem.m / self.m) * math.ceil(problem.n / self.n) * problem.batch
        per_pool = math.ceil(count / max(1, cus // self.cus_per_lds))
        bandwidth = BYTES_PER_CYCLE * self.cus_per_lds

        def round_of(resident: int) -> float:
            step = max(resident * self.compute_cycles, resident * self.lds / 2 / bandwidth, LATENCY)
            stores = resident * self.m * self.n * 4 / bandwidth
            return math.ceil(problem.k / self.depth) * step + stores if resident else 0

        full_rounds, rest = divmod(per_pool, self.workgroups)
        return round(full_rounds * round_of(self.workgroups) + round_of(rest))


def tiles_of(target: str, hardware: dict[str, int], item: MatrixInstruction) -> Iterator[Tile]:
    wave = 32 if hardware["hasWave32"] else 64
    width = item["registers"][f"wave{wave}"]
    bits = int(re.findall(r"\d+", item["aType"])[0])
    cycles = item["cycles"] or item["m"] * item["n"] * item["k"] * bits / ASSUMED_RATE
    simds = hardware["simdsPerCu"] * hardware["cusPerWgp"]
    for (waves_m, waves_n), tiles_m, tiles_n, steps in itertools.product(
        WAVE_GRIDS, TILES_PER_WAVE, TILES_PER_WAVE, DEPTHS
    ):
        m, n = waves_m * tiles_m * item["m"], waves_n * tiles_n * item["n"]
        depth = steps * item["k"]
        sums = tiles_m * tiles_n * width["d"]
        agprs = sums if item["accumulatorFile"] == "a" else 0
        operands = tiles_m * width["a"] + tiles_n * width["b"]
        vgprs = OTHER_VGPRS + operands + sums - agprs
        lds = 2 * (m + n) * depth * bits // 8
        try:
            fit = libcaps.occupancy(target, vgprs, agprs, lds=lds, workgroup=4 * wave)
        except libcaps.BadInput:
            continue  # it cannot launch
        if fit.workgroups is None:
            raise ValueError(f"how many workgroups fit on {target} is not known")
        per_wave = (cycles * tiles_m * tiles_n + READ_CYCLES * operands) * steps + BARRIER
        compute = 4 * per_wave / simds
        shape = (m, n, depth, item["mnemonic"])
        yield Tile(*shape, vgprs, agprs, lds, fit.workgroups, compute, hardware["cusPerWgp"])


def fitting_tiles(target: str, dtype: str) -> list[Tile]:
    """Of the wave layouts that make one shape, the one with the fewest registers."""
    toolchain = libcaps.Toolchain()
    hardware = toolchain.caps(target)["hardware"]
    best: dict[tuple[int, int, int, str], Tile] = {}
    for item in toolchain.matrix(target, dtype):
        is_plain = item["blocks"] == 1 and not item["sparse"] and not item["scaled"]
        has_types = item["dType"] == "f32" and "bf8" not in item["aType"] + item["bType"]
        if item["example"] and is_plain and has_types:
            for tile in sorted(tiles_of(target, hardware, item), key=lambda tile: tile.vgprs):
                best.setdefault(tile[:4], tile)
    return sorted(best.values())


def best_five(tiles: list[Tile], problem: Problem, cus: int) -> list[tuple[int, Tile]]:
    """With their cycles. Of equally fast tiles, the one that takes less LDS is first."""
    timed = [(tile.cycles(problem, cus), tile) for tile in tiles]
    return sorted(timed, key=lambda pair: (pair[0], pair[1].lds, pair[1]))[:5]
