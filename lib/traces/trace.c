#include "traces/trace.h"

#include "base/path.h"
#include "base/text.h"
#include "config/defaults.h"
#include "traces/cache.h"
#include "traces/fetch.h"
#include "traces/trace_id.h"
#include "traces/unpack.h"

#include <curl/curl.h>

enum packaging {
	PLAIN,
	COMPRESSED,
	ARCHIVE,
};

struct ending {
	const char *text;
	enum packaging packaging;
};

/* The first that fits decides. */
static const struct ending endings[] = {
	{ ".trace", PLAIN },	 { ".gfxr", PLAIN },	 { ".tar", ARCHIVE },
	{ ".tar.bz2", ARCHIVE }, { ".tar.gz", ARCHIVE }, { ".tar.xz", ARCHIVE },
	{ ".tar.zst", ARCHIVE }, { ".tgz", ARCHIVE },	 { ".zip", ARCHIVE },
	{ ".bz2", COMPRESSED },	 { ".gz", COMPRESSED },	 { ".xz", COMPRESSED },
	{ ".zst", COMPRESSED },
};

struct trace_request {
	const char *name; /* of the entry */
	struct ending ending;
	const char *cache_dir;
	uint64_t limit_bytes;
	bool keep;
	struct progress *progress;
};

char *trace_entry_label(const char *entry)
{
	if (!fetch_is_http(entry))
		return xstrdup(entry);
	const char *host = strstr(entry, "://") + 3;
	const char *at = memrchr(host, '@', strcspn(host, "/?#"));
	const char *rest = at ? at + 1 : host;
	return xasprintf("%.*s%.*s", (int)(host - entry), entry, (int)strcspn(rest, "?#"), rest);
}

char *trace_entry_name(const char *entry)
{
	AUTO_FREE char *label = trace_entry_label(entry);
	char *decoded = fetch_is_http(entry) ? curl_easy_unescape(NULL, label, 0, NULL) : NULL;
	char *name = xstrdup(path_base(decoded ? decoded : label));
	curl_free(decoded);
	return name;
}

static struct error *classify(const char *entry, const char *name, bool any_name,
			      struct ending *ending)
{
	size_t length = strlen(name);
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		*ending = endings[i];
		size_t tail = strlen(ending->text);
		if (length > tail && !strcasecmp(name + length - tail, ending->text))
			return NULL;
	}
	*ending = (struct ending){ "", PLAIN };
	if (any_name && !fetch_is_url(entry))
		return NULL;
	AUTO_FREE char *label = trace_entry_label(entry);
	return error_new(
		"%s: expected a name that ends in .trace, .gfxr, .tar, .zip, .bz2, .gz, .xz or .zst%s",
		label, strchr(name, '.') ? "" : "; to run a command, put -- before it");
}

static struct error *check_filled(const struct payload *payload)
{
	return payload->status.st_size ? NULL : error_new("%s: the file is empty", payload->path);
}

static bool is_named_as_trace(const char *name)
{
	return text_ends_with(name, ".trace") || text_ends_with(name, ".gfxr");
}

static struct error *download(const char *url, const struct trace_request *request,
			      struct trace *trace)
{
	AUTO(cache_slot) *slot = NULL;
	TRY(cache_slot_lock(request->cache_dir, url, "", &slot));
	TRY(cache_slot_find(slot, &trace->payload));
	if (!trace->payload) {
		TRY(fetch_url(url, slot->part_path, request->limit_bytes, request->progress));
		TRY(cache_slot_store(slot, request->name, &trace->payload));
	}
	if (!request->keep && request->ending.packaging == PLAIN)
		trace->record = xstrdup(slot->record_path);
	return NULL;
}

static struct error *unpack_into(const struct cache_slot *slot, const struct trace_request *request,
				 const struct trace *trace, char **name)
{
	struct unpacking unpacking = { trace->payload, slot->part_path, request->limit_bytes,
				       request->progress };
	progress_begin(request->progress, PROGRESS_BYTES, 0, "unpacking %s", request->name);
	if (request->ending.packaging == COMPRESSED) {
		AUTO_FREE char *stem = xstrndup(
			request->name, strlen(request->name) - strlen(request->ending.text));
		*name = xasprintf("%s%s", stem, is_named_as_trace(stem) ? "" : ".trace");
		return unpack_compressed(&unpacking);
	}
	AUTO_FREE char *stem = NULL;
	TRY(unpack_archive(&unpacking, &stem));
	*name = xasprintf("%s.trace", text_or(trace->id, stem));
	return NULL;
}

/* Beside its source, or in the cache directory if we may not write there. */
static struct error *unpack(const struct trace_request *request, struct trace *trace)
{
	const struct payload *source = trace->payload;
	AUTO_FREE char *dir = path_dir(source->path);
	AUTO_FREE char *identity = realpath(source->path, NULL);
	AUTO_FREE char *stamp =
		xasprintf("%lld %lld.%09ld", (long long)source->status.st_size,
			  (long long)source->status.st_ctim.tv_sec, source->status.st_ctim.tv_nsec);
	AUTO(cache_slot) *slot = NULL;
	TRY(cache_slot_lock(access(dir, W_OK) ? request->cache_dir : dir,
			    text_or(identity, source->path), stamp, &slot));
	AUTO(payload) *unpacked = NULL;
	TRY(cache_slot_find(slot, &unpacked));
	if (!unpacked) {
		AUTO_FREE char *name = NULL;
		TRY(unpack_into(slot, request, trace, &name));
		TRY(cache_slot_store(slot, name, &unpacked));
	}
	payload_destroy(trace->payload);
	trace->payload = TAKE(unpacked);
	free(trace->name);
	trace->name = xstrdup(slot->name);
	trace->record = request->keep ? NULL : xstrdup(slot->record_path);
	return NULL;
}

static struct error *open_local(const char *path, const struct ending *ending,
				struct payload **payload)
{
	struct error *err = payload_open(path, payload);
	if (path_exists(path))
		return err;
	return error_append(err, ". Correct the path, which starts from the working directory%s",
			    *ending->text ? "" : "; to run a command, put -- before it");
}

static struct error *obtain(const char *entry, const struct trace_request *request,
			    struct trace *trace)
{
	trace->name = xstrdup(request->name);
	trace->id = trace_id(entry);
	TRY(fetch_is_url(entry) ? download(entry, request, trace)
				: open_local(entry, &request->ending, &trace->payload));
	if (request->ending.packaging != PLAIN)
		TRY(unpack(request, trace));
	return check_filled(trace->payload);
}

struct error *trace_obtain(const char *entry, const struct harvest_config *settings, bool any_name,
			   struct progress *progress, struct trace **out)
{
	AUTO_FREE char *name = trace_entry_name(entry);
	double limit_gib = settings->unpack_limit_gib > 0 ? settings->unpack_limit_gib
							  : DEFAULT_UNPACK_LIMIT_GIB;
	struct trace_request request = {
		.name = name,
		.cache_dir = text_or(settings->cache_dir, DEFAULT_CACHE_DIR),
		.limit_bytes = (uint64_t)(limit_gib * (1 << 30)),
		.keep = settings->keep_in_cache,
		.progress = progress,
	};
	TRY(classify(entry, name, any_name, &request.ending));
	AUTO(trace) *trace = xcalloc(1, sizeof(*trace));
	struct error *err = obtain(entry, &request, trace);
	progress_end(progress);
	if (!err)
		*out = TAKE(trace);
	return err;
}

bool trace_entry_is_plain_file(const char *entry)
{
	struct ending ending;
	AUTO(error) *err = classify(entry, path_base(entry), true, &ending);
	return !fetch_is_url(entry) && !err && ending.packaging == PLAIN;
}

bool trace_entry_is_named_as_one(const char *entry)
{
	AUTO_FREE char *name = trace_entry_name(entry);
	struct ending ending;
	AUTO(error) *err = classify(entry, name, false, &ending);
	if (!err && ending.packaging != PLAIN)
		name[strlen(name) - strlen(ending.text)] = '\0';
	return is_named_as_trace(name);
}

void trace_destroy(struct trace *trace)
{
	if (!trace)
		return;
	if (trace->record)
		cache_discard(trace->record, trace->payload);
	payload_destroy(trace->payload);
	free(trace->name);
	free(trace->id);
	free(trace->record);
	free(trace);
}

struct error *trace_check(const char *entry, bool any_name, uint64_t *size)
{
	AUTO_FREE char *name = trace_entry_name(entry);
	struct ending ending;
	TRY(classify(entry, name, any_name, &ending));
	*size = 0;
	if (fetch_is_url(entry))
		return fetch_check(entry, size);
	AUTO(payload) *payload = NULL;
	TRY(open_local(entry, &ending, &payload));
	*size = payload->status.st_size;
	return NULL;
}
