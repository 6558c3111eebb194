/* Targets for what people write, and for the records and archives that they hand over. */
#include "fuzz.h"

#include "base/secrets.h"
#include "base/text.h"
#include "chromeos/frame_loop.h"
#include "chromeos/records/record.h"
#include "config/config.h"
#include "onboard/tracer/settings.h"
#include "remote/algorithms.h"
#include "remote/certificate.h"
#include "remote/certificate_fetch.h"
#include "remote/host_keys.h"
#include "remote/revoked_keys.h"
#include "results/hardware.h"
#include "run/template.h"
#include "traces/cache.h"
#include "traces/game_info.h"
#include "traces/trace_id.h"
#include "traces/unpack.h"

#include <sys/socket.h>

/* The second part can be included as "b". */
static const char *save_with_include(struct sample *sample)
{
	fuzz_save("b", &sample->parts[1]);
	return fuzz_save("a", &sample->parts[0]);
}

static struct error *fuzz_config(struct sample *sample)
{
	/* Slashes stay where they may open or close a comment. */
	for (size_t i = 0; i < sample->count; i++) {
		if (memmem(strbuf_text(&sample->parts[i]), sample->parts[i].length, "incl", 4))
			fuzz_confine(&sample->parts[i]);
	}
	AUTO(config) *config = config_create();
	TRY(config_load(config, save_with_include(sample)));
	error_destroy(config_check_device(config, &config->top));
	for (size_t i = 0; i < CONFIG_MAX_DEVICES; i++) {
		if (config->devices[i])
			error_destroy(config_check_device(config, config->devices[i]));
	}
	return NULL;
}

/* Planning a route reads the configuration, follows ProxyJump and expands tokens; no more. */
static struct error *fuzz_ssh_config(struct sample *sample)
{
	fuzz_confine(&sample->parts[0]);
	fuzz_confine(&sample->parts[1]);
	REQUIRE(!symlink(".", ".ssh"));
	struct login_config login = { .addr = "board",
				      .ssh_config_file = save_with_include(sample) };
	CLEANUP(route_deinit) struct ssh_route route = { .runs_nothing = true };
	TRY(route_plan(&route, &login, NULL));
	for (int keyword = OPTION_KEX_ALGORITHMS; keyword <= OPTION_CA_ALGORITHMS; keyword++) {
		STRLIST(names);
		TRY(algorithms_choose(&route.hops[route.count - 1], keyword, &names));
		REQUIRE(names.count);
	}
	return NULL;
}

static struct error *fetch_certificate(const struct strbuf *said, const struct strlist *algorithms,
				       struct public_key *key)
{
	int pair[2];
	REQUIRE(!socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
	AUTO_CLOSE int ours = pair[0];
	AUTO_CLOSE int theirs = pair[1];
	send(theirs, strbuf_text(said), said->length, MSG_DONTWAIT);
	shutdown(theirs, SHUT_WR);
	TRY(certificate_fetch(ours, 0, algorithms, key));
	return key->type ? NULL : error_new("no certificate");
}

/* The second part is what a server says up to its certificate, and the third the revoked keys. */
static struct error *fuzz_known_hosts(struct sample *sample)
{
	struct hop hop = { &(struct login_config){ 0 }, .key_name = "board" };
	strlist_add(&hop.known_hosts_files, fuzz_save("a", &sample->parts[0]));
	STRLIST(algorithms);
	REQUIRE(!host_keys_algorithms(&hop, &algorithms, &(bool){ false }));
	strlist_deinit(&hop.known_hosts_files);
	REQUIRE(strlist_has(&algorithms, "ssh-ed25519") &&
		strlist_has(&algorithms, "rsa-sha2-512"));

	PUBLIC_KEY(key);
	TRY(fetch_certificate(&sample->parts[1], &algorithms, &key));
	AUTO_FREE char *line = public_key_line(wire_of(&key.whole));
	PUBLIC_KEY(again);
	REQUIRE(public_key_parse_line(line, &again) && public_key_is(&again, wire_of(&key.plain)));
	REQUIRE(!public_key_rsa_bits(&key) == !!strcmp(key.type, "ssh-rsa"));
	if (public_key_is_certificate(&key))
		certificate_fault(&key, "board", &algorithms);
	if (text_after(strbuf_text(&sample->parts[2]), "SSHKRL")) /* that is ssh-keygen's to read */
		return NULL;
	return revoked_keys_check(fuzz_save("b", &sample->parts[2]), &key);
}

/* Words of the command line and of the config that have a syntax of their own. */
static struct error *fuzz_words(struct sample *sample)
{
	const char *text = strbuf_text(&sample->parts[0]);
	CLEANUP(arena_deinit) struct arena arena = { 0 };
	error_destroy(login_config_parse(&(struct login_config){ 0 }, text, &arena));
	free(trace_id(text));
	struct frame_loop loop = { 1, 2, 3 };
	error_destroy(frame_loop_parse(text, &loop));
	free(frame_loop_apply(text, &loop));
	free(frame_loop_probe(text));
	REQUIRE(template_assignments_length(text) <= strlen(text));
	AUTO_FREE char *line = NULL;
	free(secrets_mask(text, NULL));
	struct testbed testbed = { &(struct lease){ .work_dir = "work" },
				   .trace_path = (char *)strbuf_text(&sample->parts[1]) };
	return template_fill(text, &testbed, "re sult", &line);
}

static struct error *fuzz_tracer_options(struct sample *sample)
{
	/* Not setenv(), which keeps every value that it was ever given. */
	AUTO_FREE char *variable =
		xasprintf("BOARDPROF_OPTIONS=%s", strbuf_text(&sample->parts[0]));
	putenv(variable);
	struct bpt_settings settings;
	int failed = bpt_settings_init(&settings, NULL);
	bpt_settings_mute("name");
	unsetenv("BOARDPROF_OPTIONS");
	REQUIRE(failed || !(settings.ring_bytes & (settings.ring_bytes - 1)));
	return failed ? error_new("refused") : NULL;
}

static struct error *fuzz_cache_record(struct sample *sample)
{
	AUTO(cache_slot) *slot = NULL;
	AUTO(payload) *found = NULL;
	REQUIRE(!cache_slot_lock(FILES, "source", "stamp", &slot));
	fuzz_save(slot->record_path, &sample->parts[0]);
	fuzz_save(FILES "/a.trace", &sample->parts[1]);
	return cache_slot_find(slot, &found);
}

static void compare(const struct properties sides[2])
{
	AUTO_FREE struct change *changes = NULL;
	size_t count = properties_compare(&sides[0], &sides[1], &changes);
	for (size_t i = 0; i < count; i++)
		free(change_phrase(&changes[i]));
}

static struct error *fuzz_hardware(struct sample *sample)
{
	AUTO(json_object) *before = NULL;
	AUTO(json_object) *after = NULL;
	TRY(hardware_read(fuzz_save("a", &sample->parts[0]), &before));
	TRY(hardware_read(fuzz_save("b", &sample->parts[1]), &after));
	free(hardware_changes(before, after, 3));
	REQUIRE(!hardware_changes(before, before, 3));
	return NULL;
}

/* What was read is written in the other form, and must read back the same. */
static struct error *convert_record(struct sample *sample, const char *from, const char *to)
{
	STRLIST(warnings);
	enum record_type type;
	AUTO(json_object) *record = NULL;
	AUTO(json_object) *copy = NULL;
	TRY(record_read_any(fuzz_save(from, &sample->parts[0]), &type, &warnings, &record));
	TRY(record_write(to, type, record));
	TRY(record_read(to, type, &warnings, &copy));
	REQUIRE(json_object_equal(record, copy));

	struct properties sides[2] = { 0 };
	properties_add_json(&sides[0], "", record);
	compare(sides);
	properties_deinit(&sides[0]);
	return NULL;
}

static struct error *fuzz_record_json(struct sample *sample)
{
	return convert_record(sample, "a.json", "b.pb");
}

static struct error *fuzz_record_binary(struct sample *sample)
{
	return convert_record(sample, "a.pb", "b.json");
}

static struct error *fuzz_game_info(struct sample *sample)
{
	AUTO_FREE char *stem = NULL;
	TRY(game_info_stem(&sample->parts[0], &stem));
	REQUIRE(!strchr(stem, '/'));
	return game_info_verify(&sample->parts[1], fuzz_save("a", &sample->parts[2]));
}

static struct error *fuzz_archive(struct sample *sample)
{
	AUTO(payload) *source = NULL;
	REQUIRE(!payload_open(fuzz_save("a", &sample->parts[0]), &source));
	AUTO_FREE char *stem = NULL;
	TRY(unpack_archive(&(struct unpacking){ source, "trace", 1 << 20 }, &stem));
	REQUIRE(!strchr(stem, '/'));
	return NULL;
}

const struct target settings_targets[] = {
	{ "config", fuzz_config },
	{ "ssh-config", fuzz_ssh_config },
	{ "known-hosts", fuzz_known_hosts },
	{ "words", fuzz_words },
	{ "tracer-options", fuzz_tracer_options },
	{ "cache-record", fuzz_cache_record },
	{ "hardware", fuzz_hardware },
	{ "record-json", fuzz_record_json },
	{ "record-binary", fuzz_record_binary },
	{ "game-info", fuzz_game_info },
	{ "archive", fuzz_archive },
	{ 0 },
};
