"""show-spans on a million Chrome events, beside Python's json module doing the same sums."""
import json
import random
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import Iterator

from measure import BIN, SCRATCH, measure, race, show

EVENTS = 1_000_000
THREADS = 8
# Each prints the count and total for every name. It computes no self times or percentiles.
PEERS = {
    "X": """
for event in events:
    entry = sums[event["name"]]
    entry[0] += 1
    entry[1] += event["dur"]
""",
    "B and E": """
stacks = collections.defaultdict(list)
for event in events:
    if event["ph"] == "B":
        stacks[event["tid"]].append(event)
    else:
        begun = stacks[event["tid"]].pop()
        entry = sums[begun["name"]]
        entry[0] += 1
        entry[1] += event["ts"] - begun["ts"]
""",
}
PEER = """
import collections, json, sys
events = json.load(open(sys.argv[1]))["traceEvents"]
sums = collections.defaultdict(lambda: [0, 0])
{}
print(json.dumps(sums))
"""


def call_tree(rng: random.Random, kind: str, tid: int, now: list[int], depth: int) -> Iterator[str]:
    """Whole spans come as they end, children before their parent."""
    name, start = f"stage_{depth}::function_{rng.randrange(50)}", now[0]
    head = f'{{"name":"{name}","cat":"work","pid":4100,"tid":{tid},"ph":'
    if kind != "X":
        yield f'{head}"B","ts":{start},"args":{{}}}}'
    now[0] += rng.randrange(1, 200)
    for _ in range(rng.randrange(4) if depth < 4 else 0):
        yield from call_tree(rng, kind, tid, now, depth + 1)
    now[0] += 1
    if kind == "X":
        yield f'{head}"X","ts":{start},"dur":{now[0] - start},"args":{{}}}}'
    else:
        yield f'{head}"E","ts":{now[0]},"args":{{}}}}'


def prepare(kind: str) -> Path:
    path = SCRATCH / f"million-{kind[0]}.json"
    if not path.exists():
        rng = random.Random(1)
        clocks = [[1_397_000_000] for _ in range(THREADS)]
        events: list[str] = []
        while len(events) < EVENTS:
            thread = min(range(THREADS), key=clocks.__getitem__)
            events += call_tree(rng, kind, 4100 + thread, clocks[thread], 0)
        SCRATCH.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".part")
        draft.write_text('{"traceEvents":[\n' + ",\n".join(events) + "\n]}\n")
        draft.rename(path)
    return path


def main() -> None:
    print("span traces")
    for kind, loop in PEERS.items():
        path = prepare(kind)
        ours = [str(BIN / "analyze"), "-format", "json", "-c", "show-spans", str(path)]
        peer = [sys.executable, "-c", PEER.format(loop), str(path)]
        answer, sums = (
            json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))
            for command in (ours, peer)
        )
        rows = answer["tables"]["spans"]
        if {row["name"]: [row["count"], row["total_ns"] // 1000] for row in rows} != sums:
            raise SystemExit(f"{path}: analyze and Python disagree")
        costs = race({"ours": partial(measure, ours), "peer": partial(measure, peer)}, rounds=3)
        size = path.stat().st_size
        show(f"{kind}: show-spans on {size / 1e6:.0f} MB", costs["ours"].seconds, "s")
        show(f"{kind}: Python's json", costs["peer"].seconds, "s")
        speed = costs["peer"].seconds / costs["ours"].seconds
        show(f"{kind}: faster than Python by", speed, "times", at_least=5)
        show(f"{kind}: peak memory", costs["ours"].peak_bytes / size, "of file", at_most=1)


if __name__ == "__main__":
    main()
