#include "report/flame.h"

struct flame *flame_create(void)
{
	struct flame *flame = xcalloc(1, sizeof(*flame));
	flame_callee(flame, UINT32_MAX, flame_function(flame, "all", ""));
	flame->frames[FLAME_ROOT].caller = FLAME_ROOT;
	return flame;
}

void flame_destroy(struct flame *flame)
{
	if (!flame)
		return;
	free(flame->functions);
	free(flame->frames);
	names_deinit(&flame->function_keys);
	names_deinit(&flame->frame_keys);
	arena_deinit(&flame->arena);
	free(flame);
}

uint32_t flame_function(struct flame *flame, const char *name, const char *library)
{
	uint32_t id = names_intern_pair(&flame->function_keys, name, library);
	if (id == flame->function_count) {
		const char *kept = names_text(&flame->function_keys, id);
		*ARRAY_PUSH(flame->functions, flame->function_count) =
			(struct flame_function){ kept, kept + strlen(kept) + 1 };
	}
	return id;
}

uint32_t flame_callee(struct flame *flame, uint32_t caller, uint32_t function)
{
	const uint32_t key[] = { caller, function };
	uint32_t id = names_intern(&flame->frame_keys, (const char *)key, sizeof(key));
	if (id == flame->frame_count)
		*ARRAY_PUSH(flame->frames, flame->frame_count) =
			(struct flame_frame){ caller, function };
	return id;
}
