/*
 * Named values in the files that a probe showed under @key. Values lose blanks and quotes, and an
 * empty one is none. Both return NULL or a copy, which the caller frees.
 */
#pragma once

#include "device/probe.h"

/* NAME=value, as in os-release. */
char *release_value(const struct findings *findings, const char *key, const char *name);

/* "name = value # remark" or "name | value", as in ChromeOS's bios_info.txt and ec_info.txt. */
char *firmware_value(const struct findings *findings, const char *key, const char *name);
