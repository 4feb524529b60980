#include "plugins/slurm/common/settings.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void add_text(arena* memory, text_list* list, const char* format, ...) {
  va_list values;
  va_start(values, format);
  const size_t bytes = (size_t)vsnprintf(NULL, 0, format, values) + 1;
  va_end(values);
  char* const text = arena_take(memory, bytes);
  va_start(values, format);
  vsnprintf(text, bytes, format, values);
  va_end(values);
  *APPEND(memory, *list) = text;
}

const char* joined(arena* memory, const text_list* list) {
  size_t bytes = 1;
  for (size_t i = 0; i < list->count; ++i) bytes += strlen(list->items[i]) + 1;
  char* const text = arena_take(memory, bytes);
  char* end = text;
  for (size_t i = 0; i < list->count; ++i)
    end = stpcpy(stpcpy(end, i > 0 ? "," : ""), list->items[i]);
  return text;
}

bool is_listed(const char* list, const char* name) {
  const size_t length = strlen(name);
  for (const char* item = list; item; item = strchr(item, ',')) {
    item += *item == ',' ? 1 : 0;
    if (strcspn(item, ",") == length && xstrncasecmp(item, name, length) == 0) return true;
  }
  return false;
}

const char* flag_names(arena* memory, uint64_t flags, const flag_name* names) {
  text_list set = {0};
  for (; names->name; ++names) {
    if (flags & names->bit) *APPEND(memory, set) = names->name;
  }
  return joined(memory, &set);
}

const char* duration_text(arena* memory, uint32_t seconds) {
  text_list text = {0};
  add_text(memory, &text, "%u-%u:%u:%u", seconds / 86400, seconds / 3600 % 24, seconds / 60 % 60,
           seconds % 60);
  return text.items[0];
}

void add_slurm_tres(arena* memory, engine_setup* setup, uint32_t count) {
  for (uint32_t i = 0; i < count; ++i)
    add_text(memory, &setup->tres, "%s", assoc_mgr_tres_name_array[i]);
}

fairwarp_engine* open_engine(arena* memory, const engine_setup* setup, fairwarp_options options) {
  const char** const settings = ARENA_ARRAY(memory, const char*, setup->settings.count + 1);
  for (size_t i = 0; i < setup->settings.count; ++i) settings[i] = setup->settings.items[i];
  text_list version = {0};
  add_text(memory, &version, "%d.%02d.%d", SLURM_VERSION_MAJOR(SLURM_VERSION_NUMBER),
           SLURM_VERSION_MINOR(SLURM_VERSION_NUMBER), SLURM_VERSION_MICRO(SLURM_VERSION_NUMBER));
  const fairwarp_config config = {
      .size = sizeof config,
      .slurm_version = version.items[0],
      .partitions = setup->partitions.count > 0 ? joined(memory, &setup->partitions) : "none",
      .qos = joined(memory, &setup->qos),
      .tres = joined(memory, &setup->tres),
      .settings = settings};
  options.size = sizeof options;
  options.threads = 1;
  fairwarp_engine* engine = NULL;
  fairwarp_create(&config, &options, &engine);
  return engine;
}

long scheduler_parameter(const char* name, long otherwise) {
  const char* const found = xstrcasestr(slurm_conf.sched_params, name);
  return found ? strtol(found + strlen(name), NULL, 10) : otherwise;
}
