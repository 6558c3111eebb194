"""Loading a GstShark log, against mawk summing one field of it."""
import subprocess
from pathlib import Path

from measure import BIN, ROOT, SCRATCH, measure, race, show

SAMPLE = ROOT / "tests" / "data" / "gstreamer" / "shark-all.log.zst"
REPEATS = 160
SECONDS_APART = 7


def write_log(path: Path) -> int:
    """The sample's six seconds, many times over, each later than the last. Returns the lines."""
    unpacked = subprocess.run(["zstd", "-dc", SAMPLE], capture_output=True, check=True).stdout
    lines = [(int(line[5:7]), line[7:]) for line in unpacked.splitlines(keepends=True)]
    with path.open("wb") as log:
        for repeat in range(REPEATS):
            stamps = [
                b"%d:%02d:%02d" % (second // 3600, second // 60 % 60, second % 60)
                for second in range(repeat * SECONDS_APART, (repeat + 1) * SECONDS_APART)
            ]
            log.write(b"".join(stamps[second] + rest for second, rest in lines))
    return REPEATS * len(lines)


def main() -> None:
    SCRATCH.mkdir(parents=True, exist_ok=True)
    log = SCRATCH / "gstshark.log"
    lines = write_log(log)
    megabytes = log.stat().st_size / 1e6
    print(f"GStreamer logs: {lines} lines, {megabytes:.0f} MB")
    costs = race(
        {
            "mawk": lambda: measure(["mawk", "{s+=$2} END{print s}", log]),
            "analyze": lambda: measure([BIN / "analyze", "-c", "bottleneck", log]),
        }
    )
    log.unlink()
    ours = costs["analyze"]
    show("mawk, summing one field", megabytes / costs["mawk"].seconds, "MB/s")
    show("analyze -c bottleneck", megabytes / ours.seconds, "MB/s")
    show("speed against mawk", costs["mawk"].seconds / ours.seconds, "times", at_least=1)
    show("peak memory for a line", ours.peak_bytes / lines, "bytes")


if __name__ == "__main__":
    main()
