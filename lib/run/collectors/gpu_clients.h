/*
 * GPU time and memory by process, from samples of DRM's fdinfo (the kernel's drm-usage-stats.rst).
 *
 * A client is one opening of a GPU; several descriptors and processes may show the same one. It has
 * a counter of busy time for each engine, which starts at 0 and vanishes with the client. So what a
 * client did after its last sample is lost, and for one that ends with the workload it is
 * estimated.
 */
#pragma once

#include "results/manifest.h"

/* The workload's time, on the clock of the samples. */
struct sampled_span {
	double start_s, end_s;
};

struct gpu_clients *gpu_clients_create(struct sampled_span workload);
void gpu_clients_destroy(struct gpu_clients *clients);
DEFINE_AUTO(gpu_clients)

/* Takes "PID/comm:NAME" or "PID/fdinfo/FD:KEY: VALUE [UNIT]"; false for any other line. */
bool gpu_clients_add_line(struct gpu_clients *clients, const char *line);

/* The lines since the last call were read at @time_s. */
void gpu_clients_end_sample(struct gpu_clients *clients, double time_s);

/* Adds the metrics, or flags that say why there are none. */
void gpu_clients_conclude(const struct gpu_clients *clients, struct run_record *record);
