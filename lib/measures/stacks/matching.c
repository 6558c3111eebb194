#include "measures/stacks/matching.h"

#include "base/text.h"
#include "measures/stacks/functions.h"

#include <ctype.h>
#include <math.h>

/* Of a library's time. Stubs have no names even where all else has. */
#define UNNAMED_IF_NAMED 0.02
#define UNNAMED_IF_STRIPPED 0.2
#define LEAST_MISSED_SAMPLES 10
#define THREAD_NAME_BYTES 15

struct library {
	const char *name;
	double weight[2], unnamed[2];
	bool seen[2];
	uint32_t meets; /* itself, or for one of A alone, the one of B that stands for it */
	bool met;
	bool stripped_on_one_side;
};

struct libraries {
	struct names index;
	struct library *items;
	size_t count;
	uint32_t *of_function[2];
};

static void libraries_deinit(struct libraries *libraries)
{
	names_deinit(&libraries->index);
	free(libraries->items);
	free(libraries->of_function[0]);
	free(libraries->of_function[1]);
}

/* Folded stacks name none. */
static bool names_libraries(const struct stacks *stacks)
{
	for (size_t i = 0; i < stacks->function_count; i++) {
		const struct stack_function *function = &stacks->functions[i];
		if (function->kind == CODE_USER && function->named && !*function->library)
			return false;
	}
	return true;
}

static void list_libraries(const struct stacks *stacks, int side, struct libraries *libraries)
{
	uint32_t *ids = xcalloc(stacks->function_count + 1, sizeof(*ids));
	libraries->of_function[side] = ids;
	for (size_t i = 0; i < stacks->function_count; i++) {
		const char *name = function_as_leaf(stacks, i)->library;
		ids[i] = names_intern(&libraries->index, name, strlen(name));
		if (ids[i] == libraries->count)
			*ARRAY_PUSH(libraries->items, libraries->count) =
				(struct library){ name, .meets = ids[i] };
		libraries->items[ids[i]].seen[side] = true;
	}
	for (size_t i = STACKS_TOP + 1; libraries->items && i < stacks->node_count; i++) {
		const struct stack_node *node = &stacks->nodes[i];
		struct library *library = &libraries->items[ids[node->function]];
		library->weight[side] += (double)node->weight;
		if (!function_as_leaf(stacks, node->function)->named)
			library->unnamed[side] += (double)node->weight;
	}
}

static bool is_only_on(const struct library *library, int side)
{
	return library->seen[side] && !library->seen[!side] && !library->met &&
	       !strchr("[", *library->name);
}

static void meet(struct libraries *libraries, uint32_t of_a, uint32_t of_b)
{
	struct library *a = &libraries->items[of_a], *b = &libraries->items[of_b];
	a->meets = of_b;
	a->met = b->met = true;
	b->weight[0] = a->weight[0];
	b->unnamed[0] = a->unnamed[0];
}

/* "libgallium-24.1.0.so" and "libgallium.so.1" are both "libgallium.so". */
static void set_stem(struct strbuf *stem, const char *name)
{
	strbuf_truncate(stem, 0);
	strbuf_adds(stem, "");
	const char *so = strstr(name, ".so");
	const char *end = so ? so + strlen(".so") : name + strlen(name);
	for (const char *at = name; at < end; at++) {
		if (at > name && strchr("-._", *at) && isdigit((unsigned char)at[1])) {
			strbuf_adds(stem, so ? ".so" : "");
			return;
		}
		strbuf_addc(stem, *at);
	}
}

static void meet_by_stem(struct libraries *libraries)
{
	CLEANUP(names_deinit) struct names stems = { 0 };
	AUTO_FREE uint32_t *owners = xcalloc(libraries->count + 1, sizeof(*owners));
	STRBUF(stem);
	for (int side = 0; side < 2; side++) {
		for (uint32_t i = 0, id; i < libraries->count; i++) {
			if (!is_only_on(&libraries->items[i], side))
				continue;
			set_stem(&stem, libraries->items[i].name);
			if (!side)
				owners[names_intern(&stems, strbuf_text(&stem), stem.length)] = i;
			else if (names_find(&stems, strbuf_text(&stem), stem.length, &id) &&
				 !libraries->items[owners[id]].met)
				meet(libraries, owners[id], i);
		}
	}
}

/* Two builds of one program: most of the functions that one of B has in common with any library of
 * A alone lie in the same one, which a vote by majority finds in one pass. */
static void meet_by_functions(const struct matching *matching, struct libraries *libraries)
{
	CLEANUP(names_deinit) struct names names = { 0 };
	AUTO_FREE uint32_t *owners =
		xcalloc(matching->sides[0]->sum->function_count + 1, sizeof(*owners));
	AUTO_FREE struct vote {
		uint32_t library;
		size_t lead;
	} *votes = xcalloc(libraries->count + 1, sizeof(*votes));
	for (int side = 0; side < 2; side++) {
		const struct stacks *stacks = matching->sides[side]->sum;
		for (size_t i = 0; libraries->items && i < stacks->function_count; i++) {
			const char *name = stacks->functions[i].name;
			uint32_t library = libraries->of_function[side][i], id;
			if (!is_only_on(&libraries->items[library], side))
				continue;
			if (!side)
				owners[names_intern(&names, name, strlen(name))] = library;
			if (!side || !names_find(&names, name, strlen(name), &id))
				continue;
			struct vote *vote = &votes[library];
			if (!vote->lead)
				vote->library = owners[id];
			vote->lead += vote->library == owners[id] ? 1 : -1;
		}
	}
	for (uint32_t i = 0; i < libraries->count; i++) {
		if (votes[i].lead && !libraries->items[votes[i].library].met)
			meet(libraries, votes[i].library, i);
	}
}

/* The kernel names a process after its program, as far as that fits. */
static bool is_program(const struct stacks *stacks, const char *library)
{
	for (size_t i = 0; i < stacks->function_count; i++) {
		const struct stack_function *thread = &stacks->functions[i];
		if (thread->kind == CODE_THREAD &&
		    !strncmp(thread->name, library, THREAD_NAME_BYTES))
			return true;
	}
	return false;
}

/* Stripped builds of one program have no function in common. */
static void meet_programs(const struct matching *matching, struct libraries *libraries)
{
	struct library *busiest[2] = { 0 };
	for (int side = 0; side < 2; side++) {
		for (size_t i = 0; i < libraries->count; i++) {
			struct library *library = &libraries->items[i];
			if (is_only_on(library, side) &&
			    library->weight[side] >
				    (busiest[side] ? busiest[side]->weight[side] : 0))
				busiest[side] = library;
		}
		if (!busiest[side] || !is_program(matching->sides[side]->sum, busiest[side]->name))
			return;
	}
	meet(libraries, busiest[0] - libraries->items, busiest[1] - libraries->items);
}

/* Of a few samples, all may have names by chance. */
static bool is_stripped_only_on(const struct matching *matching, const struct library *library,
				int side)
{
	const struct stacks *other = matching->sides[!side]->sum;
	if (library->unnamed[side] <= UNNAMED_IF_STRIPPED * library->weight[side] ||
	    library->unnamed[!side] >= UNNAMED_IF_NAMED * library->weight[!side])
		return false;
	double samples = library->weight[!side] / (double)other->weight * (double)other->samples;
	return !other->samples ||
	       samples * library->unnamed[side] / library->weight[side] >= LEAST_MISSED_SAMPLES;
}

static void find_stripped(struct libraries *libraries, const struct matching_options *options,
			  struct matching *matching)
{
	for (size_t i = 0; i < libraries->count && options->by == BY_FUNCTION; i++) {
		struct library *library = &libraries->items[i];
		for (int side = 0; side < 2; side++) {
			if (!is_stripped_only_on(matching, library, side))
				continue;
			library->stripped_on_one_side = true;
			if (library->weight[side] >
			    (double)matching->sides[side]->sum->weight / 100)
				strlist_addf(&matching->notes,
					     "%s has names on %s that it lacks on %s, so it is "
					     "compared as a whole.",
					     library->name, options->labels[!side],
					     options->labels[side]);
		}
	}
}

static struct function_row *intern_row(struct matching *matching, struct names *keys,
				       const char *library_key, struct function_row like)
{
	uint32_t id = names_intern_pair(keys, library_key, like.is_library ? "" : like.name);
	if (id == matching->count)
		*ARRAY_PUSH(matching->rows, matching->count) = like;
	struct function_row *row = &matching->rows[id];
	if (!*row->library)
		row->library = like.library;
	return row;
}

static void make_rows(struct matching *matching, const struct libraries *libraries,
		      enum split_by by, struct names *keys)
{
	const struct stacks *a = matching->sides[0]->sum, *b = matching->sides[1]->sum;
	bool drops_kernel = a->facts.kernel_hidden || b->facts.kernel_hidden;
	bool by_name_alone = by == BY_FUNCTION && names_libraries(a) != names_libraries(b);
	for (int side = 0; side < 2; side++) {
		const struct stacks *stacks = side ? b : a;
		uint32_t *row_of = xcalloc(stacks->function_count + 1, sizeof(*row_of));
		matching->row_of[side] = row_of;
		for (size_t i = 0; libraries->items && i < stacks->function_count; i++) {
			const struct stack_function *function = function_as_leaf(stacks, i);
			row_of[i] = NO_ROW;
			if (drops_kernel && function->kind == CODE_KERNEL)
				continue;
			const struct library *own =
				&libraries->items[libraries->of_function[side][i]];
			const struct library *library = &libraries->items[own->meets];
			struct function_row like = { function->name, library->name,
						     function->kind };
			like.stripped = by == BY_FUNCTION &&
					(!function->named || library->stripped_on_one_side);
			like.is_library = like.stripped || by == BY_LIBRARY;
			if (like.is_library)
				like.name = text_or(library->name, UNKNOWN_LIBRARY);
			struct function_row *row = intern_row(
				matching, keys,
				by_name_alone && !like.is_library ? "" : like.library, like);
			row->seen[side] = true;
			row_of[i] = row - matching->rows;
		}
	}
}

/* The work of a run, in the unit that @measure has; 0 if it is not known. */
static double work_of(const struct matching *matching, const struct matching_options *options,
		      enum work_measure measure, size_t run)
{
	const struct stack_facts *facts = &matching_run(matching, run)->facts;
	if (measure == WORK_FRAMES)
		return (double)facts->frames;
	int side = matching_side_of(matching, run);
	bool timed = matching->sides[0]->sum->facts.elapsed_ns &&
		     matching->sides[1]->sum->facts.elapsed_ns;
	double length = timed ? (double)facts->elapsed_ns : 1;
	if (measure == WORK_UNKNOWN)
		return length;
	const double *rates = options->rates[side];
	return rates ? rates[run - (side ? matching->sides[0]->count : 0)] * length : 0;
}

static bool scale_by(struct matching *matching, const struct matching_options *options,
		     enum work_measure measure)
{
	size_t in_a = matching->sides[0]->count;
	double usual = 0;
	bool differs = false;
	for (size_t run = 0; run < matching->run_count; run++) {
		double work = work_of(matching, options, measure, run);
		if (!(work > 1e-9 && work < 1e30))
			return false;
		usual += run < in_a ? work : 0;
		differs |= work != work_of(matching, options, measure, 0);
	}
	for (size_t run = 0; run < matching->run_count; run++)
		matching->scales[run] =
			usual / (double)in_a / work_of(matching, options, measure, run);
	matching->work = differs || measure == WORK_UNKNOWN ? measure : WORK_SAME;
	return true;
}

static void make_work_equal(struct matching *matching, const struct matching_options *options)
{
	matching->scales = xcalloc(matching->run_count, sizeof(*matching->scales));
	for (size_t run = 0; run < matching->run_count; run++)
		matching->scales[run] = 1;
	bool fixed_duration = options->fixed_duration ||
			      matching->sides[0]->sum->facts.fixed_duration ||
			      matching->sides[1]->sum->facts.fixed_duration;
	if (!scale_by(matching, options, WORK_FRAMES) && fixed_duration &&
	    !scale_by(matching, options, WORK_RATE))
		scale_by(matching, options, WORK_UNKNOWN);
}

static void add_weight(const struct matching *matching, struct function_row *row, size_t run,
		       double weight, double samples)
{
	int side = matching_side_of(matching, run);
	double runs = (double)matching->sides[side]->count;
	weight *= matching->scales[run];
	if (!row->weight_count || row->weights[row->weight_count - 1].run != run)
		ARRAY_PUSH(row->weights, row->weight_count)->run = run;
	row->weights[row->weight_count - 1].weight += weight;
	row->mean[side] += weight / runs;
	row->samples[side] += samples / runs;
}

static void add_runs(struct matching *matching)
{
	for (size_t at = 0; matching->rows && at < matching->run_count; at++) {
		const struct run_of_stacks *run = matching_run(matching, at);
		const uint32_t *row_of = matching->row_of[matching_side_of(matching, at)];
		double factor = loss_factor(&run->facts, run->samples);
		for (size_t i = 0; i < run->self_count; i++) {
			const struct self_weight *self = &run->selves[i];
			if (row_of[self->function] != NO_ROW)
				add_weight(matching, &matching->rows[row_of[self->function]], at,
					   (double)self->weight * factor, (double)self->samples);
		}
	}
}

static bool has_cpu_times(const struct sampled_runs *runs)
{
	const struct stack_facts *facts = &runs->sum->facts;
	return facts->in_ns && (facts->user_ns || facts->system_ns);
}

static void add_hidden_kernel(struct matching *matching, const struct matching_options *options,
			      struct names *keys)
{
	bool hidden[] = { matching->sides[0]->sum->facts.kernel_hidden,
			  matching->sides[1]->sum->facts.kernel_hidden };
	if (!hidden[0] && !hidden[1])
		return;
	matching->kernel_missing =
		!has_cpu_times(matching->sides[0]) || !has_cpu_times(matching->sides[1]);
	if (hidden[0] != hidden[1])
		strlist_addf(&matching->notes, "The kernel was not sampled on %s, so %s.",
			     options->labels[hidden[1]],
			     matching->kernel_missing ? "it is left out on both sides"
						      : "both sides give it their system time");
	if (matching->kernel_missing)
		return;
	struct function_row *row =
		intern_row(matching, keys, KERNEL_LIBRARY,
			   (struct function_row){ KERNEL_LIBRARY, KERNEL_LIBRARY, CODE_KERNEL,
						  .is_library = true, .seen = { true, true } });
	for (size_t run = 0; run < matching->run_count; run++)
		add_weight(matching, row, run, (double)matching_run(matching, run)->facts.system_ns,
			   0);
}

struct matching matching_of(const struct sampled_runs *a, const struct sampled_runs *b,
			    const struct matching_options *options)
{
	struct matching matching = { { a, b }, .run_count = a->count + b->count };
	CLEANUP(libraries_deinit) struct libraries libraries = { 0 };
	list_libraries(a->sum, 0, &libraries);
	list_libraries(b->sum, 1, &libraries);
	meet_by_stem(&libraries);
	meet_by_functions(&matching, &libraries);
	meet_programs(&matching, &libraries);
	find_stripped(&libraries, options, &matching);

	CLEANUP(names_deinit) struct names keys = { 0 };
	make_rows(&matching, &libraries, options->by, &keys);
	make_work_equal(&matching, options);
	add_runs(&matching);
	add_hidden_kernel(&matching, options, &keys);
	return matching;
}

void matching_deinit(struct matching *matching)
{
	for (size_t i = 0; i < matching->count; i++)
		free(matching->rows[i].weights);
	free(matching->rows);
	free(matching->row_of[0]);
	free(matching->row_of[1]);
	free(matching->scales);
	strlist_deinit(&matching->notes);
}
