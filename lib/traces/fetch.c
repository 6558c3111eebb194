#include "traces/fetch.h"

#include "base/path.h"
#include "base/shell.h"
#include "base/text.h"
#include "remote/command.h"
#include "traces/http.h"
#include "traces/trace.h"

#include <curl/curl.h>

static const struct cloud_tool {
	const char *name, *copy, *list;
} cloud_tools[] = {
	{ "gsutil", "gsutil -q cp", "gsutil ls" },
	{ "gcloud", "gcloud storage cp", "gcloud storage ls" },
};

bool fetch_is_http(const char *entry)
{
	return !strncasecmp(entry, "https://", 8) || !strncasecmp(entry, "http://", 7);
}

bool fetch_is_url(const char *entry)
{
	return fetch_is_http(entry) || !strncasecmp(entry, "gs://", 5);
}

static const struct cloud_tool *tool_for(const char *url)
{
	for (size_t i = 0; i < ARRAY_SIZE(cloud_tools) && !fetch_is_http(url); i++) {
		AUTO_FREE char *path = path_find_program(cloud_tools[i].name);
		if (path)
			return &cloud_tools[i];
	}
	return NULL;
}

static struct error *run_tool(const char *verb, const char *url, const char *path,
			      struct progress *progress)
{
	STRBUF(line);
	strbuf_addf(&line, "%s ", verb);
	AUTO_FREE char *target = path ? xasprintf("%s%s", *path == '/' ? "" : "./", path) : NULL;
	shell_add_words(&line, (char *const[]){ (char *)url, target }, path ? 2 : 1);
	AUTO(board) *here = board_create_local();
	COMMAND(command, .script = line.data, .timeout_ns = COMMAND_NO_TIMEOUT,
		.progress = progress);
	return error_prefix(command_run(here, &command), "%s", verb);
}

static char *http_url(const char *url)
{
	if (fetch_is_http(url))
		return xstrdup(url);
	const char *host =
		text_or(getenv("STORAGE_EMULATOR_HOST"), "https://storage.googleapis.com");
	STRBUF(text);
	strbuf_addf(&text, "%s%s", fetch_is_http(host) ? "" : "http://", host);
	strbuf_truncate(&text, text.length - text_ends_with(host, "/"));
	STRLIST(parts);
	strlist_split(&parts, url + strlen("gs://"), "/");
	for (size_t i = 0; i < parts.count; i++) {
		char *escaped = curl_easy_escape(NULL, parts.items[i], 0);
		strbuf_addf(&text, "/%s", escaped);
		curl_free(escaped);
	}
	return strbuf_take(&text);
}

static struct error *explain(const char *url, struct error *err)
{
	if (err && !fetch_is_http(url) && err->kind == ERROR_REFUSED)
		err = error_append(err,
				   " (a bucket that is not public needs gcloud or gsutil on PATH)");
	AUTO_FREE char *label = trace_entry_label(url);
	return error_prefix(err, "%s", label);
}

struct error *fetch_url(const char *url, const char *path, uint64_t limit_bytes,
			struct progress *progress)
{
	AUTO_FREE char *name = trace_entry_name(url);
	const struct cloud_tool *tool = tool_for(url);
	if (tool) {
		progress_begin(progress, PROGRESS_TIME, 0, "downloading %s with %s", name,
			       tool->name);
		return explain(url, run_tool(tool->copy, url, path, progress));
	}
	AUTO_FREE char *address = http_url(url);
	return explain(url, http_get(address, name, path, limit_bytes, progress));
}

struct error *fetch_check(const char *url, uint64_t *size)
{
	const struct cloud_tool *tool = tool_for(url);
	AUTO_FREE char *address = http_url(url);
	return explain(url,
		       tool ? run_tool(tool->list, url, NULL, NULL) : http_probe(address, size));
}
