"""What analyze has made of a recording, seen by exporting it."""
from collections import Counter
from pathlib import Path

from support.programs import run


def read_folded(path):
    stacks = Counter()
    for line in Path(path).read_text().splitlines():
        stack, weight = line.rsplit(" ", 1)
        stacks[stack.replace("\\x20", " ")] += int(weight)
    return stacks


def folded(path, *flags, **options):
    """The weight of each stack, and what analyze said."""
    result = run("analyze", *flags, "-c", "export out.folded", path, text=False, **options)
    return read_folded("out.folded"), (result.stdout + result.stderr).decode()


def leaves(stacks):
    weights = Counter()
    for stack, weight in stacks.items():
        weights[stack.rsplit(";", 1)[-1]] += weight
    return weights
