#include "run/collectors/ftrace.h"

#include "base/shell.h"
#include "base/text.h"
#include "config/defaults.h"
#include "formats/ftrace/dat_writer.h"
#include "io/textfile.h"
#include "run/collector.h"

#include <inttypes.h>

#define SECTION_MARK "\036"

static const char ftrace_script[] = {
#include "run/collectors/ftrace.sh.inc"
};

struct error *ftrace_start(struct lease *lease, const struct profiler_config *settings)
{
	STRBUF(script);
	lease_begin_script(lease, &script);
	AUTO_FREE char *events = strlist_join(&settings->ftrace_events, " ");
	for (char *slash; (slash = strchr(events, '/'));)
		*slash = ':';
	shell_assign(&script, "events", events);
	shell_assign_int(&script, "buffer_kib",
			 settings->ftrace_buffer_kib ? settings->ftrace_buffer_kib
						     : DEFAULT_FTRACE_BUFFER_KIB);
	strbuf_addf(&script, "%sstart_tracing", ftrace_script);
	return board_run(lease->board, script.data, NULL);
}

static struct error *call(struct lease *lease, const char *function)
{
	STRBUF(script);
	lease_begin_script(lease, &script);
	strbuf_addf(&script, "%s%s", ftrace_script, function);
	return board_run(lease->board, script.data, NULL);
}

struct error *ftrace_stop(struct lease *lease)
{
	return call(lease, "stop_tracing");
}

static struct error *check(struct lease *lease)
{
	return call(lease, "check_tracing");
}

struct assembly {
	struct dat_contents contents;
	const char *byte_order, *stats, *end;
	uint64_t pages_end, kept, lost;
};

static void assembly_deinit(struct assembly *assembly)
{
	for (size_t i = 0; i < assembly->contents.system_count; i++)
		strlist_deinit(&assembly->contents.systems[i].formats);
	free(assembly->contents.systems);
	free(assembly->contents.cpus);
}

static uint64_t stat_of(const char *stats, const char *key)
{
	const char *at = strstr(stats, key);
	return at ? strtoull(at + strlen(key), NULL, 10) : 0;
}

static void add_cpu(struct assembly *assembly, uint64_t pages_end)
{
	const char *stats = text_or(assembly->stats, "");
	struct dat_contents *contents = &assembly->contents;
	*ARRAY_PUSH(contents->cpus, contents->cpu_count) =
		(struct dat_writer_cpu){ stats, pages_end - assembly->pages_end };
	assembly->pages_end = pages_end;
	assembly->kept += stat_of(stats, "entries:");
	assembly->lost += stat_of(stats, "\noverrun:") + stat_of(stats, "commit overrun:") +
			  stat_of(stats, "dropped events:");
}

/* Each of the @formats opens with its name. */
static void add_formats(struct dat_contents *contents, const char *system, const char *formats)
{
	size_t i = 0;
	while (i < contents->system_count && strcmp(contents->systems[i].name, system))
		i++;
	if (i == contents->system_count)
		ARRAY_PUSH(contents->systems, contents->system_count)->name = system;
	while (*formats) {
		const char *next = strstr(formats, "\nname: ");
		size_t length = next ? (size_t)(next + 1 - formats) : strlen(formats);
		strlist_addf(&contents->systems[i].formats, "%.*s", (int)length, formats);
		formats += length;
	}
}

static struct error *read_sections(char *text, struct assembly *assembly)
{
	struct dat_contents *contents = &assembly->contents;
	const struct {
		const char *name, **text;
	} singles[] = {
		{ "byte_order", &assembly->byte_order },
		{ "uname", &contents->uname },
		{ "kallsyms", &contents->kallsyms },
		{ "header_page", &contents->header_page },
		{ "header_event", &contents->header_event },
		{ "trace_clock", &contents->trace_clock },
		{ "printk_formats", &contents->printk_formats },
		{ "saved_cmdlines", &contents->saved_cmdlines },
		{ "saved_tgids", &contents->saved_tgids },
		{ "stats", &assembly->stats },
		{ "end", &assembly->end },
	};
	for (char *body; (body = strsep(&text, SECTION_MARK));) {
		const char *name = strsep(&body, "\n"), *rest;
		if (body && (rest = text_after(name, "format ")))
			add_formats(contents, rest, body);
		else if ((rest = text_after(name, "pages_end ")))
			add_cpu(assembly, strtoull(rest, NULL, 10));
		for (size_t i = 0; i < ARRAY_SIZE(singles); i++)
			if (!strcmp(name, singles[i].name))
				*singles[i].text = body;
	}
	for (size_t i = 0; i < ARRAY_SIZE(singles); i++)
		if (!*singles[i].text)
			return error_new("the board's copy of tracefs lacks \"%s\"",
					 singles[i].name);
	contents->big_endian = !strcmp(text_or(assembly->byte_order, ""), "\2"); /* as in ELF */
	return NULL;
}

struct error *ftrace_assemble(const char *meta_path, const char *pages_path, struct output *output,
			      struct strlist *flags)
{
	AUTO_FREE char *text = NULL;
	TRY(textfile_read(meta_path, &text));
	CLEANUP(assembly_deinit) struct assembly assembly = { .contents.pages_path = pages_path };
	TRY(read_sections(text, &assembly));
	if (assembly.lost)
		strlist_addf(
			flags,
			"lost events: %" PRIu64 " of %" PRIu64
			" did not fit the kernel's buffer; raise ftraceBufferKiB (-ftrace-buffer)",
			assembly.lost, assembly.lost + assembly.kept);
	return dat_write(&assembly.contents, output);
}

static struct error *start(struct run *run)
{
	const struct testbed *testbed = run->side->testbed;
	return ftrace_start(testbed->lease, testbed->profiler);
}

static struct error *stop(struct run *run)
{
	TRY(ftrace_stop(run->side->testbed->lease));
	TRY(run_expect_file(run, FTRACE_META_FILE, FTRACE_META_FILE, ARTIFACT_SCRATCH));
	return run_expect_file(run, FTRACE_PAGES_FILE, FTRACE_PAGES_FILE, ARTIFACT_SCRATCH);
}

static struct error *digest(struct run *run)
{
	struct output *draft = NULL;
	TRY(run_open_draft(run, &draft));
	run_add_artifact(run, ARTIFACT_CAPTURE, ".dat", draft);
	return ftrace_assemble(run_file_path(run, FTRACE_META_FILE),
			       run_file_path(run, FTRACE_PAGES_FILE), draft, &run->record.flags);
}

#define OF_TASKS(measure) measure "_p50_ns", measure "_p99_ns", measure "_max_ns"

const struct collector ftrace_collector = {
	.name = "ftrace",
	.cost = COST_LIGHT,
	.metrics = METRICS(OF_TASKS("wakeup"), OF_TASKS("preemption"), OF_TASKS("activation"),
			   OF_TASKS("runtime"), "cpu_total_ns"),
	.check = check,
	.start = start,
	.stop = stop,
	.digest = digest,
};
