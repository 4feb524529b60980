#pragma once

// The records of a saved state, as bytes. A list is a count in 8 bytes and its items, a string is a
// list of bytes, and a record is its fields in the order of fields_of(), without padding.

#include <fairwarp.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "apps/library/setup.hpp"
#include "host/text/input_error.hpp"

namespace fairwarp::library {

using SavedAmounts = std::vector<std::uint64_t>;

// The caller's records, with the arrays and strings that they point to.
struct SavedAssociation : fairwarp_association {
  std::string own_limits;
};
struct SavedNode : fairwarp_node {
  std::vector<std::uint32_t> own_partitions;
  SavedAmounts own_tres;
  std::string own_features;
};
struct SavedSwitch : fairwarp_switch {
  std::vector<fairwarp_range> own_ranges;
};
struct SavedReservation : fairwarp_reservation {
  std::vector<fairwarp_range> own_ranges;
};
struct SavedLimitUsage : fairwarp_limit_usage {
  SavedAmounts own_tres;
};
struct SavedRequest : fairwarp_request {
  SavedAmounts per_node;
  SavedAmounts per_task;
  SavedAmounts per_job;
  std::string own_features;
  std::vector<fairwarp_range> own_required;
  std::vector<fairwarp_range> own_excluded;
};
struct SavedShare : fairwarp_share {
  SavedAmounts own_tres;
};
struct SavedJob : fairwarp_job {
  std::vector<std::uint32_t> own_partitions;
  SavedAmounts own_tres;
  std::vector<fairwarp_range> own_ranges;
  /// At most one.
  std::vector<SavedRequest> own_request;
  std::vector<SavedShare> own_shares;
  std::vector<std::uint32_t> own_priorities;
};

/// visit(fields...) takes those of version 1, and visit.since(version, fields...) those that a
/// later version added.
template <class Record, class Visit>
void fields_of(Record& r, Visit& visit) {
  using Plain = std::remove_const_t<Record>;
  if constexpr (std::is_same_v<Plain, SetupText>) {
    visit(r.slurm_version, r.partitions, r.qos, r.tres, r.settings);
  } else if constexpr (std::is_same_v<Plain, SavedAssociation>) {
    visit(r.id, r.parent, r.user, r.is_user, r.shares, r.order, r.priority);
    visit.since(2, r.own_limits);
  } else if constexpr (std::is_same_v<Plain, fairwarp_range>) {
    visit(r.first, r.last);
  } else if constexpr (std::is_same_v<Plain, SavedNode>) {
    visit(r.id, r.cpus, r.is_down, r.own_partitions, r.own_tres);
    visit.since(2, r.own_features, r.weight, r.cpus_per_core, r.cpus_per_socket);
  } else if constexpr (std::is_same_v<Plain, SavedSwitch>) {
    visit(r.parent, r.own_ranges);
  } else if constexpr (std::is_same_v<Plain, SavedReservation>) {
    visit(r.id, r.start, r.end, r.period, r.is_flexible, r.takes_any_nodes, r.own_ranges);
    visit.since(3, r.is_maintenance, r.may_overlap, r.closes_partitions);
  } else if constexpr (std::is_same_v<Plain, SavedLimitUsage>) {
    visit(r.id, r.is_qos, r.wall_minutes, r.own_tres);
  } else if constexpr (std::is_same_v<Plain, SavedRequest>) {
    visit(r.max_nodes, r.tasks, r.tasks_per_node, r.cpus_per_task, r.memory_per_node,
          r.memory_per_cpu, r.per_node, r.per_task, r.per_job, r.own_features, r.reservation,
          r.time_min_minutes, r.is_exclusive, r.is_contiguous, r.is_spread);
    visit.since(3, r.own_required, r.own_excluded, r.memory_per_gpu, r.cpus_per_gpu,
                r.min_cpus_per_node, r.tasks_per_core, r.threads_per_core, r.is_exclusive_to_user,
                r.allows_oversubscription, r.counts_tasks, r.names_cpus_per_task);
  } else if constexpr (std::is_same_v<Plain, SavedShare>) {
    visit(r.cpus, r.own_tres);
  } else {
    visit(r.id, r.state);
    visit.since(2, r.own_request);
    if (r.state == FAIRWARP_RUNNING) {
      visit(r.end, r.own_ranges);
      if (r.own_request.empty()) return;
      return visit(r.qos, r.association, r.own_partitions, r.priority, r.array, r.throttle, r.start,
                   r.grace_end, r.own_shares);
    }
    visit(r.qos, r.association, r.submit, r.accrue, r.own_partitions, r.nodes, r.cpus, r.own_tres,
          r.time_limit_minutes, r.priority, r.nice, r.site_factor);
    visit.since(2, r.array, r.throttle, r.task_count);
    visit.since(3, r.own_priorities);
  }
}

template <class T>
concept SavedList = requires(T list) { list.push_back({}); };

struct RecordWriter {
  template <class... Values>
  void operator()(const Values&... values) {
    (write(values), ...);
  }
  template <class... Values>
  void since(std::uint32_t /*version*/, const Values&... values) {
    (*this)(values...);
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
struct RecordReader {
  template <class... Values>
  void operator()(Values&... values) {
    ((values = read<Values>()), ...);
  }
  template <class... Values>
  void since(std::uint32_t first, Values&... values) {
    if (version >= first) (*this)(values...);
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
  std::uint32_t version = 0;
};

}  // namespace fairwarp::library
