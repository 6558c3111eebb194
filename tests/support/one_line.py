"""harvest without a config, and stand-in benchmarks whose scores a test sets."""
import json
from collections import Counter
from pathlib import Path

from support.programs import run
from support.verdicts import WOBBLE

LOCAL = ["-target", "local", "-target-dir", "staged"]
SCORE = ["-score", "speed=Speed: ([0-9.]+)"]


def harvest(*words, status=0, board=LOCAL):
    return run("harvest", *board, "-result-dir", "r", *words, status=status)


def steady(value, turn=0):
    return [value * WOBBLE[(turn + n * 3) % len(WOBBLE)] for n in range(40)]


def printer(name, values):
    """A shell line that prints the next of the values each time. "fail" fails."""
    Path(name).write_text("".join(f"{v}\n" if v == "fail" else f"{v:.3f}\n" for v in values))
    take = f"read v <{name}; sed -i 1d {name}"
    return f'{take}; [ "$v" != fail ] && echo Speed: $v'


def sides(**values_of):
    return [w for n, values in values_of.items() for w in ("-variant", f"{n}={printer(n, values)}")]


def manifest(directory="r"):
    return json.loads(Path(directory, "manifest.json").read_text())


def records(side=None, directory="r"):
    return [record for record in manifest(directory)["runs"] if side in (None, record["side"])]


def runs_made():
    return Counter(record["side"] for record in records())


def verdict_rows(*words, status=0):
    answer = run("analyze", "-format=json", "-c", "verdict", *words, "r", status=status).stdout
    return json.loads(answer.splitlines()[-1])["tables"]["verdict"]


def primary(*words, status=0):
    return [row for row in verdict_rows(*words, status=status) if row["primary"]]
