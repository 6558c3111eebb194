"""Plots, the page and the export of a profile of seven million calls, beside its load and mawk."""
import os
from functools import partial

from bench_apitrace import MAWK, analyze, bench_queries, path_of, prepare
from measure import SCRATCH, measure, race, show


def main() -> None:
    print("pages and traces")
    prepare()
    large, page = path_of("large", "merged"), SCRATCH / "page.html"
    for profiles in [large], [large, large]:
        bench_queries([f"report {page.name}"], profiles)
        size = page.stat().st_size / 1e6
        show(f"size of the page, for {len(profiles)} of them", size, "MB", at_most=2)

    costs = race(
        {
            "mawk": partial(measure, [*MAWK, large]),
            "load and export": partial(analyze, "-c", f"export {os.devnull}", large),
        },
        rounds=3,
    )
    for name, cost in costs.items():
        show(name, cost.seconds, "s")
    mawk, export = costs.values()
    show("load and export, against mawk's one sum", export.seconds / mawk.seconds, "times")


if __name__ == "__main__":
    main()
