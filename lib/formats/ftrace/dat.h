/*
 * trace-cmd's binary files, versions 6 and 7, as trace-cmd.dat.v6(5) and trace-cmd.dat.v7(5)
 * describe them. libtracecmd is not used: it needs a file that it can seek in, prints its own
 * complaints, refuses GpuVis's captures of 2017, and is several times slower.
 */
#pragma once

#include "formats/ftrace/recorder.h"
#include "io/input.h"

bool dat_sniff(const char *head, size_t length);
MUST_CHECK struct error *dat_read(struct input *input, struct recorder *recorder);
