/*
 * Downloads: http and https by libcurl, with retry and resume; gs:// by the user's gcloud or gsutil
 * where there is one, which knows their credentials, and otherwise as a public object over HTTPS.
 */
#pragma once

#include "base/error.h"
#include "base/progress.h"

bool fetch_is_http(const char *entry);
bool fetch_is_url(const char *entry);

MUST_CHECK struct error *fetch_url(const char *url, const char *path, uint64_t limit_bytes,
				   struct progress *progress);

/* Asks whether it exists. *@size stays as it is if the server does not tell. */
MUST_CHECK struct error *fetch_check(const char *url, uint64_t *size);
