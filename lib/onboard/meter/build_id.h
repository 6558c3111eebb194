/* The build-id of an ELF file of this machine, of 32 or 64 bits. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define BUILD_ID_MAX_BYTES 20

/* Returns its size: 0 if the file has none, or cannot be read. */
size_t build_id_read(const char *path, uint8_t *id);
