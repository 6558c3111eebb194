#include "experiment/order.h"

#include "base/log.h"

/* SplitMix64. */
static uint64_t next_random(uint64_t *state)
{
	uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
	bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
	return bits ^ bits >> 31;
}

void order_shuffle(int64_t seed, const struct workload *workload, int64_t round, size_t *order,
		   size_t count)
{
	uint64_t state = (uint64_t)seed << 32 ^ workload->number;
	state = next_random(&state) + (uint64_t)round;
	for (size_t i = 0; i < count; i++) {
		size_t other = next_random(&state) % (i + 1);
		order[i] = order[other];
		order[other] = i;
	}
}

static bool is_same_text(const char *one, const char *other)
{
	return one && other && !strcmp(one, other);
}

/* A virtual machine has a boot id of its own, but ChromiumOS configs give it its host's name. */
static bool is_one_machine(const struct lease *one, const struct lease *other)
{
	return is_same_text(one->boot_id, other->boot_id) ||
	       is_same_text(one->device->device.name, other->device->device.name);
}

void order_assign_lanes(const struct plan *plan, size_t *side_lanes)
{
	size_t lanes[CONFIG_MAX_DEVICES];
	bool shared = false;
	for (size_t i = 0; i < plan->testbed_count; i++) {
		lanes[i] = i;
		for (size_t j = 0; j < i && plan->settings.runs > 1; j++) {
			if (!is_one_machine(plan->testbeds[i]->lease, plan->testbeds[j]->lease))
				continue;
			shared = true;
			for (size_t k = 0, joined = lanes[j]; k < i; k++)
				lanes[k] = lanes[k] == joined ? i : lanes[k];
		}
	}
	for (size_t i = 0; i < plan->side_count; i++)
		for (size_t j = 0; j < plan->testbed_count; j++)
			if (plan->sides[i].testbed == plan->testbeds[j])
				side_lanes[i] = lanes[j];
	if (shared)
		log_note("Some of the boards are one machine, so they take turns");
}
