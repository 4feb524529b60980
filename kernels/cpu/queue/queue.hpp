#pragma once

#include <cstdint>
#include <span>

#include "kernels/arithmetic/multifactor.hpp"
#include "kernels/core/huge_pages.hpp"
#include "kernels/core/workers.hpp"
#include "kernels/queue_entry.hpp"

namespace fairwarp::cpu {

/// Where an entry stands in the order. A lesser place is an earlier one.
struct Place {
  std::uint64_t key;
  EntryId id;

  bool operator==(const Place&) const = default;
  bool operator<(const Place& other) const {
    return key != other.key ? key > other.key : id < other.id;
  }
};

/// After every entry.
inline constexpr Place kLastPlace{0, EntryId{0xffffffff}};

/// The resident queue, as columns by EntryId. Scoring streams through a few that are derived from
/// the entries and the rules. The others hold the rest of each entry, to derive those again.
struct ResidentQueue {
  // The bits of `flags`. An erased entry has none.
  static constexpr std::uint8_t kLive = 1;
  static constexpr std::uint8_t kQueued = 2;
  static constexpr std::uint8_t kRefreshed = 4;
  static constexpr std::uint8_t kFixed = 8;
  static constexpr std::uint8_t kRunning = 16;
  static constexpr std::uint8_t kInSeveralPartitions = 32;

  static constexpr double kLargestStanding = 0x1p34;
  /// The `standing_sum` of terms whose magnitudes add up to more than kLargestStanding.
  static constexpr double kOversized = 2 * kLargestStanding;

  /// The fields of a QueueEntry that its standing terms depend on.
  struct Request {
    PartitionId partition;
    std::uint32_t assoc_priority;
    std::uint32_t qos_priority;
    std::uint32_t nodes;
    std::uint32_t cpus;
    std::uint32_t time_limit_minutes;
    std::int32_t site;
    std::int32_t nice;
  };

  struct Times {
    Instant submit;
    Instant accrue;
  };

  ScoreRules rules;

  HugePageVector<std::uint8_t> flags;
  HugePageVector<std::uint32_t> precedence;
  HugePageVector<std::uint32_t> priority;
  /// The root for an entry that is not refreshed, so that every value is safe to look up.
  HugePageVector<std::uint32_t> assoc;
  /// For the estimate of a priority: in epoch seconds, and the standing terms added up.
  HugePageVector<double> age_origin_s;
  HugePageVector<double> standing_sum;

  HugePageVector<Request> request;
  HugePageVector<Times> times;
  /// The association, whether or not the entry is refreshed.
  HugePageVector<AssocId> owner;
  /// A row of TRES amounts for each entry.
  HugePageVector<std::uint64_t> tres;

  std::size_t size() const { return flags.size(); }
  bool is_queued(EntryId id) const { return (flags[index(id)] & kQueued) != 0; }
  Place place(EntryId id) const {
    return {order_key(precedence[index(id)], priority[index(id)]), id};
  }

  /// Rules that give the same terms as `rules`, with fewer divisions.
  ScoreRulesView lean_rules() const;
  /// An entry as it was written, but for its fixed priority and, once it is erased, its flags.
  [[gnu::always_inline]] QueueEntry entry(std::size_t id) const {
    const Request& asked = request[id];
    const EntryState unqueued =
        (flags[id] & kRunning) != 0 ? EntryState::kRunning : EntryState::kBlocked;
    return {.submit = times[id].submit,
            .accrue = times[id].accrue,
            .assoc = owner[id],
            .partition = asked.partition,
            .precedence = precedence[id],
            .assoc_priority = asked.assoc_priority,
            .qos_priority = asked.qos_priority,
            .nodes = asked.nodes,
            .cpus = asked.cpus,
            .time_limit_minutes = asked.time_limit_minutes,
            .site = asked.site,
            .nice = asked.nice,
            .is_fixed = (flags[id] & kFixed) != 0,
            .in_several_partitions = (flags[id] & kInSeveralPartitions) != 0,
            .state = (flags[id] & kQueued) != 0 ? EntryState::kQueued : unqueued};
  }
  std::span<const std::uint64_t> tres_row(std::size_t id) const {
    return std::span(tres).subspan(id * rules.tres_weights.size(), rules.tres_weights.size());
  }

  // As in PriorityPasses.
  void reset(const ScoreRules& new_rules);
  void set_rules(const ScoreRules& new_rules, Workers& workers);
  void append(EntryBatch batch, Workers& workers);
  void update(std::span<const EntryId> ids, EntryBatch batch, Workers& workers);
  void erase(std::span<const EntryId> ids);
  void compact();

 private:
  void resize(std::size_t count);
  void write(std::size_t id, const ScoreRulesView& view, EntryBatch batch, std::size_t row);
  void derive_refresh(std::size_t id, const QueueEntry& entry);
};

}  // namespace fairwarp::cpu
