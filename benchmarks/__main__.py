"""Measures bccore's accuracy and speed, and prints Markdown tables. It needs Linux and Chromium."""

import argparse
import os
import secrets
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import accuracy, commands, dashboard, peers


def _script(name, *arguments):
    def run(folder, options):
        print(f"\n## {name}\n", flush=True)
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments], check=True)

    return run


SECTIONS = {
    "accuracy": accuracy.with_follow_up,
    "yes-no": accuracy.yes_no,
    "pycaret": peers.against_pycaret,
    "scikit-survival": peers.against_scikit_survival,
    "small": commands.small_tables,
    "shap": _script("shap_speed"),
    "genes": _script("gene_selection", "speed"),
    "scoring": commands.scoring,
    "verbs": commands.every_verb,
    "long": commands.long_tables,
    "first-page": dashboard.first_page,
    "pages": dashboard.pages,
    "field": dashboard.patient_field,
    "users": dashboard.five_users,
    "million": dashboard.million_pages,
}

parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
parser.add_argument("sections", nargs="*", help=f"Default: all of {', '.join(SECTIONS)}.")
parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="Default: fresh.")
parser.add_argument("--pycaret", help="A Python that has PyCaret. Default: install one.")
parser.add_argument(
    "--survival", help="One with scikit-survival and SurvSet. Default: install one."
)
options = parser.parse_args()
if unknown := set(options.sections) - set(SECTIONS):
    parser.error(f"there is no section called {unknown.pop()}")

print(f"Seed {options.seed}, {os.cpu_count()} cores, Python {sys.version.split()[0]}.")
with tempfile.TemporaryDirectory() as folder:
    for section in options.sections or SECTIONS:
        SECTIONS[section](Path(folder), options)
