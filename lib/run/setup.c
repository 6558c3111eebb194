#include "run/setup.h"

#include "run/libraries.h"
#include "run/products.h"

#define VARIANT_UNDO "5-variant"

struct error *setup_perform(struct run *run)
{
	struct side *side = run->side;
	struct lease *lease = side->testbed->lease;
	if (run->set_up_generation == lease->generation)
		return NULL;
	TRY(products_provide(side));
	if (side->variant->cleanup) {
		JOB(job, .line = side->variant->cleanup, .env = &side->env,
		    .timeout_ns = testbed_timeout_ns(side->testbed));
		TRY(job_record_undo(lease, VARIANT_UNDO, &job));
	}
	if (side->variant->setup) {
		JOB(job, .line = side->variant->setup, .env = &side->env, .show_stdout = true,
		    .timeout_ns = testbed_timeout_ns(side->testbed));
		TRY(error_prefix(job_run(lease, &job), "setup"));
		TRY(error_prefix(job_check(&job), "setup"));
	}
	/* A setup may put them in place, and a reboot may have taken them away. */
	if (side->variant->setup || side->libraries_generation != lease->generation)
		TRY(libraries_require(side, run->runner));
	run->set_up_generation = lease->generation;
	return NULL;
}

static struct error *try_cleanup(void *context)
{
	const struct testbed *testbed = context;
	return lease_undo(testbed->lease, VARIANT_UNDO, testbed_timeout_ns(testbed));
}

struct error *setup_clean_up(const struct side *side)
{
	struct testbed *testbed = side->testbed;
	if (!side->variant->cleanup || testbed->lease->lost)
		return NULL;
	struct error *err = lease_persist(testbed->lease, try_cleanup, testbed);
	struct strlist others = { 0 };
	for (size_t i = 0; i < testbed->uncleaned.count; i++)
		if (strcmp(testbed->uncleaned.items[i], side->name))
			strlist_add(&others, testbed->uncleaned.items[i]);
	if (err)
		strlist_add(&others, side->name);
	strlist_deinit(&testbed->uncleaned);
	testbed->uncleaned = others;
	return error_prefix(err, "cleanup");
}

/* What another variant has set up may still be in place, and be measured as this one. */
void setup_flag_leftovers(struct run *run)
{
	const struct strlist *names = &run->side->testbed->uncleaned;
	for (size_t i = 0; i < names->count; i++)
		if (strcmp(names->items[i], run->side->name))
			strlist_addf(&run->record.flags, "unclean: the cleanup of %s had failed",
				     names->items[i]);
}
