"""The rates of -bisect's search, in seeded simulations of 64 commits with 2% noise on each run."""
import csv
import subprocess

from measure import ROOT, show

SIMULATION = "build/tests/test_bisect_search"
TRIALS = 2000  # of the two histories that have targets; the others get a quarter
TARGETED = ("4% step", "4% step, drift")


def main() -> None:
    subprocess.run(["make", "-s", SIMULATION], cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
    table = subprocess.check_output([ROOT / SIMULATION, str(TRIALS)], text=True)
    for row in csv.DictReader(table.splitlines()):
        history = row.pop("history")
        print(f"bisecting: {history}")
        rates = {name: float(value) for name, value in row.items()}
        met = history in TARGETED
        show("a guilty commit stated as found", rates.pop("right"), "%", at_least=95 * met)
        show("an innocent one", rates.pop("wrong"), "%", at_most=2 * met)
        show("builds", rates.pop("builds"), "", at_most=10 * met)
        show("runs", rates.pop("runs"), "", at_most=120 * met)
        for name, rate in rates.items():
            if rate:
                show(name, rate, "%")


if __name__ == "__main__":
    main()
