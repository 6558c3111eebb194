"""The plants of tests/board/late.c, and captures of them from the QEMU board."""
from support.programs import DATA

# The kind, name and via of the cause.
PLANTS = {
    "hog": ("task", "hog", ""),
    "inversion": ("task", "medium", "logger"),
    "locks": ("task", "flusher", "cache"),
    "storm": ("irq", "local_timer", ""),
    "io": ("sleep", "I/O", "reader"),
}


def planted(name):
    return DATA / "late" / f"late-{name}.dat.xz"
