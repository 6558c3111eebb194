/*
 * The small file that BOARDPROF_GST_LIVE names, replaced each period. While a window is being
 * taken, the process also has it open under the name LIVE_MEMORY_FILE. After LIVE_HEADER, it has a
 * line for each of the busiest elements, with these, separated by tabs: calls in 1000 seconds, the
 * millionths of the period that it was busy and that it was on a CPU, its drops so far, its
 * factory, and its name.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define LIVE_HEADER "boardprof-live 1\n"
#define LIVE_MEMORY_FILE "boardprof-live"
#define LIVE_MAX_ELEMENTS 12
#define LIVE_MAX_NAME 40

void live_set_path(const char *path);
void live_offer(bool is_offered);

/* Shows the last @span_ns; with 0, only takes note. */
void live_update(int64_t span_ns);
