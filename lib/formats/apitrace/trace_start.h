/* One of apitrace's traces, as opposed to its profile, once its container is unpacked. */
#pragma once

#include <stddef.h>

/* The name of its first call, which the caller frees; NULL if @bytes begin no trace. */
char *trace_first_function(const void *bytes, size_t length);
