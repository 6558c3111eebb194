/* The manifests in or below a directory, which together are one experiment. */
#pragma once

#include "results/manifest.h"

struct shards {
	struct shard {
		char *dir;
		struct manifest *manifest;
	} * items; /* at least one, by their numbers */
	size_t count;
	char *gap; /* says which shards are missing; NULL if none is */
	struct strlist warnings;
};

/* Adds @dir if it holds a manifest, else the directories below it that do. */
void shards_find(const char *dir, struct strlist *dirs);

/* Fails where they do not belong together, or overlap. @shards starts zeroed. */
MUST_CHECK struct error *shards_read(const char *dir, struct shards *shards);
void shards_deinit(struct shards *shards);
