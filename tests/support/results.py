"""Result directories made up from numbers, for tests of verdicts."""
import json

from support.analysis import HEADER


def rendered(fps, frames=100):
    return f"Rendered {frames} frames in {frames / fps:.6g} secs, average of {fps!r} fps\n"


def profiled(fps, calls):
    """A profile of one frame, with a call for each (name, nanoseconds)."""
    rows, start = [], 1000
    for number, (name, duration) in enumerate(calls):
        rows.append(f"call {number} 0 0 {start} {duration} 0 0 0 0 0 0 {name}\n")
        start += duration
    return HEADER + "".join(rows) + "frame_end\n" + rendered(fps, 1)


def write_results(directory, workloads, **settings):
    """`workloads` is {name: {side: runs}}, and the first side is the baseline.

    A run is an FPS, or None if it was never made, or a dict of what its record holds, in which
    "texts" are the contents of its captures.
    """
    sides = list(next(iter(workloads.values())))
    records = []
    for index, (name, runs_of) in enumerate(workloads.items()):
        for side, runs in runs_of.items():
            (directory / f"side{sides.index(side)}").mkdir(parents=True, exist_ok=True)
            for number, run in enumerate(runs, 1):
                if run is None:
                    continue
                run = dict(run) if isinstance(run, dict) else {"texts": [rendered(float(run))]}
                record = {"workload": name, "source": f"traces/{name}", "side": side}
                record.update(round=number, status="ok", attempts=1, captures=[])
                record.update(trace_sha256="ab" * 32, commands=["glretrace -b [[trace-file]]"])
                for part, text in enumerate(run.pop("texts", [])):
                    path = f"side{sides.index(side)}/{index}.{number}.{part}.prof"
                    (directory / path).write_text(text)
                    record["captures"].append(path)
                records.append({**record, **run})
    manifest = {
        "format": "boardprof-results",
        "version": 1,
        "rounds": max(len(runs) for runs_of in workloads.values() for runs in runs_of.values()),
        "baseline": sides[0],
        "sources": [f"traces/{name}" for name in workloads],
        "sides": [{"name": side} for side in sides],
        "runs": records,
    }
    (directory / "manifest.json").write_text(json.dumps({**manifest, **settings}))
    return directory
