// Linked into the plugins with --wrap, this makes the library fail for as long as the file
// `engine-fails` is in StateSaveLocation.

#include <fairwarp.h>
#include <unistd.h>

// NOLINTBEGIN(modernize-use-nullptr, readability-identifier-naming): C, and the linker's names.
__typeof__(fairwarp_plan) __real_fairwarp_plan, __wrap_fairwarp_plan;
__typeof__(fairwarp_score) __real_fairwarp_score, __wrap_fairwarp_score;

/// The library refuses a call without an engine, and so leaves a real error behind.
static fairwarp_engine* unless_failing(fairwarp_engine* engine) {
  return access("../state/engine-fails", F_OK) == 0 ? NULL : engine;
}

fairwarp_status __wrap_fairwarp_plan(fairwarp_engine* engine, int64_t now, size_t most,
                                     fairwarp_start* starts, size_t* count) {
  return __real_fairwarp_plan(unless_failing(engine), now, most, starts, count);
}

fairwarp_status __wrap_fairwarp_score(fairwarp_engine* engine, int64_t now,
                                      const fairwarp_scale* scale,
                                      const fairwarp_standing* standings, size_t count,
                                      uint32_t* priorities, fairwarp_factors* factors,
                                      double* tres_factors) {
  return __real_fairwarp_score(unless_failing(engine), now, scale, standings, count, priorities,
                               factors, tres_factors);
}
// NOLINTEND(modernize-use-nullptr, readability-identifier-naming)
