"""Trees of result directories made up from numbers, for tests of histories."""
import hashlib
import json
import random
from datetime import datetime, timedelta

FIRST_NIGHT = datetime(2025, 1, 1, 2)


def commit(night):
    return hashlib.sha1(str(night).encode()).hexdigest()[:10]


def created(night):
    return (FIRST_NIGHT + timedelta(days=night)).strftime("%Y-%m-%dT%H:%M:%SZ")


def timed_run(name, side, number, seconds):
    """All that harvest records of a command."""
    state = {"time_s": 1000.25 + number, "busy_ticks": 88253, "idle_ticks": 117153}
    elapsed = round(seconds * 1e9)
    metrics = {"elapsed_ns": elapsed, "user_total_ns": elapsed * 3 // 4, "system_total_ns": 1000}
    return {
        **{"workload": name, "source": f"./{name}", "side": side, "round": number},
        **{"status": "ok", "error": None, "failed_by": None, "attempts": 1},
        **{"started": "2025-01-01T02:00:00Z", "captures": [], "attachments": [], "file_bytes": {}},
        **{"metrics": {**metrics, "peak_memory_bytes": 3141632}, "higher_is_better": []},
        **{"steps": {}, "timer": "meter", "timer_step_ns": 1, "untimed": None, "collectors": []},
        **{"flags": [], "trace_sha256": None, "commands": [f"./{name}"], "env": []},
        **{"renderer": None, "fps": None, "state_before": state, "state_after": state},
    }


def manifest_of(night, seconds, rounds=6, noise=0.02, side="board", **more):
    """`seconds` is {workload: its true time}. The noise of a night is the same on each call."""
    draw = random.Random(f"{night} {side} {sorted(seconds)}")
    return {
        **{"format": "boardprof-results", "version": 2, "seed": night + 1, "rounds": rounds},
        "created": created(night),
        **{"baseline": side, "sources": [f"./{name}" for name in seconds]},
        "sides": [{"name": side, "device": side, "board": f"pi@{side}"}],
        "runs": [
            timed_run(name, side, number, time * draw.gauss(1, noise))
            for name, time in seconds.items()
            for number in range(1, rounds + 1)
        ],
        **more,
    }


def save(directory, manifest):
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "manifest.json").write_text(json.dumps(manifest, indent=2))
    return directory
