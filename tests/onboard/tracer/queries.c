/* Scenarios that need no file. */
#include "host.h"

#include <time.h>

static void print_event(const struct bpt_event *event, void *unused)
{
	(void)unused;
	printf("%s@%" PRId64 " ", event->name, event->time_ns);
}

static int64_t shown(int64_t time_ns)
{
	return time_ns == BPT_NO_TIME ? -1 : time_ns;
}

static void print_span(const struct bpt_span *span, void *unused)
{
	(void)unused;
	printf("%s %" PRId64 "..%" PRId64 " ids %" PRIu64 ">%" PRIu64, span->name,
	       shown(span->begin_ns), shown(span->end_ns), span->input_id, span->output_id);
	for (size_t i = 0; i < span->packet_count; i++) {
		const struct bpt_packet *packet = span->packets[i];
		printf(" [%" PRId64 " sent %" PRId64 " taken %" PRId64 "]", packet->timestamp,
		       shown(packet->sent_ns), shown(packet->taken_ns));
	}
	putchar('\n');
}

static void put(const char *name, enum bpt_kind kind, int64_t time_ns, uint64_t first,
		uint64_t second)
{
	bpt_emit(bpt_register(bpt_default(), name, NULL), kind, BPT_THREAD, time_ns,
		 (uint64_t[]){ first, second }, 2);
}

static void *be_source(void *unused)
{
	put("source", BPT_BEGIN, 10, 0, 0);
	put("source", BPT_PACKET_OUT, 18, 1, 500);
	put("source", BPT_END, 20, 7, 0);
	put("source", BPT_PACKET_OUT, 45, 1, 600);
	return unused;
}

void ask_windows(void)
{
	struct bpt_tracer *tracer = bpt_default();
	CHECK(!bpt_is_on(BPT_TYPE("sink")) && bpt_start(tracer, NULL) == 0);
	pthread_join(spawn(be_source, NULL), NULL);
	put("sink", BPT_BEGIN, 30, 7, 0);
	put("sink", BPT_PACKET_IN, 31, 1, 500);
	put("sink", BPT_BEGIN, 40, 0, 0);
	put("sink", BPT_END, 40, 0, 0);
	put("sink", BPT_END, 50, 8, 0);
	bpt_span_at(BPT_TYPE("gpu"), bpt_intern(tracer, "queue"), 15, 35, 1, 2);

	CHECK(bpt_query_events(tracer, 15, 40, print_event, NULL) == 0);
	putchar('\n');
	CHECK(bpt_query_spans(tracer, 0, 100, print_span, NULL) == 0);
	puts("--");
	CHECK(bpt_stop(tracer) == 0 && bpt_query_spans(tracer, 19, 45, print_span, NULL) == 0);
	int64_t timestamp = 0;
	CHECK(bpt_timestamp_after(tracer, 18, &timestamp) == -ENOENT);
	CHECK(bpt_timestamp_after(tracer, 45, &timestamp) == 0 && timestamp == 501);
	CHECK(bpt_timestamp_after(tracer, 46, &timestamp) == 0 && timestamp == 601);
}

struct seen {
	uint64_t count, first, last;
};

static void check_numbered(const struct bpt_event *event, void *data)
{
	struct seen *seen = data;
	uint64_t number = event->values[0];
	CHECK(event->count == 1 + number % BPT_MAX_VALUES);
	for (uint32_t i = 0; i < event->count; i++)
		CHECK(event->values[i] == number * (i + 1));
	if (seen->count++ == 0)
		seen->first = number;
	else
		CHECK(number > seen->last);
	seen->last = number;
}

static struct seen look(struct bpt_tracer *tracer)
{
	struct seen seen = { 0 };
	CHECK(bpt_query_events(tracer, 0, INT64_MAX, check_numbered, &seen) == 0);
	return seen;
}

void ask_rings(void)
{
	enum {
		EVENTS = 5000,
		RING_BYTES = 64 << 10,
		MEAN_EVENT_BYTES = 52
	};
	for (uint32_t policy = BPT_OVERWRITE_OLDEST; policy <= BPT_DROP_NEWEST; policy++) {
		struct bpt_tracer *tracer = bpt_create();
		CHECK(bpt_start(tracer, OPTIONS(.ring_bytes = RING_BYTES, .policy = policy)) == 0);
		record_numbered(bpt_register(tracer, "numbered", NULL), 0, EVENTS);
		struct seen seen = look(tracer);
		CHECK(seen.count + bpt_lost(tracer) == EVENTS);
		CHECK(seen.last - seen.first + 1 == seen.count);
		CHECK(policy == BPT_DROP_NEWEST ? seen.first == 0 : seen.last == EVENTS - 1);
		CHECK(seen.count <= RING_BYTES / MEAN_EVENT_BYTES &&
		      seen.count > RING_BYTES / MEAN_EVENT_BYTES * 9 / 10);
		bpt_destroy(tracer);
	}
}

static atomic_bool enough;

static void *lap(void *unused)
{
	for (uint64_t number = 0; !enough; number += 100)
		record_numbered(BPT_TYPE("numbered"), number, 100);
	return unused;
}

/* The ring is overwritten under the reader's hands, and no event may come out torn. */
void ask_while_recording(void)
{
	struct bpt_tracer *tracer = bpt_default();
	CHECK(bpt_start(tracer, OPTIONS(.ring_bytes = 1)) == 0);
	pthread_t thread = spawn(lap, NULL);
	for (int looks = 0; looks < 500;) {
		looks += look(tracer).first > 0;
		bpt_lost(tracer);
		bpt_note(tracer, "turn", 0, "another");
	}
	enough = true;
	pthread_join(thread, NULL);
}

void pace(void)
{
	struct bpt_pacer *pacer = bpt_pacer_create(BPT_PACE_ENCODE, 2, 1);
	CHECK(!bpt_pacer_before_encode(pacer, 0) && bpt_pacer_before_decode(pacer));
	bpt_pacer_after_decode(pacer);
	CHECK(bpt_pacer_before_encode(pacer, 0));
	bpt_pacer_after_encode(pacer, 0);
	CHECK(!bpt_pacer_before_encode(pacer, 0) && !bpt_pacer_before_decode(pacer));
	bpt_pacer_after_encode(pacer, 1);
	CHECK(bpt_pacer_before_decode(pacer));
	bpt_pacer_destroy(pacer);

	pacer = bpt_pacer_create(BPT_PACE_END_TO_END, 1, 1);
	CHECK(bpt_pacer_before_encode(pacer, 0));
	bpt_pacer_after_decode(pacer);
	CHECK(!bpt_pacer_before_decode(pacer) && bpt_pacer_before_decode(NULL));
	bpt_pacer_destroy(pacer);
}

static int64_t monotonic_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

/* Prints by how much a reading ever lay outside the two real ones around it. */
void read_clock(void)
{
	int64_t last_ns = 0, worst_ns = 0;
	for (int64_t after_ns = monotonic_ns(), end_ns = after_ns + 50000000; after_ns < end_ns;) {
		int64_t before_ns = after_ns, now_ns = bpt_now();
		after_ns = monotonic_ns();
		CHECK(now_ns >= last_ns);
		last_ns = now_ns;
		int64_t error_ns = now_ns < before_ns ? before_ns - now_ns : now_ns - after_ns;
		worst_ns = error_ns > worst_ns ? error_ns : worst_ns;
	}
	printf("%" PRId64 "\n", worst_ns);
}
