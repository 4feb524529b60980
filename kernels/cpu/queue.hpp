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

/// The resident queue, as columns by EntryId.
struct ResidentQueue {
  // The bits of `flags`. An erased entry has none.
  static constexpr std::uint8_t kLive = 1;
  static constexpr std::uint8_t kQueued = 2;
  static constexpr std::uint8_t kRefreshed = 4;
  /// The standing terms' magnitudes add up to more than kLargestStanding, so `standing_sum` is
  /// void.
  static constexpr std::uint8_t kOversized = 8;
  static constexpr double kLargestStanding = 0x1p34;

  ScoreRules rules;

  HugePageVector<std::uint8_t> flags;
  HugePageVector<std::uint32_t> precedence;
  HugePageVector<std::uint32_t> priority;
  /// The root for an entry that is not refreshed, so that every value is safe to look up.
  HugePageVector<std::uint32_t> assoc;
  /// For the estimate of a priority: in epoch seconds, and the standing terms added up.
  HugePageVector<double> age_origin_s;
  HugePageVector<double> standing_sum;
  HugePageVector<QueueEntry> entries;
  HugePageVector<std::uint64_t> tres;

  std::size_t size() const { return flags.size(); }
  bool is_queued(EntryId id) const { return (flags[index(id)] & kQueued) != 0; }
  Place place(EntryId id) const {
    return {order_key(precedence[index(id)], priority[index(id)]), id};
  }

  StandingTerms terms(std::size_t id) const {
    const std::size_t width = rules.tres_weights.size();
    return standing_terms(rules.view(), entries[id], std::span(tres).subspan(id * width, width));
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
  void write(std::size_t id, EntryBatch batch, std::size_t row);
  void derive(std::size_t id);
};

}  // namespace fairwarp::cpu
