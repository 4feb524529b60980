// The functions of fairwarp.h. They check pointers and sizes, and turn exceptions into codes.

#include <fairwarp.h>
#include <pthread.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <exception>
#include <memory>
#include <new>
#include <string>
#include <utility>
#include <vector>

#include "apps/library/engine.hpp"
#include "apps/library/saved_state.hpp"
#include "apps/library/sealed_file.hpp"
#include "apps/library/sized_arrays.hpp"

using namespace fairwarp;
using namespace fairwarp::library;

struct fairwarp_engine {  // NOLINT(readability-identifier-naming): a C name
  std::unique_ptr<Engine> engine;
  /// A call stopped halfway.
  bool has_failed = false;
};

namespace {

static_assert(FAIRWARP_AUTO == index(Backend::kAuto) && FAIRWARP_CPU == index(Backend::kCpu) &&
              FAIRWARP_REFERENCE == index(Backend::kReference) &&
              FAIRWARP_CUDA == index(Backend::kCuda));

constexpr std::uint32_t kMostEngineThreads = 4'096;

/// Of fixed size, so that it can also say that memory has run out.
thread_local std::array<char, 1024> last_error;

fairwarp_status fail_with(fairwarp_status status, const char* message) noexcept {
  std::snprintf(last_error.data(), last_error.size(), "%s", message);
  return status;
}

/// glibc cancels a thread by an exception, which aborts the process if a handler stops it.
class CancellationPutOff {
 public:
  CancellationPutOff() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before_); }
  CancellationPutOff(const CancellationPutOff&) = delete;
  CancellationPutOff& operator=(const CancellationPutOff&) = delete;
  ~CancellationPutOff() { pthread_setcancelstate(before_, &before_); }

 private:
  int before_ = PTHREAD_CANCEL_ENABLE;
};

template <class Call>
fairwarp_status status_of(Call call) noexcept {
  const CancellationPutOff until_return;
  try {
    call();
    return FAIRWARP_OK;
  } catch (const InputError& error) {
    return fail_with(FAIRWARP_BAD_ARGUMENT, error.what());
  } catch (const BackendUnavailable& error) {
    return fail_with(FAIRWARP_NO_GPU, error.what());
  } catch (const FileError& error) {
    return fail_with(FAIRWARP_IO_ERROR, error.what());
  } catch (const BadFile& error) {
    return fail_with(FAIRWARP_BAD_FILE, error.what());
  } catch (const std::bad_alloc&) {
    return fail_with(FAIRWARP_FAILED, "out of memory");
  } catch (const std::exception& error) {
    return fail_with(FAIRWARP_FAILED, error.what());
  } catch (...) {
    return fail_with(FAIRWARP_FAILED, "the notice function threw an exception");
  }
}

template <class Call>
fairwarp_status on_engine(fairwarp_engine* engine, Call call) noexcept {
  if (engine == nullptr) return fail_with(FAIRWARP_BAD_ARGUMENT, "engine is NULL");
  if (engine->has_failed) {
    return fail_with(FAIRWARP_FAILED, "an earlier call failed halfway; destroy the engine");
  }
  const fairwarp_status status = status_of([&] { call(*engine->engine); });
  engine->has_failed = status == FAIRWARP_FAILED;
  return status;
}

template <class T>
T* required(const char* name, T* pointer) {
  return checked_array(name, pointer, 1).data();
}

Execution execution_of(const fairwarp_options* given) {
  if (given == nullptr) return {};
  const fairwarp_options options = InputArray("options", given, 1)[0];
  Execution execution{static_cast<Backend>(checked("backend", options.backend, 0, FAIRWARP_CUDA)),
                      checked("threads", options.threads, 0, kMostEngineThreads)};
  if (options.notice != nullptr) {
    execution.notify = [options](std::string_view line) {
      options.notice(options.context, std::string(line).c_str());
    };
  }
  if (execution.backend == Backend::kCuda) {
    if (const auto reason = cuda::why_unavailable()) {
      throw BackendUnavailable("no GPU can be used: " + *reason + "; try FAIRWARP_AUTO");
    }
  }
  return execution;
}

/// NULL is none.
std::vector<std::string> lines_in(const char* const* list) {
  std::vector<std::string> lines;
  for (; list != nullptr && *list != nullptr; ++list) lines.emplace_back(*list);
  return lines;
}

SetupText text_of(const fairwarp_config* given) {
  const fairwarp_config config = InputArray("config", given, 1)[0];
  const auto or_else = [](const char* text, std::string_view absent) {
    return std::string(text != nullptr && *text != '\0' ? text : absent);
  };
  SetupText text{or_else(config.slurm_version, slurm::kNewestRelease),
                 required("partitions", config.partitions), or_else(config.qos, "normal"),
                 or_else(config.tres, "")};
  text.settings = lines_in(config.settings);
  return text;
}

/// make(execution) gives the engine.
template <class Make>
fairwarp_status make_engine(const fairwarp_options* options, fairwarp_engine** engine,
                            Make make) noexcept {
  return status_of([&] {
    *required("engine", engine) = nullptr;
    const Execution execution = execution_of(options);
    // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): status_of() catches it.
    *engine = new fairwarp_engine{make(execution)};
  });
}

}  // namespace

const char* fairwarp_error() {
  return last_error.data();
}

const char* fairwarp_version() {
  return FAIRWARP_VERSION;
}

fairwarp_status fairwarp_create(const fairwarp_config* config, const fairwarp_options* options,
                                fairwarp_engine** engine) {
  return make_engine(options, engine, [&](const Execution& execution) {
    return std::make_unique<Engine>(Setup(text_of(config), execution.notify), execution);
  });
}

fairwarp_status fairwarp_load(const char* path, const fairwarp_options* options,
                              fairwarp_engine** engine) {
  return make_engine(options, engine, [&](const Execution& execution) {
    return load_state(required("path", path), execution);
  });
}

void fairwarp_destroy(fairwarp_engine* engine) {
  const CancellationPutOff until_return;
  delete engine;
}

uint32_t fairwarp_backend(const fairwarp_engine* engine) {
  return index(engine == nullptr ? Backend::kAuto : engine->engine->backend());
}

fairwarp_status fairwarp_save(fairwarp_engine* engine, const char* path) {
  return on_engine(engine, [&](Engine& ours) { save_state(ours, required("path", path)); });
}

fairwarp_status fairwarp_set(fairwarp_engine* engine, const char* const* settings) {
  return on_engine(engine, [&](Engine& ours) { ours.set(lines_in(settings)); });
}

fairwarp_status fairwarp_put_associations(fairwarp_engine* engine,
                                          const fairwarp_association* associations, size_t count) {
  return on_engine(
      engine, [&](Engine& ours) { ours.put_associations({"associations", associations, count}); });
}

fairwarp_status fairwarp_remove_associations(fairwarp_engine* engine, const uint64_t* ids,
                                             size_t count) {
  return on_engine(
      engine, [&](Engine& ours) { ours.remove_associations(checked_array("ids", ids, count)); });
}

fairwarp_status fairwarp_put_nodes(fairwarp_engine* engine, const fairwarp_node* nodes,
                                   size_t count) {
  return on_engine(engine, [&](Engine& ours) { ours.put_nodes({"nodes", nodes, count}); });
}

fairwarp_status fairwarp_remove_nodes(fairwarp_engine* engine, const uint64_t* ids, size_t count) {
  return on_engine(engine,
                   [&](Engine& ours) { ours.remove_nodes(checked_array("ids", ids, count)); });
}

fairwarp_status fairwarp_set_switches(fairwarp_engine* engine, const fairwarp_switch* switches,
                                      size_t count) {
  return on_engine(engine, [&](Engine& ours) { ours.set_switches({"switches", switches, count}); });
}

fairwarp_status fairwarp_set_licenses(fairwarp_engine* engine, const uint64_t* tres) {
  return on_engine(engine, [&](Engine& ours) { ours.set_licenses(tres); });
}

fairwarp_status fairwarp_put_reservations(fairwarp_engine* engine,
                                          const fairwarp_reservation* reservations, size_t count) {
  return on_engine(
      engine, [&](Engine& ours) { ours.put_reservations({"reservations", reservations, count}); });
}

fairwarp_status fairwarp_remove_reservations(fairwarp_engine* engine, const uint64_t* ids,
                                             size_t count) {
  return on_engine(
      engine, [&](Engine& ours) { ours.remove_reservations(checked_array("ids", ids, count)); });
}

fairwarp_status fairwarp_put_jobs(fairwarp_engine* engine, const fairwarp_job* jobs, size_t count) {
  return on_engine(engine, [&](Engine& ours) { ours.put_jobs({"jobs", jobs, count}); });
}

fairwarp_status fairwarp_remove_jobs(fairwarp_engine* engine, const uint64_t* ids, size_t count) {
  return on_engine(engine,
                   [&](Engine& ours) { ours.remove_jobs(checked_array("ids", ids, count)); });
}

fairwarp_status fairwarp_charge_usage(fairwarp_engine* engine, int64_t elapsed,
                                      const fairwarp_charge* charges, size_t count) {
  return on_engine(engine,
                   [&](Engine& ours) { ours.charge_usage(elapsed, {"charges", charges, count}); });
}

fairwarp_status fairwarp_set_usage(fairwarp_engine* engine, const fairwarp_usage* rows,
                                   size_t count) {
  return on_engine(engine, [&](Engine& ours) { ours.set_usage({"rows", rows, count}); });
}

fairwarp_status fairwarp_get_usage(fairwarp_engine* engine, fairwarp_usage* rows, size_t count) {
  return on_engine(engine, [&](Engine& ours) {
    const auto filled = ours.get_usage({"rows", rows, count});
    OutputArray("rows", rows, count).write(filled);
  });
}

fairwarp_status fairwarp_set_limit_usage(fairwarp_engine* engine, const fairwarp_limit_usage* rows,
                                         size_t count) {
  return on_engine(engine, [&](Engine& ours) { ours.set_limit_usage({"rows", rows, count}); });
}

fairwarp_status fairwarp_rank(fairwarp_engine* engine, int64_t now, size_t limit,
                              fairwarp_entry* entries, fairwarp_factors* factors, size_t* count) {
  return on_engine(engine, [&](Engine& ours) {
    const OutputArray entry_room("entries", entries, limit);
    const OutputArray factor_room("factors", factors, factors == nullptr ? 0 : limit);
    required("count", count);
    std::vector<fairwarp_factors> weighted;
    const auto head =
        ours.rank(checked_time("now", now), limit, factors == nullptr ? nullptr : &weighted);
    entry_room.write(head);
    factor_room.write(weighted);
    *count = head.size();
  });
}

fairwarp_status fairwarp_score(fairwarp_engine* engine, int64_t now, const fairwarp_scale* scale,
                               const fairwarp_standing* jobs, size_t count, uint32_t* priorities,
                               fairwarp_factors* factors, double* tres_factors) {
  return on_engine(engine, [&](Engine& ours) {
    const OutputArray factor_room("factors", factors, factors == nullptr ? 0 : count);
    ours.score(checked_time("now", now), InputArray("scale", scale, 1)[0], {"jobs", jobs, count},
               checked_array("priorities", priorities, count),
               factors == nullptr ? nullptr : &factor_room, tres_factors);
  });
}

fairwarp_status fairwarp_plan(fairwarp_engine* engine, int64_t now, size_t depth,
                              fairwarp_start* starts, size_t* count) {
  return on_engine(engine, [&](Engine& ours) {
    const OutputArray room("starts", starts, depth);
    required("count", count);
    const std::span<const fairwarp_start> planned = ours.plan(checked_time("now", now), depth);
    room.write(planned);
    *count = planned.size();
  });
}

fairwarp_status fairwarp_get_cycle(fairwarp_engine* engine, fairwarp_cycle* cycle) {
  return on_engine(
      engine, [&](Engine& ours) { OutputArray("cycle", cycle, 1).write(0, ours.get_cycle()); });
}

fairwarp_status fairwarp_get_reasons(fairwarp_engine* engine, fairwarp_reason* rows, size_t count) {
  return on_engine(engine, [&](Engine& ours) {
    const auto filled = ours.get_reasons({"rows", rows, count});
    OutputArray("rows", rows, count).write(filled);
  });
}

fairwarp_status fairwarp_get_victims(fairwarp_engine* engine, size_t limit,
                                     fairwarp_victim* victims, size_t* count) {
  return on_engine(engine, [&](Engine& ours) {
    const OutputArray room("victims", victims, limit);
    required("count", count);
    const std::vector<fairwarp_victim> all = ours.get_victims();
    room.write(std::span(all).first(std::min(limit, all.size())));
    *count = all.size();
  });
}

fairwarp_status fairwarp_probe(fairwarp_engine* engine, const fairwarp_shape* shapes, size_t count,
                               int64_t* times) {
  return on_engine(engine, [&](Engine& ours) {
    const InputArray given("shapes", shapes, count);
    const std::span<int64_t> room = checked_array("times", times, count);
    std::ranges::transform(ours.probe(given), room.begin(), seconds_or_never);
  });
}
