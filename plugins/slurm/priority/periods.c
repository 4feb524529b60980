// When usage last decayed and was last reset. The file is the one that priority/multifactor keeps,
// so that a site can switch either way: two times of 8 bytes each, most significant first.

#include <endian.h>
#include <fcntl.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "plugins/slurm/priority/parts.h"

static const char times_file[] = "priority_last_decay_ran";

last_times read_last_times(void) {
  char* path = xstrdup_printf("%s/%s", slurm_conf.state_save_location, times_file);
  uint64_t stored[2] = {0};
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file >= 0) {
    // Without these times every running job would be charged again from its start.
    if (read(file, stored, sizeof stored) != sizeof stored && !ignore_state_errors)
      fatal("fairwarp: %s is cut short; start with -i to go on without it", path);
    close(file);
  }
  xfree(path);
  return (last_times){(time_t)be64toh(stored[0]), (time_t)be64toh(stored[1])};
}

void write_last_times(const char* folder, last_times times) {
  const uint64_t stored[] = {htobe64((uint64_t)times.pass), htobe64((uint64_t)times.reset)};
  char* path = xstrdup_printf("%s/%s", folder, times_file);
  char* temporary = xstrdup_printf("%s.new", path);
  const int file = open(temporary, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  if (file < 0 || write(file, stored, sizeof stored) != sizeof stored || fsync(file) != 0 ||
      rename(temporary, path) != 0) {
    error("fairwarp: cannot write %s: %m", path);
  }
  if (file >= 0) close(file);
  xfree(temporary);
  xfree(path);
}

time_t last_reset_due(time_t now) {
  struct tm today;
  localtime_r(&now, &today);
  struct tm due = {.tm_mday = 1, .tm_mon = today.tm_mon, .tm_year = today.tm_year, .tm_isdst = -1};
  switch (slurm_conf.priority_reset_period) {
    case PRIORITY_RESET_DAILY: due.tm_mday = today.tm_mday; break;
    case PRIORITY_RESET_WEEKLY: due.tm_mday = today.tm_mday - today.tm_wday; break;
    case PRIORITY_RESET_MONTHLY: break;
    case PRIORITY_RESET_QUARTERLY: due.tm_mon -= today.tm_mon % 3; break;
    case PRIORITY_RESET_YEARLY: due.tm_mon = 0; break;
    default: return 0;
  }
  return mktime(&due);
}
