/* Which buffers that entered a process at one pad are those that left one at another. */
#pragma once

#include "model/pipeline.h"

/* For each push of @receiver that is recognised, how long before it @sender had pushed the data. */
MUST_CHECK struct error *crossings_match(const struct pad *sender, const struct pad *receiver,
					 struct series *transits);
