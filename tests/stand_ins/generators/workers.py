"""Starts a generator here and in workers of each kind, and prints what each of them saw."""

import multiprocessing
import sys

import joblib


def start(assembler):
    from Tensile import Common

    launches = []
    sys.addaudithook(lambda event, _: event == "subprocess.Popen" and launches.append(event))
    return Common.start(assembler), len(launches)


if __name__ == "__main__":
    seen = {}
    for method in ("fork", "spawn", "forkserver"):
        with multiprocessing.get_context(method).Pool(1) as pool:
            seen[method] = pool.apply(start, sys.argv[1:])
    (seen["loky"],) = joblib.Parallel(n_jobs=2)([joblib.delayed(start)(sys.argv[1])])
    seen["main"] = start(sys.argv[1])
    print(seen)
