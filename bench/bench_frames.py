"""Loading a MangoHud log of a million frames, against mawk summing one column of it."""
import random
from pathlib import Path

from measure import BIN, ROOT, SCRATCH, measure, race, show

SAMPLE = ROOT / "tests" / "data" / "frames" / "mangohud-0.7.2.csv"
ROWS = 1_000_000
HEADER_LINES = 3


def write_log(path: Path) -> None:
    """The sample's rows in a seeded order, on a clock that keeps step with them."""
    lines = SAMPLE.read_text().splitlines()
    rows = [(row.rsplit(",", 1)[0], float(row.split(",")[1])) for row in lines[HEADER_LINES:]]
    elapsed_ns = 0
    with path.open("w") as log:
        log.write("\n".join(lines[:HEADER_LINES]) + "\n")
        for start, ms in random.Random(1).choices(rows, k=ROWS):
            elapsed_ns += round(ms * 1e6)
            log.write(f"{start},{elapsed_ns}\n")


def main() -> None:
    SCRATCH.mkdir(parents=True, exist_ok=True)
    log = SCRATCH / "mangohud.csv"
    write_log(log)
    print(f"Frame logs: {ROWS} rows, {log.stat().st_size / 1e6:.0f} MB")
    costs = race(
        {
            "mawk": lambda: measure(["mawk", "-F,", "{s+=$2} END{print s}", log]),
            "load": lambda: measure([BIN / "analyze", "-c", "range", log]),
            "frame-stats": lambda: measure([BIN / "analyze", "-c", "frame-stats", log]),
        }
    )
    log.unlink()
    mawk = costs["mawk"].seconds
    show("load, against mawk", mawk / costs["load"].seconds, "times", at_least=3)
    show("load and frame-stats, against mawk", mawk / costs["frame-stats"].seconds, "times")
    show("peak memory for a frame", costs["load"].peak_bytes / ROWS, "bytes")


if __name__ == "__main__":
    main()
