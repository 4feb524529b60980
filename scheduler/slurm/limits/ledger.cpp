#include "scheduler/slurm/limits/ledger.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "host/text/words.hpp"

namespace fairwarp::slurm {
namespace {

constexpr double kSecondsPerMinute = 60;

double whole_minutes_in(double seconds) {
  return std::floor(seconds / kSecondsPerMinute);
}

bool counts_time(Measure measure) {
  return measure == Measure::kWallUsed || measure == Measure::kTresMinutesUsed ||
         measure == Measure::kTresMinutesAhead;
}

/// What each second of a job adds to a counter of time.
double rate_of(const Limit& limit, const Claim& claim) {
  const std::uint64_t amount = is_per_tres(limit.kind) ? claim.tres[limit.tres] : 1;
  return static_cast<double>(amount) * claim.usage_factor;
}

double seconds_of(const Limit& limit, const Claim& claim) {
  return rate_of(limit, claim) * static_cast<double>(claim.time_limit.count());
}

}  // namespace

Ledger::Ledger(const LiveSite& site) : site_(&site) {
  read_limits();
}

void Ledger::read_limits() {
  const Site& site = site_->site();
  partition_qos_.clear();
  for (const Partition& partition : site.partitions) {
    partition_qos_.push_back(find_named(site.qos, partition.qos));
  }
  is_in_force_ =
      site_->config().enforce_limits &&
      (std::ranges::any_of(site.associations.all_rules(),
                           [](const auto& own) { return !own.second.limits.empty(); }) ||
       std::ranges::any_of(site.qos, [](const Qos& qos) { return !qos.limits.empty(); }));
  counts_time_ahead_ = false;
  rules_.resize(1);
  rules_ids_.clear();
  joined_ids_.clear();

  const auto old = std::exchange(counters_, {Counter{}});
  for (const auto& [key, id] : std::exchange(counter_ids_, {})) {
    if (old[id].can_be_reset) counters_[counter_for(key)].used = old[id].used;
  }
}

void Ledger::forget(AssocId assoc) {
  for (std::uint32_t qos = 0; !rules_ids_.empty() && qos < site_->site().qos.size(); ++qos) {
    for (const auto partition_qos : partition_qos_) {
      rules_ids_.erase({assoc, QosId{qos}, partition_qos});
    }
  }
  load_usage(std::nullopt, assoc);
}

RulesId Ledger::rules_for(AssocId assoc, QosId qos, PartitionId partition) {
  if (!is_in_force_) return kNoRules;
  const auto [place, is_new] = rules_ids_.try_emplace({assoc, qos, partition_qos_[partition]});
  if (!is_new) return place->second;
  std::vector<Rule> rules;
  for (const OwnedLimit& limit :
       limits_over(site_->site(), site_->config().release, assoc, qos, partition_qos_[partition])) {
    // An association's count is kept once, though several ancestors may set a limit on it.
    const CounterId counter = counter_for(limit, assoc);
    if (!limit.is_hidden || std::ranges::count(rules, counter, &Rule::counter) == 0) {
      rules.push_back({limit, counter});
    }
  }
  if (rules.empty()) return kNoRules;
  place->second = rules_.next_id();
  rules_.push_back(std::move(rules));
  return place->second;
}

RulesId Ledger::rules_for_waiting(AssocId assoc, const Request& request) {
  RulesId joined = rules_for(assoc, request.qos.front(), request.partitions.front());
  for (const PartitionId partition : std::span(request.partitions).subspan(1)) {
    const RulesId other = rules_for(assoc, request.qos.front(), partition);
    if (other == joined || !counts(other, Measure::kSubmittedJobs)) continue;
    const auto [place, is_new] = joined_ids_.try_emplace({joined, other}, rules_.next_id());
    if (is_new) {
      std::vector<Rule> rules = rules_[joined];
      for (const Rule& rule : rules_[other]) {
        if (measure_of(rule.limit.kind) == Measure::kSubmittedJobs &&
            std::ranges::count(rules, rule.counter, &Rule::counter) == 0) {
          rules.push_back(rule);
        }
      }
      rules_.push_back(std::move(rules));
    }
    joined = place->second;
  }
  return joined;
}

bool Ledger::counts(RulesId rules, Measure measure) const {
  return std::ranges::any_of(
      rules_[rules], [&](const Rule& rule) { return measure_of(rule.limit.kind) == measure; });
}

CounterId Ledger::counter_for(const OwnedLimit& limit, AssocId assoc) {
  const Measure measure = measure_of(limit.kind);
  if (is_per_job(measure)) return CounterId{0};
  const Site& site = site_->site();
  const std::array<std::uint64_t, 4> subjects{
      index(limit.assoc), index(site.associations.parent(assoc)),
      static_cast<std::uint64_t>(site_->user_of(assoc)), index(assoc)};
  counts_time_ahead_ |= counts_time(measure);
  return counter_for({limit.qos, subjects[static_cast<std::size_t>(group_of(limit.kind))],
                      limit.kind, limit.tres});
}

CounterId Ledger::counter_for(const CounterKey& key) {
  const auto [place, is_new] = counter_ids_.try_emplace(key, counters_.next_id());
  if (!is_new) return place->second;

  const auto& [qos, subject, kind, tres] = key;
  const Measure measure = measure_of(kind);
  Counter& counter = counters_.emplace_back();
  counter.can_be_reset = measure == Measure::kWallUsed || measure == Measure::kTresMinutesUsed;
  counter.decays = counter.can_be_reset && !(qos && site_->site().qos[*qos].no_decay);
  if (counter.can_be_reset) counter.used = used_in_site(key);
  return place->second;
}

double Ledger::used_in_site(const CounterKey& key) const {
  const Site& site = site_->site();
  const auto& [qos, subject, kind, tres] = key;
  if (!qos && subject >= site.usage.size()) return 0;
  const Usage& usage = qos ? site.qos[*qos].usage : site.usage[id_at<AssocId>(subject)];
  return kSecondsPerMinute * (measure_of(kind) == Measure::kWallUsed
                                  ? usage.wall_minutes
                                  : static_cast<double>(usage.tres_minutes[tres]));
}

void Ledger::load_usage(std::optional<QosId> qos, AssocId assoc) {
  const auto load = [&](LimitKind kind, TresId tres) {
    const auto found = counter_ids_.find({qos, index(assoc), kind, tres});
    if (found != counter_ids_.end()) counters_[found->second].used = used_in_site(found->first);
  };
  load(LimitKind::kGrpWall, kCpuTres);
  for (std::uint32_t i = 0; i < site_->site().tres.size(); ++i) {
    load(LimitKind::kGrpTresMins, TresId{i});
  }
}

void Ledger::save_usage(Site& site) const {
  for (const auto& [key, id] : counter_ids_) {
    if (!counters_[id].can_be_reset || counters_[id].used == used_in_site(key)) continue;
    const auto& [qos, subject, kind, tres] = key;
    if (!qos && subject >= site.usage.size()) site.usage.resize(subject + 1);
    Usage& usage = qos ? site.qos[*qos].usage : site.usage[id_at<AssocId>(subject)];
    const double minutes = counters_[id].used / kSecondsPerMinute;
    if (measure_of(kind) == Measure::kWallUsed) {
      usage.wall_minutes = minutes;
    } else {
      usage.tres_minutes.at(tres) = static_cast<std::uint64_t>(minutes);
    }
  }
}

void Ledger::end_rehearsal() {
  for (; !ahead_before_.empty(); ahead_before_.pop_back()) {
    counters_[ahead_before_.back().first].ahead = ahead_before_.back().second;
  }
  is_rehearsing_ = false;
}

std::optional<Breach> Ledger::test_alone(RulesId rules, const Claim& claim) const {
  return first_breach(rules, claim, [](LimitKind kind) { return is_per_job(measure_of(kind)); });
}

/// The counters are put back from copies, since to subtract again might round.
std::optional<Breach> Ledger::test_together(std::span<const std::pair<RulesId, Claim>> jobs) {
  absl::flat_hash_map<CounterId, Counter> before;
  std::optional<Breach> breach;
  for (const auto& [rules, claim] : jobs) {
    breach = test(rules, Stage::kBeforeSelection, claim);
    if (!breach) breach = test(rules, Stage::kAfterSelection, claim);
    if (breach) break;
    for (const Rule& rule : rules_[rules])
      before.try_emplace(rule.counter, counters_[rule.counter]);
    count_running(rules, claim, 1);
  }
  for (auto& [id, counter] : before) counters_[id] = std::move(counter);
  return breach;
}

bool Ledger::lacks_room(RulesId rules, const TresAmounts& least) const {
  const auto is_of_use = [](LimitKind kind) {
    return measure_of(kind) == Measure::kTresInUse && stage_of(kind) == Stage::kAfterSelection;
  };
  return first_breach(rules, {least}, is_of_use).has_value();
}

bool Ledger::fades(const Breach& breach) const {
  const Counter& counter = counters_[breach.counter];
  const bool shrinks = (counter.decays && site_->config().decay_half_life > Duration::zero()) ||
                       (counter.can_be_reset && site_->config().usage_reset > ResetPeriod::kNow);
  return shrinks && std::max(breach.wanted, 1.0) <= static_cast<double>(breach.limit.value);
}

std::optional<std::uint64_t> Ledger::limit(RulesId rules, LimitKind kind) const {
  for (const Rule& rule : rules_[rules]) {
    if (rule.limit.kind == kind) return rule.limit.value;
  }
  return std::nullopt;
}

std::uint32_t Ledger::node_limit(RulesId rules) const {
  std::uint64_t most = kUnlimitedCount;
  for (const auto& [limit, counter] : rules_[rules]) {
    const Measure measure = measure_of(limit.kind);
    if (!limit.is_hidden && limit.tres == kNodeTres &&
        (measure == Measure::kTresInUse || measure == Measure::kJobTres)) {
      most = std::min(most, limit.value);
    }
  }
  return static_cast<std::uint32_t>(most);
}

bool Ledger::limits_nodes_in_use(RulesId rules) const {
  return std::ranges::any_of(rules_[rules], [](const Rule& rule) {
    return rule.limit.tres == kNodeTres && measure_of(rule.limit.kind) == Measure::kTresInUse;
  });
}

std::optional<NodeSet> Ledger::group_nodes(RulesId rules) const {
  std::optional<NodeSet> nodes;
  bool has_whole_group = false;
  for (const auto& [limit, counter] : rules_[rules]) {
    if (limit.tres != kNodeTres || measure_of(limit.kind) != Measure::kTresInUse ||
        counters_[counter].nodes.empty() ||
        (limit.kind == LimitKind::kGrpTres && std::exchange(has_whole_group, true))) {
      continue;
    }
    if (!nodes) nodes = NodeSet::none(site_->site().nodes.size());
    for (const auto& [node, jobs] : counters_[counter].nodes) nodes->insert(node);
  }
  return nodes;
}

std::optional<Breach> Ledger::breach_of(const Rule& rule, const Claim& claim) const {
  using enum Measure;
  const OwnedLimit& limit = rule.limit;
  const Counter& counter = counters_[rule.counter];
  const auto most = static_cast<double>(limit.value);
  const auto amount = static_cast<double>(claim.tres[limit.tres]);
  Breach breach{limit, rule.counter, counter.used, amount};
  const auto broken_if = [&](bool is_broken) {
    return is_broken ? std::optional(breach) : std::nullopt;
  };

  switch (measure_of(limit.kind)) {
    case kRunningJobs:
    case kSubmittedJobs:
    case kAccruingJobs: breach.wanted = claim.jobs; break;
    case kWallUsed:
    case kTresMinutesUsed:
      breach.used = whole_minutes_in(counter.used);
      breach.wanted = 0;
      if (breach.used >= most || !site_->config().enforce_safe)
        return broken_if(breach.used >= most);
      [[fallthrough]];
    case kTresMinutesAhead:
      breach.used += whole_minutes_in(counter.ahead);
      breach.wanted = whole_minutes_in(seconds_of(limit, claim));
      break;
    case kTresInUse:
      if (limit.tres != kNodeTres) break;
      for_each_node(claim.nodes,
                    [&](NodeId node) { breach.wanted -= counter.nodes.contains(node) ? 1 : 0; });
      return broken_if(breach.used + breach.wanted > most);
    case kJobTime:
      breach.wanted = whole_minutes_in(static_cast<double>(claim.time_limit.count()));
      break;
    case kJobTresMinutes: breach.wanted = whole_minutes_in(seconds_of(limit, claim)); break;
    case kJobTresPerNode:
      breach.wanted =
          std::floor(amount / std::max(static_cast<double>(claim.tres[kNodeTres]), 1.0));
      break;
    case kJobLeastTres: return broken_if(amount < most);
    case kJobTres: break;
    case kJobPriority: return std::nullopt;
  }
  return broken_if(breach.wanted > 0 && breach.used + breach.wanted > most);
}

void Ledger::count(RulesId rules, Measure measure, double jobs, std::vector<CounterId>* changed) {
  for (const Rule& rule : rules_[rules]) {
    if (measure_of(rule.limit.kind) != measure) continue;
    counters_[rule.counter].used += jobs;
    if (changed != nullptr) changed->push_back(rule.counter);
  }
}

void Ledger::count_running(RulesId rules, const Claim& claim, int sign) {
  count(rules, Measure::kRunningJobs, sign);
  for (const auto& [limit, id] : rules_[rules]) {
    Counter& counter = counters_[id];
    const Measure measure = measure_of(limit.kind);
    if (counts_time(measure)) {
      if (is_rehearsing_) ahead_before_.emplace_back(id, counter.ahead);
      counter.ahead += sign * seconds_of(limit, claim);
    }
    if (measure != Measure::kTresInUse) continue;
    if (limit.tres != kNodeTres) {
      counter.used += sign * static_cast<double>(claim.tres[limit.tres]);
      continue;
    }
    for_each_node(claim.nodes, [&](NodeId node) {
      auto& jobs = counter.nodes[node];
      jobs += sign;
      if (jobs == 0) counter.nodes.erase(node);
    });
    counter.used = static_cast<double>(counter.nodes.size());
  }
}

void Ledger::charge(RulesId rules, const Claim& claim, double charged_seconds) {
  for (const auto& [limit, id] : rules_[rules]) {
    if (!counts_time(measure_of(limit.kind))) continue;
    Counter& counter = counters_[id];
    counter.ahead -= seconds_of(limit, claim);
    if (counter.can_be_reset) counter.used += rate_of(limit, claim) * charged_seconds;
  }
}

void Ledger::decay(double factor) {
  for (Counter& counter : counters_) {
    if (factor == 0 ? counter.can_be_reset : counter.decays) counter.used *= factor;
  }
}

}  // namespace fairwarp::slurm
