#include "traces/http.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/log.h"
#include "base/strlist.h"
#include "base/text.h"
#include "io/output.h"
#include "remote/payload.h"

#include <curl/curl.h>
#include <inttypes.h>
#include <openssl/evp.h>

#define MAX_FRUITLESS_TRIES 5
#define MAX_HEADERS 1000
#define STALL_S 30L

struct http_transfer {
	const char *url, *title, *path;
	uint64_t limit_bytes;
	struct progress *progress;

	CURL *curl;
	struct strlist headers; /* of the last response */
	struct output *output;	/* NULL in a probe */
	uint64_t done, total;
	bool in_body;
	char *version, *md5; /* of the file that the bytes so far belong to */
	struct error *err;
	char cause[CURL_ERROR_SIZE];
};

static void transfer_deinit(struct http_transfer *transfer)
{
	curl_easy_cleanup(transfer->curl);
	strlist_deinit(&transfer->headers);
	output_destroy(transfer->output);
	free(transfer->version);
	free(transfer->md5);
}

/* What follows @mark in the first header of this name that has it. */
static const char *header(const struct http_transfer *transfer, const char *name, const char *mark)
{
	size_t length = strlen(name);
	for (size_t i = 0; i < transfer->headers.count; i++) {
		const char *line = transfer->headers.items[i];
		if (strncasecmp(line, name, length) || line[length] != ':')
			continue;
		const char *at = strstr(line + length + 1 + strspn(line + length + 1, " \t"), mark);
		if (at)
			return at + strlen(mark);
	}
	return NULL;
}

static size_t on_header(char *bytes, size_t size, size_t count, void *context)
{
	struct http_transfer *transfer = context;
	AUTO_FREE char *line = xstrndup(bytes, size * count);
	if (text_after(line, "HTTP/")) /* those before were of a redirect */
		strlist_deinit(&transfer->headers);
	if (transfer->headers.count < MAX_HEADERS)
		strlist_add(&transfer->headers, text_trim(line));
	return size * count;
}

static long status_of(const struct http_transfer *transfer)
{
	long status = 0;
	curl_easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &status);
	return status;
}

static char *version_of(const struct http_transfer *transfer)
{
	const char *tag = header(transfer, "ETag", "");
	return xstrdup(tag ? tag : text_or(header(transfer, "Last-Modified", ""), ""));
}

static struct error *start_over(struct http_transfer *transfer)
{
	transfer->done = 0;
	output_destroy(TAKE(transfer->output));
	return output_open(transfer->path, &transfer->output);
}

static struct error *begin_body(struct http_transfer *transfer)
{
	AUTO_FREE char *version = version_of(transfer);
	if (status_of(transfer) == 206 && transfer->version) {
		const char *first = header(transfer, "Content-Range", "bytes ");
		if (first && strtoull(first, NULL, 10) == transfer->done &&
		    !strcmp(version, transfer->version))
			return NULL;
		TRY(start_over(transfer));
		return error_of(ERROR_LINK, "the file changed on the server");
	}
	TRY(start_over(transfer));
	const char *md5 = header(transfer, "x-goog-hash", "md5=");
	const char *stored =
		text_or(header(transfer, "x-goog-stored-content-encoding", ""), "identity");
	free(transfer->md5);
	transfer->md5 =
		md5 && !strcmp(stored, "identity") ? xstrndup(md5, strcspn(md5, ", ")) : NULL;
	free(transfer->version);
	transfer->version = TAKE(version);
	transfer->total = strtoull(text_or(header(transfer, "Content-Length", ""), "0"), NULL, 10);
	progress_begin(transfer->progress, PROGRESS_BYTES, transfer->total, "downloading %s",
		       transfer->title);
	return NULL;
}

static struct error *take_bytes(struct http_transfer *transfer, const char *bytes, size_t length)
{
	if (!transfer->in_body)
		TRY(begin_body(transfer));
	transfer->in_body = true;
	if (MAX(transfer->total, transfer->done + length) > transfer->limit_bytes)
		return error_new("larger than the limit of %s (unpackLimitGiB)",
				 text_bytes(transfer->limit_bytes).text);
	TRY(output_write(transfer->output, bytes, length));
	transfer->done += length;
	progress_set(transfer->progress, transfer->done);
	return NULL;
}

static size_t on_bytes(char *bytes, size_t size, size_t count, void *context)
{
	struct http_transfer *transfer = context;
	if (!transfer->path)
		return 0;
	transfer->err = take_bytes(transfer, bytes, size * count);
	return transfer->err ? 0 : size * count;
}

static int on_tick(void *context, curl_off_t a, curl_off_t b, curl_off_t c, curl_off_t d)
{
	(void)context, (void)a, (void)b, (void)c, (void)d;
	return interrupt_count() != 0;
}

static CURLcode perform(struct http_transfer *transfer, const char *range)
{
	curl_easy_cleanup(transfer->curl);
	CURL *curl = transfer->curl = curl_easy_init();
	curl_easy_setopt(curl, CURLOPT_URL, transfer->url);
	curl_easy_setopt(curl, CURLOPT_RANGE, range);
	curl_easy_setopt(curl, CURLOPT_USERAGENT, "boardprof/" BOARDPROF_VERSION);
	curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
	curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 10L);
	bool is_secure = !strncasecmp(transfer->url, "https", 5);
#if CURL_AT_LEAST_VERSION(7, 85, 0)
	curl_easy_setopt(curl, CURLOPT_REDIR_PROTOCOLS_STR, is_secure ? "https" : "http,https");
#else
	curl_easy_setopt(curl, CURLOPT_REDIR_PROTOCOLS,
			 (long)(CURLPROTO_HTTPS | (is_secure ? 0 : CURLPROTO_HTTP)));
#endif
	curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
	curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, STALL_S);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, STALL_S);
	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, transfer->cause);
	curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
	curl_easy_setopt(curl, CURLOPT_HEADERDATA, transfer);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_bytes);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
	curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_tick);
	curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
	const char *bundle = text_or(getenv("CURL_CA_BUNDLE"), getenv("SSL_CERT_FILE"));
	if (!text_is_empty(bundle))
		curl_easy_setopt(curl, CURLOPT_CAINFO, bundle);
	transfer->in_body = false;
	return curl_easy_perform(curl);
}

static enum error_kind kind_of(long status)
{
	if (status >= 500 || status == 408 || status == 429)
		return ERROR_LINK;
	return status >= 400 ? ERROR_REFUSED : ERROR_FAILURE;
}

/* What may pass is an ERROR_LINK. */
static struct error *judge(struct http_transfer *transfer, CURLcode code)
{
	if (transfer->err)
		return TAKE(transfer->err);
	TRY(interrupt_check());
	long status = status_of(transfer);
	if (code == CURLE_OK && status < 300)
		return NULL;
	if (code == CURLE_OK || code == CURLE_HTTP_RETURNED_ERROR)
		return error_of(kind_of(status), "HTTP status %ld", status);
	bool lasting = code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE ||
		       code == CURLE_URL_MALFORMAT || code == CURLE_UNSUPPORTED_PROTOCOL ||
		       code == CURLE_TOO_MANY_REDIRECTS;
	return error_of(lasting ? ERROR_FAILURE : ERROR_LINK, "%s",
			text_or(transfer->cause, curl_easy_strerror(code)));
}

static struct error *check_md5(const char *path, const char *base64)
{
	unsigned char announced[18];
	if (strlen(base64) != 24 ||
	    EVP_DecodeBlock(announced, (const unsigned char *)base64, 24) < 0)
		return NULL;
	char expected[65], actual[65];
	digest_to_hex(announced, 16, expected);
	AUTO(payload) *payload = NULL;
	TRY(payload_open(path, &payload));
	TRY(payload_digest(payload, "MD5", actual));
	return strcmp(actual, expected)
		       ? error_new("the download's MD5 is %s, but the server announced %s", actual,
				   expected)
		       : NULL;
}

struct error *http_get(const char *url, const char *title, const char *path, uint64_t limit_bytes,
		       struct progress *progress)
{
	CLEANUP(transfer_deinit)
	struct http_transfer transfer = { url, title, path, limit_bytes, progress };
	TRY(start_over(&transfer));
	uint64_t furthest = 0;
	for (int fruitless = 0;;) {
		AUTO_FREE char *range =
			transfer.done ? xasprintf("%" PRIu64 "-", transfer.done) : NULL;
		AUTO(error) *err = judge(&transfer, perform(&transfer, range));
		if (!err && transfer.done >= transfer.total)
			break;
		if (!err)
			err = error_of(ERROR_LINK, "the server sent only a part");
		fruitless = transfer.done > furthest ? 1 : fruitless + 1;
		furthest = MAX(furthest, transfer.done);
		if (err->kind != ERROR_LINK || fruitless == MAX_FRUITLESS_TRIES)
			return TAKE(err);
		log_warning("downloading %s: %s; trying again", title, err->message);
		TRY(interrupt_sleep(250 * NS_PER_MS << fruitless));
	}
	TRY(output_commit(transfer.output));
	return transfer.md5 ? check_md5(path, transfer.md5) : NULL;
}

struct error *http_probe(const char *url, uint64_t *size)
{
	CLEANUP(transfer_deinit) struct http_transfer transfer = { url };
	CURLcode code = perform(&transfer, "0-0");
	TRY(judge(&transfer, code == CURLE_WRITE_ERROR ? CURLE_OK : code));
	const char *total = text_or(header(&transfer, "Content-Range", "/"),
				    header(&transfer, "Content-Length", ""));
	if (total)
		*size = strtoull(total, NULL, 10);
	return NULL;
}
