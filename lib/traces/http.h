/* One file over HTTP(S). libcurl's proxy variables apply, and CURL_CA_BUNDLE or SSL_CERT_FILE. */
#pragma once

#include "base/error.h"
#include "base/progress.h"

/*
 * A transfer that breaks goes on where it stopped, if the server allows and the file is still the
 * same. It is given up after five tries in a row that get no further. An MD5 that Google Cloud
 * Storage announces is checked.
 */
MUST_CHECK struct error *http_get(const char *url, const char *title, const char *path,
				  uint64_t limit_bytes, struct progress *progress);

/* Asks for the first byte only, as signed URLs refuse HEAD. */
MUST_CHECK struct error *http_probe(const char *url, uint64_t *size);
