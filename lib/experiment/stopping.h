/*
 * -runs auto, as a policy of the loop of rounds. Each side of each workload runs from one of the
 * manifest's looks to the next, until its comparison with the baseline is settled or cannot be. A
 * lone side runs until its own figure is known. All is worked out from the runs that are stored,
 * so a resumed harvest goes the same way.
 */
#pragma once

#include "experiment/experiment.h"

/* @options must outlive it. */
struct round_policy stopping_policy(const struct verdict_options *options);
