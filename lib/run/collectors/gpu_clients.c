#include "run/collectors/gpu_clients.h"

#include "base/clock.h"
#include "base/names.h"
#include "base/text.h"

#include <math.h>
#include <stdio.h>

/* With fewer, the workload's own client may never have been seen. */
#define LEAST_SAMPLES 3
/* /proc/uptime has steps of 10 ms, and the counters are read a moment after it. */
#define TIME_SLACK_S 0.05

/* One descriptor, in the sample that is being read. */
struct descriptor {
	int pid, fd;
	const char *driver, *pdev, *client_id;
	struct readings numbers; /* by key, without "drm-"; memory in bytes */
};

struct engine {
	const char *device, *name;
	double capacity;
	bool counts_cycles;
	double clock_cycles, clock_s; /* how far the clock of those cycles went in how long */
};

/* Of one client on one engine, in the engine's unit: ns or cycles. */
struct engine_counter {
	uint32_t use;
	double highest, total_cycles, seen_s;
	double rate; /* a second, between its last two samples */
};

/* Of the processes of one name on one engine. */
struct use {
	uint32_t engine;
	const char *process;
	double busy;
};

struct gpu_clients {
	struct sampled_span workload;
	struct names texts;

	struct descriptor *descriptors;
	size_t descriptor_count;
	struct readings processes; /* by pid, the number of its name among the texts */

	double previous_s;
	size_t samples_inside;
	const char *switched_off; /* a driver that counts time only when told to */
	struct readings peak_bytes;

	/* Each array has a row for each of its keys. */
	struct names engine_keys, counter_keys, use_keys;
	struct engine *engines;
	struct engine_counter *counters;
	struct use *uses;
};

struct gpu_clients *gpu_clients_create(struct sampled_span workload)
{
	struct gpu_clients *clients = xcalloc(1, sizeof(*clients));
	clients->workload = workload;
	clients->previous_s = NAN;
	return clients;
}

static void forget_sample(struct gpu_clients *clients)
{
	for (size_t i = 0; i < clients->descriptor_count; i++)
		readings_deinit(&clients->descriptors[i].numbers);
	free(TAKE(clients->descriptors));
	clients->descriptor_count = 0;
	readings_deinit(&clients->processes);
}

void gpu_clients_destroy(struct gpu_clients *clients)
{
	if (!clients)
		return;
	forget_sample(clients);
	readings_deinit(&clients->peak_bytes);
	names_deinit(&clients->texts);
	names_deinit(&clients->engine_keys);
	names_deinit(&clients->counter_keys);
	names_deinit(&clients->use_keys);
	free(clients->engines);
	free(clients->counters);
	free(clients->uses);
	free(clients);
}

/* A process may call itself anything, and the name goes into a metric's. */
static uint32_t intern(struct gpu_clients *clients, const char *text)
{
	STRBUF(printable);
	strbuf_add_printable(&printable, text);
	return names_intern(&clients->texts, strbuf_text(&printable), printable.length);
}

static const char *keep(struct gpu_clients *clients, const char *text)
{
	return names_text(&clients->texts, intern(clients, text));
}

static void add_field(struct gpu_clients *clients, struct descriptor *descriptor, const char *key,
		      const char *value, const char *unit)
{
	double number;
	if (!strcmp(key, "driver"))
		descriptor->driver = keep(clients, value);
	else if (!strcmp(key, "pdev"))
		descriptor->pdev = keep(clients, value);
	else if (!strcmp(key, "client-id"))
		descriptor->client_id = keep(clients, value);
	else if (text_to_double(value, &number) && number >= 0)
		readings_set(&descriptor->numbers, keep(clients, key),
			     ldexp(number, !strcmp(unit, "KiB")	  ? 10
					   : !strcmp(unit, "MiB") ? 20
								  : 0));
}

bool gpu_clients_add_line(struct gpu_clients *clients, const char *line)
{
	char pid[10], fd[10], key[64], value[64], unit[8] = "";
	int length = 0;
	if (sscanf(line, "%9[0-9]/comm:%n", pid, &length) == 1 && length) {
		readings_set(&clients->processes, pid, intern(clients, line + length));
		return true;
	}
	if (sscanf(line, "%9[0-9]/fdinfo/%9[0-9]:drm-%63[^:]: %63s %7s", pid, fd, key, value,
		   unit) < 4)
		return false;
	struct descriptor own = { (int)strtol(pid, NULL, 10), (int)strtol(fd, NULL, 10) };
	size_t count = clients->descriptor_count;
	if (!count || clients->descriptors[count - 1].pid != own.pid ||
	    clients->descriptors[count - 1].fd != own.fd)
		*ARRAY_PUSH(clients->descriptors, clients->descriptor_count) = own;
	add_field(clients, &clients->descriptors[clients->descriptor_count - 1], key, value, unit);
	return true;
}

static const char *process_of(const struct gpu_clients *clients,
			      const struct descriptor *descriptor)
{
	AUTO_FREE char *pid = xasprintf("%d", descriptor->pid);
	const struct named_value *name = readings_find(&clients->processes, pid);
	return name ? names_text(&clients->texts, (uint32_t)name->value) : "unknown";
}

/* These open the GPU for a compositor, and keep a copy. */
static bool only_holds(const char *process)
{
	return text_after(process, "systemd") || text_after(process, "elogind") ||
	       !strcmp(process, "seatd");
}

/* Of the processes that share a client, the first in this order is taken to be its user. */
static int compare_claims(const void *a, const void *b, void *clients)
{
	const struct descriptor *left = a, *right = b;
	int order = only_holds(process_of(clients, left)) - only_holds(process_of(clients, right));
	return order ? order : left->pid - right->pid;
}

static double number_of(const struct descriptor *descriptor, const char *prefix, const char *name)
{
	AUTO_FREE char *key = xasprintf("%s%s", prefix, name);
	const struct named_value *reading = readings_find(&descriptor->numbers, key);
	return reading ? reading->value : NAN;
}

/* The row for a key, which is zeroed if the key is new. Frees the key. */
#define ROW_FOR(keys, rows, key) row_for(&(keys), (void **)&(rows), sizeof(*(rows)), key)
static uint32_t row_for(struct names *keys, void **rows, size_t size, char *key)
{
	size_t count = keys->count;
	uint32_t row = names_intern(keys, key, strlen(key));
	if (row == count)
		*rows = array_grow(*rows, count, size);
	free(key);
	return row;
}

static double seconds_inside(const struct gpu_clients *clients, double from_s, double to_s)
{
	return fmax(0,
		    fmin(to_s, clients->workload.end_s) - fmax(from_s, clients->workload.start_s));
}

static void count_engine(struct gpu_clients *clients, const struct descriptor *descriptor,
			 const char *name, double value, double now_s)
{
	const char *device = text_or(descriptor->pdev, descriptor->driver);
	const char *process = process_of(clients, descriptor);
	uint32_t number =
		ROW_FOR(clients->engine_keys, clients->engines, xasprintf("%s %s", device, name));
	struct engine *engine = &clients->engines[number];
	double total_cycles = number_of(descriptor, "total-cycles-", name);
	engine->device = device;
	engine->name = keep(clients, name);
	engine->capacity = fmax(1, number_of(descriptor, "engine-capacity-", name));
	engine->counts_cycles = !isnan(total_cycles);

	uint32_t use =
		ROW_FOR(clients->use_keys, clients->uses, xasprintf("%u %s", number, process));
	clients->uses[use].engine = number;
	clients->uses[use].process = process;

	size_t known = clients->counter_keys.count;
	uint32_t row = ROW_FOR(clients->counter_keys, clients->counters,
			       xasprintf("%u %s", number, descriptor->client_id));
	struct engine_counter *counter = &clients->counters[row];
	double from_s = row < known ? counter->seen_s : clients->previous_s;
	if (row < known && total_cycles > counter->total_cycles) {
		engine->clock_cycles += total_cycles - counter->total_cycles;
		engine->clock_s += now_s - from_s;
	}
	/* A counter may step back for a while. */
	double growth = fmax(0, value - counter->highest), rate = 0;
	if (now_s > from_s) {
		/* A client that is new while the workload runs has done nothing before its start.
		 */
		if (row == known && now_s > clients->workload.start_s)
			from_s = fmax(from_s, clients->workload.start_s);
		rate = growth / (now_s - from_s);
		clients->uses[use].busy += rate * seconds_inside(clients, from_s, now_s);
	}
	*counter = (struct engine_counter){ use, counter->highest + growth, total_cycles, now_s,
					    rate };
}

static void count_client(struct gpu_clients *clients, const struct descriptor *descriptor,
			 double now_s, struct readings *bytes)
{
	bool has_engine = false;
	for (size_t i = 0; i < descriptor->numbers.count; i++) {
		const char *key = descriptor->numbers.items[i].name, *name;
		double value = descriptor->numbers.items[i].value;
		if (text_after(key, "engine-capacity-"))
			continue;
		bool in_cycles = text_after(key, "cycles-");
		if ((name = text_after(key, in_cycles ? "cycles-" : "engine-"))) {
			/* Cycles count where they come with a total, and time where they do not. */
			if (in_cycles == isnan(number_of(descriptor, "total-cycles-", name)))
				continue;
			count_engine(clients, descriptor, name, value, now_s);
			has_engine = true;
		} else if (text_after(key, "resident-") ||
			   ((name = text_after(key, "memory-")) &&
			    isnan(number_of(descriptor, "resident-", name)))) {
			AUTO_FREE char *own =
				xasprintf("gpu_peak_bytes:%s", process_of(clients, descriptor));
			readings_add(bytes, "gpu_peak_bytes", value);
			readings_add(bytes, own, value);
		}
	}
	if (!has_engine &&
	    (!strcmp(descriptor->driver, "panfrost") || !strcmp(descriptor->driver, "panthor")))
		clients->switched_off = descriptor->driver;
}

/* Clients that went with the workload are taken to have kept their pace to its end. */
static void estimate_last_stretch(struct gpu_clients *clients, double now_s)
{
	for (size_t i = 0; i < clients->counter_keys.count; i++) {
		const struct engine_counter *counter = &clients->counters[i];
		if (counter->seen_s == clients->previous_s)
			clients->uses[counter->use].busy +=
				counter->rate * seconds_inside(clients, counter->seen_s, now_s);
	}
}

void gpu_clients_end_sample(struct gpu_clients *clients, double time_s)
{
	if (clients->descriptor_count)
		qsort_r(clients->descriptors, clients->descriptor_count, sizeof(struct descriptor),
			compare_claims, clients);
	CLEANUP(names_deinit) struct names seen = { 0 };
	CLEANUP(readings_deinit) struct readings bytes = { 0 };
	for (size_t i = 0; i < clients->descriptor_count; i++) {
		const struct descriptor *descriptor = &clients->descriptors[i];
		if (!descriptor->driver || !descriptor->client_id)
			continue;
		AUTO_FREE char *key =
			xasprintf("%s %s", text_or(descriptor->pdev, descriptor->driver),
				  descriptor->client_id);
		size_t count = seen.count;
		if (names_intern(&seen, key, strlen(key)) == count)
			count_client(clients, descriptor, time_s, &bytes);
	}
	if (time_s > clients->workload.end_s)
		estimate_last_stretch(clients, time_s);
	else if (time_s >= clients->workload.start_s) {
		clients->samples_inside++;
		for (size_t i = 0; i < bytes.count; i++) {
			const struct named_value *peak =
				readings_find(&clients->peak_bytes, bytes.items[i].name);
			readings_set(&clients->peak_bytes, bytes.items[i].name,
				     fmax(peak ? peak->value : 0, bytes.items[i].value));
		}
	}
	clients->previous_s = time_s;
	forget_sample(clients);
}

/* NaN where the pace of the cycles is not known. */
static double to_seconds(const struct engine *engine, double busy)
{
	if (!engine->counts_cycles)
		return busy / NS_PER_S;
	return engine->clock_cycles ? busy * engine->clock_s / engine->clock_cycles : NAN;
}

static char *name_engine(const struct gpu_clients *clients, const struct engine *engine)
{
	for (size_t i = 0; i < clients->engine_keys.count; i++)
		if (clients->engines[i].device != engine->device)
			return xasprintf("%s/%s", engine->device, engine->name);
	return xstrdup(engine->name);
}

struct busy {
	double ns, pct;
};

static void add_busy(struct run_record *record, const char *of, struct busy busy)
{
	readings_set_for(&record->metrics, "gpu_busy_ns", of, busy.ns);
	readings_set_for(&record->metrics, "gpu_busy_pct", of, busy.pct);
}

/* NaN where the engine would have been busy for longer than there was time. */
static struct busy measure(const struct gpu_clients *clients, const struct engine *engine,
			   double busy)
{
	double span_s = clients->workload.end_s - clients->workload.start_s;
	double each_s = to_seconds(engine, busy) / engine->capacity;
	if (!(each_s <= span_s + TIME_SLACK_S))
		return (struct busy){ NAN, NAN };
	each_s = fmin(each_s, span_s);
	return (struct busy){ round(each_s * engine->capacity * NS_PER_S), 100 * each_s / span_s };
}

static struct busy conclude_engine(const struct gpu_clients *clients, uint32_t number,
				   struct run_record *record)
{
	const struct engine *engine = &clients->engines[number];
	AUTO_FREE char *name = name_engine(clients, engine);
	double sum = 0;
	for (const struct use *use = clients->uses; use < clients->uses + clients->use_keys.count;
	     use++) {
		if (use->engine != number || !use->busy)
			continue;
		AUTO_FREE char *of = xasprintf("%s:%s", name, use->process);
		readings_set_for(&record->metrics, "gpu_busy_ns", of,
				 measure(clients, engine, use->busy).ns);
		sum += use->busy;
	}
	struct busy busy = measure(clients, engine, sum);
	add_busy(record, name, busy);
	if (isnan(busy.ns))
		strlist_addf(&record->flags, "sensors: no busy time for GPU engine %s: %s", name,
			     isnan(to_seconds(engine, sum))
				     ? "no client lasted for two samples"
				     : "its clients count more time than passed");
	return busy;
}

void gpu_clients_conclude(const struct gpu_clients *clients, struct run_record *record)
{
	if (clients->samples_inside < LEAST_SAMPLES) {
		if (clients->engine_keys.count || clients->peak_bytes.count)
			strlist_addf(
				&record->flags,
				"sensors: no GPU figures: they take %d samples, and the run lasted for %zu",
				LEAST_SAMPLES, clients->samples_inside);
		return;
	}
	if (clients->switched_off)
		strlist_addf(
			&record->flags,
			"sensors: %s counts no busy time until %d is written to /sys/bus/platform/drivers/%s/*/profiling",
			clients->switched_off, strcmp(clients->switched_off, "panthor") ? 1 : 3,
			clients->switched_off);

	/* Engines work at the same time, so none are added up. */
	struct busy busiest = { NAN, -1 };
	for (uint32_t i = 0; i < clients->engine_keys.count; i++) {
		struct busy busy = conclude_engine(clients, i, record);
		if (isnan(busy.pct) || busy.pct > busiest.pct)
			busiest = busy;
	}
	if (!isnan(busiest.ns))
		add_busy(record, NULL, busiest);
	for (size_t i = 0; i < clients->peak_bytes.count; i++)
		readings_set_for(&record->metrics, clients->peak_bytes.items[i].name, NULL,
				 clients->peak_bytes.items[i].value);
}
