/*
 * A decode -> filter -> encode pipeline that shows the tracer library at work. Each stage is a
 * thread that spins for a planted time on every frame, so a trace of it has known answers.
 *
 *	BOARDPROF_OUTPUT=run.bpt ./pipeline -frames 100 -filter-us 3000
 *	analyze -c show-spans -c chain-latency run.bpt
 */
#include <boardprof_tracer.h>

#include <getopt.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_ENCODERS 8
#define QUEUE_FRAMES 4

enum setting {
	FRAMES,
	ENCODERS,
	DECODE_US,
	FILTER_US,
	ENCODE_US,
	PACE
};
static const struct option options[] = {
	[FRAMES] = { "frames", required_argument },
	[ENCODERS] = { "encoders", required_argument },
	[DECODE_US] = { "decode-us", required_argument },
	[FILTER_US] = { "filter-us", required_argument },
	[ENCODE_US] = { "encode-us", required_argument },
	[PACE] = { "pace", required_argument },
	{ 0 },
};
static long settings[] = {
	[FRAMES] = 100, [ENCODERS] = 1, [DECODE_US] = 1000, [FILTER_US] = 3000, [ENCODE_US] = 2000,
};

/* Frames pass in order and carry nothing, so a queue is just its two counts. */
struct queue {
	sem_t frames, room;
};

static struct queue decoded, filtered[MAX_ENCODERS];
static struct bpt_pacer *pacer;

static void queue_init(struct queue *queue)
{
	sem_init(&queue->frames, 0, 0);
	sem_init(&queue->room, 0, QUEUE_FRAMES);
}

static void queue_push(struct queue *queue)
{
	sem_wait(&queue->room);
	sem_post(&queue->frames);
}

static void queue_pop(struct queue *queue)
{
	sem_wait(&queue->frames);
	sem_post(&queue->room);
}

static void work(enum setting cost)
{
	for (int64_t end_ns = bpt_now() + settings[cost] * 1000; bpt_now() < end_ns;)
		;
}

/* Any numbers but 0 will do as ids. A real program might use its buffers' addresses. */
static uint64_t decoded_id(long frame)
{
	return 2 * frame + 1;
}

static uint64_t filtered_id(long frame)
{
	return 2 * frame + 2;
}

static void decode(void)
{
	const struct bpt_type *span = BPT_TYPE("decode");
	bpt_name_thread(bpt_default(), "decoder");
	for (long frame = 0; frame < settings[FRAMES]; frame++) {
		bpt_pacer_before_decode(pacer);
		bpt_begin(span);
		work(DECODE_US);
		bpt_end_flow(span, decoded_id(frame));
		bpt_pacer_after_decode(pacer);
		queue_push(&decoded);

		int waiting;
		sem_getvalue(&decoded.frames, &waiting);
		bpt_counter(BPT_TYPE("decoded frames waiting"), waiting);
	}
}

static void *filter(void *unused)
{
	const struct bpt_type *span = BPT_TYPE("filter");
	bpt_name_thread(bpt_default(), "filter");
	for (long frame = 0; frame < settings[FRAMES]; frame++) {
		queue_pop(&decoded);
		bpt_begin_flow(span, decoded_id(frame));
		work(FILTER_US);
		bpt_end_flow(span, filtered_id(frame));
		for (long i = 0; i < settings[ENCODERS]; i++)
			queue_push(&filtered[i]);
	}
	return unused;
}

static void *encode(void *queue)
{
	unsigned number = (struct queue *)queue - filtered;
	const struct bpt_type *span = BPT_TYPE("encode");
	char name[32];
	snprintf(name, sizeof(name), "encoder %u", number);
	bpt_name_thread(bpt_default(), name);
	for (long frame = 0; frame < settings[FRAMES]; frame++) {
		bpt_pacer_before_encode(pacer, number);
		queue_pop(queue);
		bpt_begin_flow(span, filtered_id(frame));
		work(ENCODE_US);
		bpt_end(span);
		bpt_pacer_after_encode(pacer, number);
	}
	return NULL;
}

static bool parse_arguments(int argc, char **argv)
{
	const char *pace = NULL;
	for (int index, found; (found = getopt_long_only(argc, argv, "", options, &index)) != -1;) {
		if (found != 0)
			return false;
		if (index == PACE) {
			pace = optarg;
			continue;
		}
		char *end;
		settings[index] = strtol(optarg, &end, 10);
		if (end == optarg || *end || settings[index] < 0 || settings[index] > 1000000000)
			return false;
	}
	if (optind < argc || settings[ENCODERS] < 1 || settings[ENCODERS] > MAX_ENCODERS)
		return false;
	if (pace && strcmp(pace, "end-to-end") == 0)
		pacer = bpt_pacer_create(BPT_PACE_END_TO_END, settings[ENCODERS], 0);
	else if (pace && strcmp(pace, "encode") == 0)
		pacer = bpt_pacer_create(BPT_PACE_ENCODE, settings[ENCODERS], 0);
	return !pace || pacer;
}

int main(int argc, char **argv)
{
	if (!parse_arguments(argc, argv)) {
		fprintf(stderr, "usage: pipeline [-frames N] [-encoders 1-8] [-decode-us N] "
				"[-filter-us N] [-encode-us N] [-pace end-to-end|encode]\n");
		return 2;
	}
	long encoders = settings[ENCODERS];
	queue_init(&decoded);
	for (long i = 0; i < encoders; i++)
		queue_init(&filtered[i]);

	int64_t start_ns = bpt_now();
	pthread_t threads[MAX_ENCODERS + 1];
	for (long i = 0; i <= encoders; i++)
		if (pthread_create(&threads[i], NULL, i < encoders ? encode : filter,
				   filtered + i)) {
			fprintf(stderr, "pipeline: cannot start a thread\n");
			return 1;
		}
	decode();
	for (long i = 0; i <= encoders; i++)
		pthread_join(threads[i], NULL);
	printf("%ld frames in %.3f s\n", settings[FRAMES], (bpt_now() - start_ns) / 1e9);
	bpt_pacer_destroy(pacer);
	return 0;
}
