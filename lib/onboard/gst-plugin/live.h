/*
 * The small file that BOARDPROF_GST_LIVE names, replaced each period. After LIVE_HEADER, it has
 * a line for each of the busiest elements, with these, separated by tabs: calls in 1000 seconds,
 * the millionths of the period that it was busy and that it was on a CPU, its drops so far, its
 * factory, and its name.
 */
#pragma once

#include <stdint.h>

#define LIVE_HEADER "boardprof-live 1\n"
#define LIVE_MAX_ELEMENTS 12
#define LIVE_MAX_NAME 40

void live_write(const char *path, int64_t span_ns);
