/*
 * harvest -tool device-info: the database records of every device, as files whose ids last for as
 * long as what they describe stays the same. No file changes unless every record was collected.
 */
#pragma once

#include "config/config.h"

MUST_CHECK struct error *device_info_run(const struct config *config);
