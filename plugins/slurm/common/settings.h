// Slurm's settings as the lines that fairwarp_create() reads.

#ifndef FAIRWARP_PLUGINS_SETTINGS_H
#define FAIRWARP_PLUGINS_SETTINGS_H

#include <fairwarp.h>

#include "plugins/slurm/common/arena.h"
#include "plugins/slurm/common/release.h"

typedef ARRAY_OF(const char*) text_list;

__attribute__((format(printf, 3, 4))) void add_text(arena* memory, text_list* list,
                                                    const char* format, ...);
/// With commas between.
const char* joined(arena* memory, const text_list* list);

/// Whether a list with commas has the name, in any letter case.
bool is_listed(const char* list, const char* name);

/// The number after `name`, such as "bf_interval=", in SchedulerParameters. It needs the read lock
/// on the configuration.
long scheduler_parameter(const char* name, long otherwise);

/// A list of these ends with one that has no name.
typedef struct {
  uint64_t bit;
  const char* name;
} flag_name;

/// The names of the flags that are set, with commas between.
const char* flag_names(arena* memory, uint64_t flags, const flag_name* names);
/// As days-hours:minutes:seconds.
const char* duration_text(arena* memory, uint32_t seconds);

/// What a plugin makes an engine from. Slurm's trackable resources keep their places in `tres`.
typedef struct {
  text_list partitions;
  text_list qos;
  text_list tres;
  text_list settings;
} engine_setup;

/// Adds the first so many. It needs the read lock on TRES.
void add_slurm_tres(arena* memory, engine_setup* setup, uint32_t count);
/// The engine has one thread. NULL leaves the cause to fairwarp_error().
fairwarp_engine* open_engine(arena* memory, const engine_setup* setup, fairwarp_options options);

#endif
