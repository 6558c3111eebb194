/* Gets a record from a get_device_info that is sent to the board, run there and removed again. */
#pragma once

#include "chromeos/records/record.h"
#include "remote/board.h"
#include "remote/payload.h"

/*
 * If the board cannot run the program at all, as when it was built for another architecture,
 * *@out stays NULL and *@refusal says why; the caller frees that. Any other failure is an error.
 */
MUST_CHECK struct error *uploaded_describe(struct board *board, const struct payload *program,
					   const struct strlist *arguments, enum record_type type,
					   struct json_object **out, char **refusal);
