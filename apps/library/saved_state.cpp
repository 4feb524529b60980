// Version 1 of the contents: the config, and then lists of associations, usage, nodes, jobs and the
// floors of INCR_ONLY. A list is a count in 8 bytes and its items, a string is a list of bytes, and
// a record is its fields in the order of fields_of(), without padding.

#include "apps/library/saved_state.hpp"

#include <algorithm>
#include <cstring>
#include <type_traits>
#include <utility>
#include <vector>

#include "apps/library/checks.hpp"
#include "apps/library/sealed_file.hpp"
#include "kernels/arithmetic/usage.hpp"

namespace fairwarp::library {
namespace {

// Records with their arrays.
struct SavedNode : fairwarp_node {
  std::vector<std::uint32_t> own_partitions;
  std::vector<std::uint64_t> own_tres;
};
struct SavedJob : fairwarp_job {
  std::vector<std::uint32_t> own_partitions;
  std::vector<std::uint64_t> own_tres;
  std::vector<fairwarp_range> own_ranges;
};

template <class Record, class Visit>
void fields_of(Record& r, Visit& visit) {
  using Plain = std::remove_const_t<Record>;
  if constexpr (std::is_same_v<Plain, SetupText>) {
    visit(r.slurm_version, r.partitions, r.qos, r.tres, r.settings);
  } else if constexpr (std::is_same_v<Plain, fairwarp_association>) {
    visit(r.id, r.parent, r.user, r.is_user, r.shares, r.order, r.priority);
  } else if constexpr (std::is_same_v<Plain, fairwarp_range>) {
    visit(r.first, r.last);
  } else if constexpr (std::is_same_v<Plain, SavedNode>) {
    visit(r.id, r.cpus, r.is_down, r.own_partitions, r.own_tres);
  } else {
    visit(r.id, r.state);
    if (r.state == FAIRWARP_RUNNING) return visit(r.end, r.own_ranges);
    visit(r.qos, r.association, r.submit, r.accrue, r.own_partitions, r.nodes, r.cpus, r.own_tres,
          r.time_limit_minutes, r.priority, r.nice, r.site_factor);
  }
}

template <class T>
concept SavedList = requires(T list) { list.push_back({}); };

struct StateWriter {
  template <class... Values>
  void operator()(const Values&... values) {
    (write(values), ...);
  }

  template <class T>
  void write(const T& value) {
    if constexpr (std::is_arithmetic_v<T>) {
      bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if constexpr (SavedList<T>) {
      write(std::uint64_t{value.size()});
      for (const auto& item : value) write(item);
    } else {
      fields_of(value, *this);
    }
  }

  std::string bytes;
};

/// No count is trusted: a list grows only as its items are read.
struct StateReader {
  template <class... Values>
  void operator()(Values&... values) {
    ((values = read<Values>()), ...);
  }

  template <class T>
  T read() {
    T value{};
    if constexpr (std::is_arithmetic_v<T>) {
      if (rest.size() < sizeof value) throw InputError("it ends inside a record");
      rest.copy(reinterpret_cast<char*>(&value), sizeof value);
      rest.remove_prefix(sizeof value);
    } else if constexpr (SavedList<T>) {
      for (auto left = read<std::uint64_t>(); left > 0; --left) {
        value.push_back(read<typename T::value_type>());
      }
    } else {
      fields_of(value, *this);
    }
    return value;
  }

  std::string_view rest;
};

void write_associations(const Associations& associations, StateWriter& write) {
  write(std::uint64_t{associations.ids().size() - 1});
  for (const std::uint64_t id : std::span(associations.ids()).subspan(1)) {
    const Associations::Record& r = associations.at(id);
    write(fairwarp_association{0, id, r.parent, r.user, r.is_user ? 1U : 0U, r.shares, r.order,
                               r.priority});
  }
  write(associations.usage, associations.usage_before);
}

void write_jobs(const State& state, StateWriter& write) {
  const WaitingJobs::Rows& rows = state.waiting.rows();
  std::vector<std::uint64_t> running;
  for (const auto& [id, job] : state.running) running.push_back(id);
  std::ranges::sort(running);
  write(std::uint64_t{running.size() + state.waiting.jobs()});
  for (const std::uint64_t id : running) {
    const auto& [end, ranges] = state.running.at(id);
    write(SavedJob{{.id = id, .state = FAIRWARP_RUNNING, .end = end}, {}, {}, ranges});
  }

  std::vector<std::uint32_t> floors;
  for (std::uint32_t i = 0; i < rows.size(); i += std::max(rows[EntryId{i}].entries, 1U)) {
    const WaitingJobs::Row& row = rows[EntryId{i}];
    if (row.entries == 0) continue;
    const std::span<const std::uint64_t> tres = state.waiting.tres(EntryId{i});
    SavedJob job{
        {.id = row.job,
         .state = static_cast<std::uint32_t>(row.is_blocked ? FAIRWARP_BLOCKED : FAIRWARP_QUEUED),
         .qos = index(row.qos),
         .association = row.association,
         .submit = epoch_seconds(row.submit),
         .accrue = row.accrue == kNever ? FAIRWARP_NEVER : epoch_seconds(row.accrue),
         .nodes = row.nodes,
         .cpus = row.cpus,
         .time_limit_minutes = row.time_limit_minutes,
         .priority = row.fixed_priority,
         .nice = row.nice,
         .site_factor = row.site_factor},
        {},
        {tres.begin(), tres.end()}};
    for (const WaitingJobs::Row& entry : std::span(rows).subspan(i, row.entries)) {
      job.own_partitions.push_back(index(entry.partition));
      floors.push_back(entry.floor);
    }
    write(job);
  }
  write(floors);
}

void read_usage(StateReader& reader, Column<AssocId, double>& usage) {
  constexpr double kMostSavedUsage = 0x1p100;
  checked("the count of usage", reader.read<std::uint64_t>(), usage.size(), usage.size());
  for (double& value : usage) {
    value = decayed(checked("usage", reader.read<double>(), 0, kMostSavedUsage), 1);
  }
}

/// Points a record at its own partitions and TRES.
template <class Saved>
void point_at_arrays(Saved& record, const Setup& setup) {
  checked("the count of tres", record.own_tres.size(), setup.tres_count, setup.tres_count);
  record.partitions = record.own_partitions.data();
  record.partition_count = record.own_partitions.size();
  record.tres = record.own_tres.data();
}

/// Records pass the same checks as the caller's.
std::unique_ptr<State> read_state(StateReader reader, const Notify& notify) {
  auto state = std::make_unique<State>(reader.read<SetupText>(), notify);
  state->associations.put(reader.read<std::vector<fairwarp_association>>());
  read_usage(reader, state->associations.usage);
  read_usage(reader, state->associations.usage_before);
  for (auto left = reader.read<std::uint64_t>(); left > 0; --left) {
    auto node = reader.read<SavedNode>();
    point_at_arrays(node, state->setup);
    state->nodes.put({static_cast<fairwarp_node*>(&node), 1});
  }
  for (auto left = reader.read<std::uint64_t>(); left > 0; --left) {
    auto job = reader.read<SavedJob>();
    if (job.state != FAIRWARP_RUNNING) point_at_arrays(job, state->setup);
    job.ranges = job.own_ranges.data();
    job.range_count = job.own_ranges.size();
    state->put_jobs({static_cast<fairwarp_job*>(&job), 1});
  }
  const auto floors = reader.read<std::vector<std::uint32_t>>();
  const std::size_t entries = state->waiting.rows().size();
  checked("the count of floors", floors.size(), entries, entries);
  state->waiting.keep_floors(floors);
  if (!reader.rest.empty()) throw InputError("there is more after its last record");
  return state;
}

}  // namespace

void save_state(const State& state, const std::string& path) {
  StateWriter write;
  write(state.setup.text);
  write_associations(state.associations, write);
  write(std::uint64_t{state.nodes.records().size()});
  for (const auto& [id, node] : state.nodes.records()) {
    const auto& [cpus, partitions, tres] = node.resources;
    write(SavedNode{{.id = id, .cpus = cpus, .is_down = node.is_down ? 1U : 0U}, partitions, tres});
  }
  write_jobs(state, write);
  write_sealed(path, kStateVersion, write.bytes);
}

std::unique_ptr<State> load_state(const std::string& path, const Notify& notify) {
  const std::string contents = read_sealed(path).contents;
  try {
    return read_state({contents}, notify);
  } catch (const InputError& error) {
    throw BadFile(fmt::format("{} is not a sound state: {}", path, error.what()));
  }
}

}  // namespace fairwarp::library
