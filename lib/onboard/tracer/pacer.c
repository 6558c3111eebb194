#include "onboard/tracer/boardprof_tracer.h"
#include "onboard/tracer/clock.h"
#include "onboard/tracer/host.h"

#include <stdlib.h>

#define DEFAULT_TIMEOUT_MS 200

/* Counts of finished frames. They only grow, so a stage that was late once catches up. */
struct bpt_pacer {
	enum bpt_pacing mode;
	int64_t timeout_ns;
	unsigned encoders;
	atomic_uint decoded;
	atomic_uint encoded[];
};

struct bpt_pacer *bpt_pacer_create(enum bpt_pacing mode, unsigned encoders, unsigned timeout_ms)
{
	if ((unsigned)mode > BPT_PACE_ENCODE || encoders > UINT16_MAX)
		return NULL;
	struct bpt_pacer *pacer = calloc(1, sizeof(*pacer) + encoders * sizeof(pacer->encoded[0]));
	if (!pacer)
		return NULL;
	pacer->mode = mode;
	pacer->timeout_ns = (timeout_ms ? timeout_ms : DEFAULT_TIMEOUT_MS) * BPT_NS_PER_MS;
	pacer->encoders = encoders;
	return pacer;
}

void bpt_pacer_destroy(struct bpt_pacer *pacer)
{
	free(pacer);
}

static bool await_frames(atomic_uint *frames, unsigned wanted, int64_t deadline_ns)
{
	for (unsigned seen; (int)((seen = *frames) - wanted) < 0;) {
		if (bpt_clock_system_ns() >= deadline_ns)
			return false;
		bpt_wait(frames, seen, deadline_ns);
	}
	return true;
}

static void count_frame(atomic_uint *frames)
{
	++*frames;
	bpt_wake(frames);
}

bool bpt_pacer_before_decode(struct bpt_pacer *pacer)
{
	if (!pacer)
		return true;
	int64_t deadline_ns = bpt_clock_system_ns() + pacer->timeout_ns;
	for (unsigned i = 0; i < pacer->encoders; i++)
		if (!await_frames(&pacer->encoded[i], pacer->decoded, deadline_ns))
			return false;
	return true;
}

void bpt_pacer_after_decode(struct bpt_pacer *pacer)
{
	if (pacer)
		count_frame(&pacer->decoded);
}

bool bpt_pacer_before_encode(struct bpt_pacer *pacer, unsigned encoder)
{
	if (!pacer || pacer->mode != BPT_PACE_ENCODE || encoder >= pacer->encoders)
		return true;
	return await_frames(&pacer->decoded, pacer->encoded[encoder] + 1,
			    bpt_clock_system_ns() + pacer->timeout_ns);
}

void bpt_pacer_after_encode(struct bpt_pacer *pacer, unsigned encoder)
{
	if (pacer && encoder < pacer->encoders)
		count_frame(&pacer->encoded[encoder]);
}
