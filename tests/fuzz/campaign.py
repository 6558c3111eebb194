"""Behind `make fuzz`: campaign.py BUILD SECONDS [TARGET...]

As many targets run at once as there are cores. Each keeps its corpus in BUILD/corpus, and goes on
from there the next time. An input that breaks it lands in BUILD/findings. To run that again, copy
it to found/ and run test_fuzz.py.
"""
import math
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from fuzz import seeds
from support.programs import ROOT

# Further seeds, where the large sample collection lies beside the checkout.
SAMPLES = {
    "apitrace": "apitrace/bad.*.txt",
    "trace-dat": "sched/*.v7*.dat",
    "ftrace-text": "sched/*.txt",
    "chrome": "tracing/chrome/*.json",
    "mediapipe": "tracing/mediapipe/*.binarypb",
    "mediapipe-text": "tracing/mediapipe/*.pbtxt",
    "gst-log": "gstreamer/*.log",
    "gst-dot": "gstreamer/*.dot",
    "config": "configs/*.json",
}
LIMITS = ["-timeout=20", "-rss_limit_mb=2048", "-malloc_limit_mb=512"]
# With commands drawn at random, nearly every input would count as new, and slow the search.
TUNING = ["-entropic=0", "-use_counters=0"]
# libFuzzer favours its newest inputs, which come to be short ones that are refused. At a new start
# it favours the longest, which reach the commands.
STINT_SECONDS = 75
SANITIZERS = {
    "ASAN_OPTIONS": "quarantine_size_mb=32:malloc_context_size=4",
    "LSAN_OPTIONS": f"suppressions='{ROOT}/tests/support/leaks.supp'",
    "UBSAN_OPTIONS": "print_stacktrace=1",
}


def fuzz(build, scratch, name, files, seconds):
    corpus, log = build / "corpus" / name, build / "findings" / f"{name}.log"
    corpus.mkdir(parents=True, exist_ok=True)
    for path in files:
        (corpus / f"seed-{path.name}").write_bytes(path.read_bytes())
    for path in (ROOT.parent / "shared/data").glob(SAMPLES.get(name, "none")):
        text = path.read_bytes()
        is_lines = path.suffix in (".txt", ".log")
        (corpus / path.name).write_bytes(seeds.thin(text, 2, 80) if is_lines else text[:110000])
    command = [build / "tests/libfuzzer", corpus, *LIMITS, *TUNING, "-close_fd_mask=3"]
    command += [f"-artifact_prefix={build}/findings/{name}."]
    env = os.environ | SANITIZERS | {"FUZZ": name}
    stints, status = math.ceil(seconds / STINT_SECONDS), 0
    with log.open("w") as stream:
        for _ in range(stints):
            stint = [*command, f"-max_total_time={math.ceil(seconds / stints)}"]
            if status := subprocess.run(stint, cwd=scratch, env=env, stderr=stream).returncode:
                break
    text = log.read_text(errors="replace")
    inputs = sum(map(int, re.findall(r"^Done (\d+) runs", text, re.M)))
    edges = max(map(int, re.findall(r"\scov: (\d+)", text)), default=0)
    outcome = f"FAILED, see {log}" if status else "passed"
    print(f"{name:14} {inputs:>8} inputs {edges:>6} edges  {outcome}", flush=True)
    return status == 0


def main(build, seconds, *names):
    if not seconds.isdecimal() or not int(seconds):
        return f"FUZZ_SECONDS: '{seconds}' is not a whole number of seconds above 0"
    build = Path(build).resolve()
    (build / "findings").mkdir(exist_ok=True)
    # Every input is written to files, which on a disk costs more than most parsers.
    with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch:
        files = seeds.write(Path(scratch))
        if not set(names) <= set(files):
            return f"FUZZ: the targets are {', '.join(files)}"
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            runs = [
                pool.submit(fuzz, build, scratch, name, files[name], int(seconds))
                for name in dict.fromkeys(names or files)
            ]
            try:
                return not all([run.result() for run in runs])
            finally:
                pool.shutdown(cancel_futures=True)  # after Ctrl-C


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
