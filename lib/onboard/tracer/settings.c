#include "onboard/tracer/settings.h"

#include "onboard/tracer/host.h"
#include "onboard/tracer/ring.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define OPTIONS_VARIABLE "BOARDPROF_OPTIONS"
#define MUTE "mute="
#define DEFAULT_RING_BYTES (4 << 20)
#define MAX_RING_BYTES (1 << 30)
#define DEFAULT_INTERVAL_MS 100
#define DEFAULT_FILE_WRITES 100
#define MAX_FILE_COUNT 1000
/* The first release's struct ends here, and no caller's is shorter. */
#define LEAST_OPTIONS_SIZE (offsetof(struct bpt_options, sample_data) + sizeof(void *))

#define KEY(member) #member, offsetof(struct bpt_settings, member)
static const struct setting_key {
	const char *name;
	size_t offset;
	uint64_t largest;
	const char *words[3]; /* the names of 0, 1 and 2, if it is not given as a number */
} keys[] = {
	{ KEY(ring_bytes), MAX_RING_BYTES },
	{ KEY(policy), BPT_DROP_NEWEST, { "overwrite", "drop" } },
	{ KEY(interval_ms), UINT32_MAX },
	{ KEY(margin_ms), UINT32_MAX },
	{ KEY(sample_ms), UINT32_MAX },
	{ KEY(file_count), MAX_FILE_COUNT },
	{ KEY(file_writes), UINT32_MAX },
	{ KEY(file_bytes), INT64_MAX },
	{ KEY(keep), 1 },
	{ KEY(clock), BPT_CLOCK_COUNTER, { "auto", "system", "counter" } },
};

/* A piece of the variable. */
struct item {
	const char *text;
	size_t length;
};

/* A set-user-id program must not write where its caller says. */
static const char *variable(const char *name)
{
	const char *value = secure_getenv(name);
	return value ? value : "";
}

static bool item_next(const char **rest, struct item *item)
{
	item->text = *rest + strspn(*rest, ", ");
	item->length = strcspn(item->text, ",");
	*rest = item->text + item->length;
	return item->length > 0;
}

static bool item_is(struct item item, const char *text)
{
	return text && strlen(text) == item.length && memcmp(item.text, text, item.length) == 0;
}

static bool item_take(struct item *item, const char *prefix)
{
	size_t length = strlen(prefix);
	if (length > item->length || memcmp(item->text, prefix, length) != 0)
		return false;
	*item = (struct item){ item->text + length, item->length - length };
	return true;
}

static uint64_t *member_of(struct bpt_settings *settings, const struct setting_key *key)
{
	return (uint64_t *)((char *)settings + key->offset);
}

static bool parse_value(const struct setting_key *key, struct item item, uint64_t *value)
{
	if (key->words[0]) {
		for (*value = 0; *value <= key->largest; ++*value)
			if (item_is(item, key->words[*value]))
				return true;
		return false;
	}
	*value = 0;
	for (size_t i = 0; i < item.length; i++) {
		if (item.text[i] < '0' || item.text[i] > '9' || *value > key->largest / 10)
			return false;
		*value = *value * 10 + (item.text[i] - '0');
	}
	return item.length > 0 && *value <= key->largest;
}

static bool apply_item(struct bpt_settings *settings, struct item item)
{
	for (const struct setting_key *key = keys; key < keys + BPT_COUNT_OF(keys); key++) {
		struct item rest = item;
		uint64_t value;
		if (item_take(&rest, key->name) && item_take(&rest, "=") &&
		    parse_value(key, rest, &value)) {
			*member_of(settings, key) = value;
			return true;
		}
	}
	return item_take(&item, MUTE);
}

static void apply_environment(struct bpt_settings *settings)
{
	struct item item;
	for (const char *rest = variable(OPTIONS_VARIABLE); item_next(&rest, &item);)
		if (!apply_item(settings, item))
			bpt_warn(OPTIONS_VARIABLE ": ignoring \"%.*s\": unknown name or bad value",
				 (int)item.length, item.text);
}

const char *bpt_settings_output(void)
{
	return variable("BOARDPROF_OUTPUT");
}

enum bpt_clock_choice bpt_settings_clock(void)
{
	enum bpt_clock_choice choice = BPT_CLOCK_AUTO;
	struct item item;
	for (const char *rest = variable(OPTIONS_VARIABLE); item_next(&rest, &item);)
		if (item_take(&item, "clock="))
			choice = item_is(item, "system")    ? BPT_CLOCK_SYSTEM
				 : item_is(item, "counter") ? BPT_CLOCK_COUNTER
							    : BPT_CLOCK_AUTO;
	return choice;
}

bool bpt_settings_mute(const char *type_name)
{
	struct item item;
	for (const char *rest = variable(OPTIONS_VARIABLE); item_next(&rest, &item);)
		if (item_take(&item, MUTE) && item_is(item, type_name))
			return true;
	return false;
}

/* A caller built against a newer header may have more members, as long as it sets none. */
static int copy_options(struct bpt_options *known, const struct bpt_options *given)
{
	*known = (struct bpt_options){ 0 };
	if (!given)
		return 0;
	if (given->size < LEAST_OPTIONS_SIZE)
		return -EINVAL;
	for (size_t i = sizeof(*known); i < given->size; i++)
		if (((const char *)given)[i])
			return -ENOTSUP;
	memcpy(known, given, given->size < sizeof(*known) ? given->size : sizeof(*known));
	return 0;
}

/* Absolute, since the program may change directory before a rotation or a fork. */
static int set_output(struct bpt_settings *settings, const char *path)
{
	char *output = settings->output;
	if (strcmp(path, "/dev/null") == 0)
		return 0;
	if (*path && *path != '/' && !getcwd(output, PATH_MAX))
		return -errno;
	size_t length = strlen(output), room = PATH_MAX - length;
	int added = snprintf(output + length, room, "%s%s", length ? "/" : "", path);
	return (size_t)added < room ? 0 : -ENAMETOOLONG;
}

static int set_producer(struct bpt_settings *settings, const char *producer)
{
	size_t length = strspn(producer, BPT_PRODUCER_LETTERS);
	if (length == 0 || length > BPT_MAX_PRODUCER || producer[length])
		return -EINVAL;
	memcpy(settings->producer, producer, length + 1);
	return 0;
}

static void fill_defaults(struct bpt_settings *settings)
{
	uint64_t wanted = settings->ring_bytes ? settings->ring_bytes : DEFAULT_RING_BYTES;
	for (settings->ring_bytes = BPT_LEAST_RING_BYTES; settings->ring_bytes < wanted;)
		settings->ring_bytes *= 2;
	if (!settings->interval_ms)
		settings->interval_ms = DEFAULT_INTERVAL_MS;
	if (!settings->sample_ms)
		settings->sample_ms = settings->interval_ms;
	if (!settings->file_writes && !settings->file_bytes)
		settings->file_writes = DEFAULT_FILE_WRITES;
}

int bpt_settings_init(struct bpt_settings *settings, const struct bpt_options *options)
{
	struct bpt_options given;
	int error = copy_options(&given, options);
	if (error)
		return error;
	*settings = (struct bpt_settings){
		.ring_bytes = given.ring_bytes,
		.policy = given.policy,
		.interval_ms = given.interval_ms,
		.margin_ms = given.margin_ms,
		.sample_ms = given.sample_ms,
		.file_count = given.file_count,
		.file_writes = given.file_writes,
		.file_bytes = given.file_bytes,
		.sample = given.sample,
		.sample_data = given.sample_data,
		.window = given.window,
	};
	for (const struct setting_key *key = keys; key < keys + BPT_COUNT_OF(keys); key++)
		if (*member_of(settings, key) > key->largest)
			return -EINVAL;
	apply_environment(settings);
	fill_defaults(settings);
	error = set_producer(settings, given.producer ? given.producer : "app");
	if (error)
		return error;
	return set_output(settings, given.output ? given.output : bpt_settings_output());
}
