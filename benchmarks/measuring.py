"""Timing, peak memory and generated tables."""

import subprocess
import sys
import time
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from scipy.special import expit

BCCORE = (sys.executable, "-m", "bccore")
SHAPES = {"small": (100, 10), "usual": (4_000, 30), "long": (100_000, 30), "wide": (500, 5_000)}
# A child's peak memory starts from its parent's, so a small process must be the parent.
_LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.call(sys.argv[1:])
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print("", time.perf_counter() - started, peak, file=sys.stderr)
sys.exit(status)
"""


@dataclass(frozen=True)
class Process:
    seconds: float
    gibibytes: float
    output: str

    def __str__(self):
        return f"{self.seconds:.1f} s, {self.gibibytes:.2f} GiB"


def process(*command, cwd=None):
    """A whole process, from start to exit."""
    launch = [sys.executable, "-c", _LAUNCHER, *map(str, command)]
    done = subprocess.run(launch, capture_output=True, text=True, cwd=cwd)
    if done.returncode:
        raise RuntimeError(f"{command} failed: {done.stderr[-2000:]}")
    elapsed, kibibytes = map(float, done.stderr.split()[-2:])
    return Process(elapsed, kibibytes / 2**20, done.stdout)


def typical_process(*command):
    """The median of three, for one that is too short to time once."""
    return sorted((process(*command) for _ in range(3)), key=lambda run: run.seconds)[1]


def ratio(slower, faster):
    return f"{slower.seconds / faster.seconds:.1f}×"


def environment(folder, *packages):
    """The Python of a new environment with these packages, for a peer that needs its own."""
    python = folder / "bin/python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *packages], check=True)
    return python


def seconds(work, repeats=1):
    """The median time of a call."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return float(np.median(times))


def line(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(title, *columns):
    print(f"\n## {title}\n")
    line(*columns)
    line(*["---"] * len(columns))


def generated(rows, columns, seed):
    """Skewed, counted, missing, few-valued and many-valued columns; about one row in six dies."""
    rng = np.random.default_rng(seed)
    numbers = rng.normal(size=(rows, columns - 4))
    odds = numbers[:, :5] @ rng.uniform(0.3, 0.7, 5) + 0.4 * numbers[:, 0] * numbers[:, 1]
    numbers[:, 1::3] = np.exp(numbers[:, 1::3])
    numbers[:, 2::5][rng.random(numbers[:, 2::5].shape) < 0.08] = np.nan
    frame = pd.DataFrame(numbers.round(3)).add_prefix("marker ")
    stage = rng.integers(4, size=rows)
    others = {
        "nodes": rng.poisson(2, rows),
        "stage": np.array(["I", "II", "III", "IV"])[stage],
        "smoker": rng.choice(["yes", "no", ""], rows, p=[0.3, 0.65, 0.05]),
        "district": np.char.add("district ", rng.zipf(1.3, rows).clip(max=200).astype(str)),
        "status": np.where(rng.random(rows) < expit(odds + 0.3 * stage - 2.4), "dead", "alive"),
    }
    return pd.concat([frame, pd.DataFrame(others)], axis=1)


def write_table(folder, rows, columns, seed):
    path = folder / f"generated-{rows}x{columns}-{seed}.csv"
    if not path.exists():
        pyarrow.csv.write_csv(pa.Table.from_pandas(generated(rows, columns, seed)), path)
    return path
