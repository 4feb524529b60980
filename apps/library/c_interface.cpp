// The functions of fairwarp.h. They check pointers and sizes, and turn exceptions into codes.

#include <fairwarp.h>
#include <pthread.h>

#include <array>
#include <cstdio>
#include <exception>
#include <memory>
#include <new>
#include <string>
#include <utility>

#include "apps/library/planned_cycle.hpp"
#include "apps/library/priorities.hpp"
#include "apps/library/saved_state.hpp"
#include "apps/library/sealed_file.hpp"
#include "apps/library/sized_arrays.hpp"

using namespace fairwarp;
using namespace fairwarp::library;

struct fairwarp_engine {  // NOLINT(readability-identifier-naming): a C name
  std::unique_ptr<State> state;
  Execution execution;
  Priorities priorities{*state, execution};
  std::unique_ptr<PlannedCycle> cycle;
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
  const fairwarp_status status = status_of(call);
  engine->has_failed = status == FAIRWARP_FAILED;
  return status;
}

template <class T>
T* required(const char* name, T* pointer) {
  return checked_array(name, pointer, 1).data();
}

Execution execution_of(const fairwarp_options* given) {
  if (given == nullptr) return {};
  const fairwarp_options options = (*InputArray("options", given, 1)).front();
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

SetupText text_of(const fairwarp_config* given) {
  const fairwarp_config config = (*InputArray("config", given, 1)).front();
  const auto or_else = [](const char* text, std::string_view absent) {
    return std::string(text != nullptr && *text != '\0' ? text : absent);
  };
  SetupText text{or_else(config.slurm_version, slurm::kNewestRelease),
                 required("partitions", config.partitions), or_else(config.qos, "normal"),
                 or_else(config.tres, "")};
  for (const auto* each = config.settings; each != nullptr && *each != nullptr; ++each) {
    text.settings.emplace_back(*each);
  }
  return text;
}

/// make_state(notify) gives the engine's state.
template <class MakeState>
fairwarp_status make_engine(const fairwarp_options* options, fairwarp_engine** engine,
                            MakeState make_state) noexcept {
  return status_of([&] {
    *required("engine", engine) = nullptr;
    const Execution execution = execution_of(options);
    // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): status_of() catches it.
    *engine = new fairwarp_engine{make_state(execution.notify), execution};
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
  return make_engine(options, engine, [&](const Notify& notify) {
    return std::make_unique<State>(text_of(config), notify);
  });
}

fairwarp_status fairwarp_load(const char* path, const fairwarp_options* options,
                              fairwarp_engine** engine) {
  return make_engine(options, engine, [&](const Notify& notify) {
    return load_state(required("path", path), notify);
  });
}

void fairwarp_destroy(fairwarp_engine* engine) {
  const CancellationPutOff until_return;
  delete engine;
}

uint32_t fairwarp_backend(const fairwarp_engine* engine) {
  return index(engine == nullptr ? Backend::kAuto : engine->priorities.backend());
}

fairwarp_status fairwarp_save(fairwarp_engine* engine, const char* path) {
  return on_engine(engine, [&] {
    engine->priorities.copy_usage_back();
    save_state(*engine->state, required("path", path));
  });
}

fairwarp_status fairwarp_put_associations(fairwarp_engine* engine,
                                          const fairwarp_association* associations, size_t count) {
  return on_engine(engine, [&] {
    if (count > 0) engine->priorities.release_tree();
    engine->state->associations.put(*InputArray("associations", associations, count));
  });
}

fairwarp_status fairwarp_remove_associations(fairwarp_engine* engine, const uint64_t* ids,
                                             size_t count) {
  return on_engine(engine, [&] {
    if (count > 0) engine->priorities.release_tree();
    engine->state->associations.remove(checked_array("ids", ids, count));
  });
}

fairwarp_status fairwarp_put_nodes(fairwarp_engine* engine, const fairwarp_node* nodes,
                                   size_t count) {
  return on_engine(engine, [&] { engine->state->nodes.put(*InputArray("nodes", nodes, count)); });
}

fairwarp_status fairwarp_remove_nodes(fairwarp_engine* engine, const uint64_t* ids, size_t count) {
  return on_engine(engine, [&] { engine->state->nodes.remove(checked_array("ids", ids, count)); });
}

fairwarp_status fairwarp_put_jobs(fairwarp_engine* engine, const fairwarp_job* jobs, size_t count) {
  return on_engine(engine, [&] { engine->state->put_jobs(*InputArray("jobs", jobs, count)); });
}

fairwarp_status fairwarp_remove_jobs(fairwarp_engine* engine, const uint64_t* ids, size_t count) {
  return on_engine(engine, [&] { engine->state->remove_jobs(checked_array("ids", ids, count)); });
}

fairwarp_status fairwarp_charge_usage(fairwarp_engine* engine, int64_t elapsed,
                                      const fairwarp_charge* charges, size_t count) {
  return on_engine(
      engine, [&] { engine->priorities.charge(elapsed, *InputArray("charges", charges, count)); });
}

fairwarp_status fairwarp_set_usage(fairwarp_engine* engine, const fairwarp_usage* rows,
                                   size_t count) {
  return on_engine(engine, [&] { engine->priorities.set_usage(*InputArray("rows", rows, count)); });
}

fairwarp_status fairwarp_get_usage(fairwarp_engine* engine, fairwarp_usage* rows, size_t count) {
  return on_engine(engine, [&] {
    const auto filled = engine->priorities.get_usage(*InputArray("rows", rows, count));
    OutputArray("rows", rows, count).write(filled);
  });
}

fairwarp_status fairwarp_rank(fairwarp_engine* engine, int64_t now, size_t limit,
                              fairwarp_entry* entries, fairwarp_factors* factors, size_t* count) {
  return on_engine(engine, [&] {
    const OutputArray entry_room("entries", entries, limit);
    const OutputArray factor_room("factors", factors, factors == nullptr ? 0 : limit);
    required("count", count);
    const std::span<const Ranked> head = engine->priorities.rank(checked_time("now", now), limit);
    for (std::size_t i = 0; i < head.size(); ++i) {
      const WaitingJobs::Row& row = engine->state->waiting.rows()[head[i].id];
      entry_room.write(i, {0, row.job, index(row.partition), head[i].priority});
    }
    if (factors != nullptr) factor_room.write(engine->priorities.factors(head, at_second(now)));
    *count = head.size();
  });
}

fairwarp_status fairwarp_plan(fairwarp_engine* engine, int64_t now, size_t depth,
                              fairwarp_start* starts, size_t* count) {
  return on_engine(engine, [&] {
    const OutputArray room("starts", starts, depth);
    required("count", count);
    const std::span<const Ranked> head = engine->priorities.rank(checked_time("now", now), depth);
    // Each job of a plan waits for the one before it, which would leave a GPU idle.
    engine->cycle = std::make_unique<PlannedCycle>(*engine->state, head, at_second(now),
                                                   on_host(engine->execution));
    room.write(engine->cycle->starts());
    *count = engine->cycle->starts().size();
  });
}

fairwarp_status fairwarp_probe(fairwarp_engine* engine, const fairwarp_shape* shapes, size_t count,
                               int64_t* times) {
  return on_engine(engine, [&] {
    const InputArray given("shapes", shapes, count);
    const std::span<int64_t> room = checked_array("times", times, count);
    if (!engine->cycle) throw InputError("there is no plan to probe; call fairwarp_plan() first");
    const std::vector<Instant> found = engine->priorities.surviving_gpu(
        [&](const Execution& execution) { return engine->cycle->probe(*given, execution); });
    for (std::size_t i = 0; i < count; ++i) {
      room[i] = found[i] == kNever ? FAIRWARP_NEVER : epoch_seconds(found[i]);
    }
  });
}
