#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "scheduler/slurm/limits/limit_table.hpp"
#include "scheduler/slurm/limits/precedence.hpp"
#include "scheduler/slurm/site/live_site.hpp"

namespace fairwarp::slurm {

/// The limits over the jobs of one association, QOS and partition QOS.
enum class RulesId : std::uint32_t {};
inline constexpr RulesId kNoRules{0};

/// What a group of jobs has counted towards one limit.
enum class CounterId : std::uint32_t {};

/// What a job would take, or holds.
struct Claim {
  const TresAmounts& tres;
  /// Those that are known. A node counts once, however many of a group's jobs share it.
  std::span<const NodeRun> nodes;
  Duration time_limit{0};
  double usage_factor = 1;
  /// For a submission, its tasks.
  std::uint32_t jobs = 1;
};

/// A limit that a job would break, with the figures in the limit's own unit.
struct Breach {
  OwnedLimit limit;
  CounterId counter{};
  double used = 0;
  double wanted = 0;
};

/// Keeps the counts that limits act on, and tests jobs against them. Without
/// AccountingStorageEnforce=limits no job has any.
class Ledger {
 public:
  /// The site outlives it.
  explicit Ledger(const LiveSite& site);
  /// A copy, for a copy of the site.
  Ledger(Ledger other, const LiveSite& site) : Ledger(std::move(other)) { site_ = &site; }

  /// Call it after a change to limits that some job is under. Every RulesId and CounterId is then
  /// void, and no job is counted. What GrpWall and GrpTRESMins have counted stays.
  void read_limits();

  bool is_in_force() const { return is_in_force_; }
  /// Whether any limit counts time: that which jobs have used, and that which they have left.
  bool counts_time_ahead() const { return counts_time_ahead_; }
  /// Drops what it knows of an association that has no jobs and no usage in the site any more, so
  /// that the id can be used again.
  void forget(AssocId assoc);

  RulesId rules_for(AssocId assoc, QosId qos, PartitionId partition);
  /// Those of a waiting job's first entry. It also counts as submitted under the QOS of each of its
  /// other partitions, until it starts.
  RulesId rules_for_waiting(AssocId assoc, const Request& request);
  /// Whether any of the rules counts that.
  bool counts(RulesId rules, Measure measure) const;
  bool has_rules() const { return rules_.size() > 1; }

  /// The first limit of that stage that the claim breaks.
  std::optional<Breach> test(RulesId rules, Stage stage, const Claim& claim) const {
    if (rules == kNoRules) return std::nullopt;
    return first_breach(rules, claim, [&](LimitKind kind) { return stage_of(kind) == stage; });
  }
  /// The first limit on running jobs that these break if they start one after another.
  std::optional<Breach> test_together(std::span<const std::pair<RulesId, Claim>> jobs);
  /// The first that it breaks whatever other jobs do.
  std::optional<Breach> test_alone(RulesId rules, const Claim& claim) const;
  /// Whether a job that takes at least this much must exceed a limit on the TRES in use.
  bool lacks_room(RulesId rules, const TresAmounts& least) const;
  /// Whether decay or a reset will mend it, even if no job runs.
  bool fades(const Breach& breach) const;
  /// The value of a per-job limit.
  std::optional<std::uint64_t> limit(RulesId rules, LimitKind kind) const;
  /// The most nodes that a job could have, if no other ran.
  std::uint32_t node_limit(RulesId rules) const;
  bool limits_nodes_in_use(RulesId rules) const;
  /// The nodes that count against the limits on nodes in use, if any do. Of the limits on all of an
  /// association's or a QOS's jobs, only the first is asked.
  std::optional<NodeSet> group_nodes(RulesId rules) const;

  /// Adds to the count of submitted or of accruing jobs. Appends the counters to `changed`.
  void count(RulesId rules, Measure measure, double jobs,
             std::vector<CounterId>* changed = nullptr);
  /// With `sign` 1 a job starts, with the claim's time still ahead of it. With -1 it ends.
  void count_running(RulesId rules, const Claim& claim, int sign);
  /// A running job has used up the claim's time, which after its own decay is `charged_seconds`.
  void charge(RulesId rules, const Claim& claim, double charged_seconds);
  /// Scales what GrpWall and GrpTRESMins have counted. 0 is a reset, which NoDecay does not escape.
  void decay(double factor);
  /// Writes those two counts where a capture has them.
  void save_usage(Site& site) const;
  /// Reads from there again those of an association, or with kRootAssoc those of a QOS.
  void load_usage(std::optional<QosId> qos, AssocId assoc);

  /// Once each start since begin_rehearsal() has been taken back, end_rehearsal() restores the sums
  /// that rounding may have moved.
  void begin_rehearsal() { is_rehearsing_ = true; }
  void end_rehearsal();

 private:
  struct Rule {
    OwnedLimit limit;
    CounterId counter;
  };

  struct Counter {
    /// Jobs, TRES, or for what is used up, seconds of them.
    double used = 0;
    /// Seconds that running jobs may still use.
    double ahead = 0;
    bool decays = false;
    bool can_be_reset = false;
    /// The jobs on each node.
    absl::flat_hash_map<NodeId, std::uint32_t> nodes;
  };

  template <class Filter>
  std::optional<Breach> first_breach(RulesId rules, const Claim& claim, Filter is_tested) const {
    for (const Rule& rule : rules_[rules]) {
      if (rule.limit.is_hidden || !is_tested(rule.limit.kind)) continue;
      if (std::optional<Breach> breach = breach_of(rule, claim)) return breach;
    }
    return std::nullopt;
  }

  std::optional<Breach> breach_of(const Rule& rule, const Claim& claim) const;
  /// A QOS or none, an association or a UserId, and the limit.
  using CounterKey = std::tuple<std::optional<QosId>, std::uint64_t, LimitKind, TresId>;
  CounterId counter_for(const OwnedLimit& limit, AssocId assoc);
  CounterId counter_for(const CounterKey& key);
  double used_in_site(const CounterKey& key) const;

  const LiveSite* site_;
  Column<PartitionId, std::optional<QosId>> partition_qos_;
  bool is_in_force_ = false;
  bool counts_time_ahead_ = false;

  Column<RulesId, std::vector<Rule>> rules_{std::vector<Rule>()};
  absl::flat_hash_map<std::tuple<AssocId, QosId, std::optional<QosId>>, RulesId> rules_ids_;
  /// By the rules that rules_for_waiting() has joined.
  absl::flat_hash_map<std::pair<RulesId, RulesId>, RulesId> joined_ids_;
  Column<CounterId, Counter> counters_{Counter{}};
  absl::flat_hash_map<CounterKey, CounterId> counter_ids_;

  bool is_rehearsing_ = false;
  /// Counter::ahead before each change in the rehearsal.
  std::vector<std::pair<CounterId, double>> ahead_before_;
};

}  // namespace fairwarp::slurm
