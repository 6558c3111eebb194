"""The page and the export of a profile of seven million calls, beside mawk."""
import os
from functools import partial

from bench_apitrace import MAWK, analyze, path_of, prepare
from measure import SCRATCH, measure, race, show


def main() -> None:
    print("pages and traces")
    prepare()
    large, page = path_of("large", "merged"), SCRATCH / "page.html"
    costs = race(
        {
            "mawk": partial(measure, [*MAWK, large]),
            "load and report": partial(analyze, "-c", f"report '{page}'", large),
            "load and export": partial(analyze, "-c", f"export {os.devnull}", large),
        },
        rounds=3,
    )
    for name, cost in costs.items():
        show(name, cost.seconds, "s")
    mawk, _, export = (cost.seconds for cost in costs.values())
    show("size of the page", page.stat().st_size / 1e6, "MB", at_most=2)
    show("load and export, against mawk's one sum", export / mawk, "times")


if __name__ == "__main__":
    main()
