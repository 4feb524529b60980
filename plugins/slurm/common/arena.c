#include "plugins/slurm/common/arena.h"

#include <string.h>

#include "plugins/slurm/common/release.h"

enum { kAlignment = 8, kBlockBytes = 1 << 16, kFirstItems = 16 };

void* arena_take(arena* memory, size_t bytes) {
  bytes = (bytes + kAlignment - 1) / kAlignment * kAlignment;
  if (bytes > memory->left || !memory->next) {
    memory->left = MAX(bytes, kBlockBytes);
    void** const block = (void**)xmalloc(sizeof(void*) + memory->left);
    *block = memory->last_block;
    memory->last_block = (void*)block;
    memory->next = (char*)(block + 1);
  }
  memory->left -= bytes;
  memory->next += bytes;
  return memory->next - bytes;
}

const char* arena_text(arena* memory, const char* text) {
  if (!text) return NULL;
  const size_t bytes = strlen(text) + 1;
  return memcpy(arena_take(memory, bytes), text, bytes);
}

void arena_free(arena* memory) {
  while (memory->last_block) {
    void* block = memory->last_block;
    memory->last_block = *(void**)block;
    xfree(block);
  }
  *memory = (arena){0};
}

void* arena_grow(arena* memory, const void* items, size_t* room, size_t item_bytes) {
  const size_t used = *room * item_bytes;
  *room = MAX(2 * *room, kFirstItems);
  void* const grown = arena_take(memory, *room * item_bytes);
  return used == 0 ? grown : memcpy(grown, items, used);
}
