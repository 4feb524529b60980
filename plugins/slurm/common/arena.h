// Memory that is freed all at once. Like all of slurmctld's, it aborts rather than run out.

#ifndef FAIRWARP_PLUGINS_ARENA_H
#define FAIRWARP_PLUGINS_ARENA_H

#include <stddef.h>

typedef struct {
  /// Each begins with a pointer to the one before it.
  void* last_block;
  char* next;
  size_t left;
} arena;

/// The bytes are zero, and aligned for any of the library's structs.
void* arena_take(arena* memory, size_t bytes);
#define ARENA_ARRAY(memory, type, count) ((type*)arena_take(memory, (count) * sizeof(type)))
/// NULL gives NULL.
const char* arena_text(arena* memory, const char* text);
void arena_free(arena* memory);

/// An array that grows in an arena, and begins as all zeros.
// NOLINTNEXTLINE(bugprone-macro-parentheses): `type` makes a declaration.
#define ARRAY_OF(type) \
  struct {             \
    type* items;       \
    size_t count;      \
    size_t room;       \
  }

void* arena_grow(arena* memory, const void* items, size_t* room, size_t item_bytes);

/// Adds an item of all zeros, and gives its address. The items may move.
#define APPEND(memory, array)                                                                  \
  ((array).count == (array).room                                                               \
       ? (void)((array).items = (__typeof__((array).items))arena_grow(                         \
                    memory, (const void*)(array).items, &(array).room, sizeof *(array).items)) \
       : (void)0,                                                                              \
   &(array).items[(array).count++])

/// Gives an array that is still empty room for so many items.
#define RESERVE(memory, array, items_wanted)              \
  ((array).items = (__typeof__((array).items))arena_take( \
       memory, ((array).room = (items_wanted)) * sizeof *(array).items))

#endif
