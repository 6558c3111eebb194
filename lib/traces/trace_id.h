/* The id under which ChromiumOS's result database knows a trace, which follows from its URL. */
#pragma once

/* Empty for a local file or another bucket. The caller frees it. */
char *trace_id(const char *entry);
