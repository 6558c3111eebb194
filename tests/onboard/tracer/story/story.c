/* Frames that pass by packet and by id, over a GPU's track, with a pause in the fourth. */
#include <boardprof_tracer.h>

#define FRAMES 6
#define PAUSED_FRAME 3
#define GPU_NS 5000

static void wait_until(int64_t ns)
{
	while (bpt_now() <= ns)
		continue;
}

int main(void)
{
	struct bpt_type *read = BPT_TYPE("read"), *submit = BPT_TYPE("submit");
	uint32_t stream = bpt_intern(bpt_default(), "video"),
		 gpu = bpt_intern(bpt_default(), "GPU");
	for (int frame = 0; frame < FRAMES; frame++) {
		bpt_begin(read);
		bpt_packet_out(read, stream, frame, 0);
		bpt_end(read);
		if (frame == PAUSED_FRAME) {
			/* Well apart, as a note and an event may read different clocks. */
			wait_until(bpt_now() + 1000000);
			bpt_pause(bpt_default());
			bpt_instant(BPT_TYPE("unseen"));
			bpt_resume(bpt_default());
			wait_until(bpt_now() + 1000000);
		}
		bpt_begin(submit);
		bpt_packet_in(submit, stream, frame, 0);
		bpt_end_flow(submit, 7);
		int64_t start_ns = bpt_now() + 1000;
		wait_until(start_ns + GPU_NS + 1000);
		bpt_span_at(BPT_TYPE("draw"), gpu, start_ns, start_ns + GPU_NS, 7, 0);
	}
	bpt_begin(BPT_TYPE("open at a pause"));
	wait_until(bpt_now() + 1000000);
	bpt_pause(bpt_default());
	bpt_resume(bpt_default());
	wait_until(bpt_now() + 1000000);
	bpt_end(BPT_TYPE("open at a pause"));
	return 0;
}
