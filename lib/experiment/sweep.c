#include "experiment/sweep.h"

#include "base/secrets.h"
#include "base/shell.h"
#include "base/text.h"

/* @number tells the values of a secret apart. */
static struct variant_config with_value(struct variant_config variant, const char *assignment,
					size_t number, struct arena *arena)
{
	AUTO_FREE char *masked = secrets_mask_variable(assignment);
	variant.swept =
		!strcmp(masked, assignment)
			? arena_strdup(arena, assignment)
			: arena_printf(arena, "%.*s=#%zu", (int)shell_name_length(assignment),
				       assignment, number);
	variant.name = variant.name ? arena_printf(arena, "%s-%s", variant.name, variant.swept)
				    : variant.swept;
	char **env = (char **)arena_alloc(arena, (variant.env.count + 2) * sizeof(*env));
	for (size_t i = 0; i < variant.env.count; i++)
		env[i] = variant.env.items[i];
	env[variant.env.count++] = arena_strdup(arena, assignment);
	variant.env.items = env;
	return variant;
}

static struct error *list_assignments(const char *sweep, struct strlist *assignments)
{
	size_t length = shell_name_length(sweep);
	for (const char *at = sweep + length; length && sweep[length] == '=' && *at;
	     at += strcspn(at, ",")) {
		at++;
		strlist_addf(assignments, "%.*s=%.*s", (int)length, sweep, (int)strcspn(at, ","),
			     at);
	}
	if (assignments->count >= 2 && assignments->count <= SWEEP_MAX_VALUES)
		return NULL;
	AUTO_FREE char *shown = secrets_mask_variable(sweep);
	return error_of(ERROR_USAGE,
			"sweep: expected VAR=V1,V2,... with 2 to %d values, found \"%.80s\"",
			SWEEP_MAX_VALUES, shown);
}

struct error *sweep_expand(struct harvest_config *settings, struct arena *arena)
{
	if (!settings->sweep)
		return NULL;
	STRLIST(assignments);
	TRY(list_assignments(settings->sweep, &assignments));
	struct variant_list given = settings->variants, *all = &settings->variants;
	all->count = MAX(given.count, 1) * assignments.count;
	all->items = arena_alloc(arena, all->count * sizeof(*all->items));
	for (size_t i = 0; i < all->count; i++) {
		size_t value = i % assignments.count;
		all->items[i] = with_value(given.count ? given.items[i / assignments.count]
						       : (struct variant_config){ 0 },
					   assignments.items[value], value + 1, arena);
	}
	return NULL;
}
