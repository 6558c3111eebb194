"""Steady runs to build sides from, and asking the gate."""
import json

from support.programs import run

WOBBLE = [1.001, 0.998, 1.003, 0.9995, 1.002, 0.997, 1.0005, 0.9985]
TRAILER = ">>>>>> Extra Tracing Info <<<<<<\n"


def around(value, turn=0):
    return [value * factor for factor in WOBBLE[turn:] + WOBBLE[:turn]]


def pair(fps_b):
    return {"A": around(100), "B": around(fps_b, 3)}


def timed(seconds, **more):
    return {"trace_sha256": None, "metrics": {"elapsed_ns": seconds * 1e9, **more}}


def gate(paths, limit, status, *more):
    """The JSON answer of the gate, once its exit status is checked."""
    result = run("analyze", "-format=json", "-fail-above", limit, *more, *paths, status=status)
    return json.loads(result.stdout.splitlines()[-1])


def outcomes(answer):
    return [row["verdict"] for row in answer["tables"]["verdict"] if row["primary"]]


def said(answer):
    return "\n".join(answer["notes"])
