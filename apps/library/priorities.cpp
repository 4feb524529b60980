#include "apps/library/priorities.hpp"

#include <algorithm>
#include <utility>

#include "apps/library/checks.hpp"
#include "kernels/arithmetic/multifactor.hpp"
#include "kernels/arithmetic/usage.hpp"
#include "kernels/classic_fairshare.hpp"
#include "scheduler/slurm/priority/scoring.hpp"

namespace fairwarp::library {

/// The rules of scoring, for one set of nodes.
struct Priorities::Scorer {
  Scorer(State& state, const slurm::Config& config)
      : nodes(state.nodes.numbered()), layout(nodes->site, config), rules(scoring.rules()) {
    // The caller counts any TRES, not only those that a site's nodes can have.
    rules.partition_tres = state.nodes.partition_tres();
  }

  std::shared_ptr<const MachineNodes::Numbered> nodes;
  slurm::Layout layout;
  slurm::Scoring scoring{layout};
  ScoreRules rules;
};

Execution on_host(Execution execution) {
  if (execution.backend != Backend::kReference) execution.backend = Backend::kCpu;
  return execution;
}

Priorities::Priorities(State& state, Execution execution)
    : state_(state),
      config_(state.setup.config),
      execution_(std::move(execution)),
      host_(make_priority_passes(on_host(execution_), 0, 0)) {
  surviving_gpu([&](const Execution&) { freshen_fairshare(); });
}

Priorities::~Priorities() = default;

Backend Priorities::backend() const {
  return gpu_ ? Backend::kCuda : on_host(execution_).backend;
}

void Priorities::give_up_gpu(const DeviceError& error) {
  gpu_.reset();
  gpu_has_tree_ = has_fairshare_ = false;
  state_.waiting.forget_sent();
  execution_ = on_host(execution_);
  execution_.notify(fmt::format("the GPU failed, so the CPU does its work: {}", error.what()));
}

void Priorities::copy_usage_back() {
  load_tree();
  std::ranges::copy(host_->usage(), state_.associations.usage.begin());
}

void Priorities::release_tree() {
  if (host_has_tree_) copy_usage_back();
  host_has_tree_ = gpu_has_tree_ = has_fairshare_ = false;
}

void Priorities::load_tree() {
  if (std::exchange(host_has_tree_, true)) return;
  if (state_.associations.settle()) state_.waiting.forget_sent();
  tree_ = state_.associations.tree();
  host_->load_tree(tree_, state_.associations.usage);
}

void Priorities::freshen_fairshare() {
  load_tree();
  const std::size_t entries = state_.waiting.live_entries();
  if (!gpu_ && priority_backend(execution_, entries, tree_.size()) == Backend::kCuda) {
    gpu_ = make_priority_passes(execution_, entries, tree_.size());
    host_->reset_queue({});
    state_.waiting.forget_sent();
    has_fairshare_ = false;
  }
  if (gpu_ && !std::exchange(gpu_has_tree_, true)) gpu_->load_tree(tree_, host_->usage());

  if (std::exchange(has_fairshare_, true)) return;
  scored_at_.reset();
  if (config_.fair_tree) return active().rank_fair_tree();
  active().set_fairshare(classic_fairshare(tree_, state_.associations.usage_before, host_->usage(),
                                           {config_.depth_oblivious, config_.dampening}));
}

void Priorities::freshen_rules() {
  if (state_.nodes.take_new_resources()) {
    scorer_ = std::make_unique<Scorer>(state_, config_);
    state_.waiting.forget_sent();
  }
  const std::uint32_t largest = state_.associations.largest_priority();
  if (std::exchange(scorer_->rules.multifactor.largest_assoc_priority, largest) != largest) {
    state_.waiting.forget_sent();
  }
}

void Priorities::charge(std::int64_t elapsed, std::span<const fairwarp_charge> charges) {
  constexpr double kMostCharged = 0x1p62;
  const auto decay_over = [&](std::int64_t seconds) {
    return decay_factor(config_.decay_half_life, Duration{seconds});
  };
  const double decay = decay_over(checked("elapsed", elapsed, 0, kLatestTime));
  load_tree();
  charges_.clear();
  double total = 0;
  const auto prefetch = [&](const fairwarp_charge& each) {
    state_.associations.prefetch(each.association);
  };
  check_each("charges", charges, prefetch, [&](const fairwarp_charge& each) {
    const Duration ran{checked("seconds", each.seconds, 0, kLatestTime)};
    const double rate = checked("rate", each.rate, 0, kMostCharged);
    const double own_decay = each.seconds == elapsed ? decay : decay_over(each.seconds);
    charges_.push_back(
        {state_.associations.at(each.association).place, usage_of_run(ran, own_decay, rate, 1)});
    checked("the total so far", total += charges_.back().billing_seconds, 0, kMostCharged);
  });

  if (elapsed > 0 && !config_.fair_tree) {
    std::ranges::copy(host_->usage(), state_.associations.usage_before.begin());
  }
  const auto apply = [&](PriorityPasses& passes) {
    passes.decay(decay);
    if (!charges_.empty()) passes.charge(charges_);
  };
  apply(*host_);
  has_fairshare_ = false;
  surviving_gpu([&](const Execution&) {
    if (gpu_has_tree_) apply(*gpu_);
  });
}

void Priorities::set_usage(std::span<const fairwarp_usage> rows) {
  // Far enough below the passes' bound that no number of charges reaches it.
  constexpr double kMostUsage = 0x1p80;
  Associations& associations = state_.associations;
  check_each("rows", rows, [&](const fairwarp_usage& row) {
    associations.at(row.association);
    checked("usage", row.usage, 0, kMostUsage);
  });
  if (!rows.empty()) release_tree();
  for (const fairwarp_usage& row : rows) {
    const AssocId place = associations.at(row.association).place;
    associations.usage_before[place] = associations.usage[place] = decayed(row.usage, 1);
  }
}

std::vector<fairwarp_usage> Priorities::get_usage(std::span<const fairwarp_usage> rows) {
  const Associations& associations = state_.associations;
  check_each("rows", rows, [&](const fairwarp_usage& row) { associations.at(row.association); });
  std::vector<fairwarp_usage> filled(rows.begin(), rows.end());
  const auto fill = [&](double fairwarp_usage::* field, std::span<const double> values) {
    for (fairwarp_usage& row : filled) {
      row.*field = values[index(associations.at(row.association).place)];
    }
  };
  surviving_gpu([&](const Execution&) {
    freshen_fairshare();
    fill(&fairwarp_usage::fairshare, active().fairshare());
  });
  fill(&fairwarp_usage::usage, host_->usage());
  return filled;
}

QueueEntry Priorities::queue_entry(const WaitingJobs::Row& row) const {
  const Associations::Record& association = state_.associations.at(row.association);
  return {.submit = row.submit,
          .accrue = row.accrue,
          .assoc = association.place,
          .partition = row.partition,
          .precedence = scorer_->scoring.precedence(row.partition, row.qos),
          .assoc_priority = association.priority,
          .qos_priority = state_.setup.site.qos[row.qos].priority,
          .nodes = row.nodes,
          .cpus = row.cpus,
          .time_limit_minutes = row.time_limit_minutes,
          .site = row.site_factor,
          .nice = row.nice,
          .fixed_priority = row.fixed_priority,
          .is_fixed = row.fixed_priority > 0,
          .in_several_partitions = row.entries > 1,
          .state = row.is_blocked ? EntryState::kBlocked : EntryState::kQueued};
}

std::span<const Ranked> Priorities::rank(Instant now, std::size_t limit) {
  using Row = WaitingJobs::Row;
  WaitingJobs& waiting = state_.waiting;
  surviving_gpu([&](const Execution&) {
    freshen_fairshare();
    freshen_rules();
    const bool has_changed =
        waiting.send(active(), scorer_->rules, [&](const Row& row) { return queue_entry(row); });
    if (std::exchange(scored_at_, now) != now || has_changed) {
      active().score(now, EntryId{0});
      if (config_.multifactor.increase_only) waiting.keep_floors(active().priorities());
    }
    waiting.order(
        active(), limit,
        [&](const Row& row) { return scorer_->scoring.precedence(row.partition, row.qos); }, head_);
  });
  return head_;
}

std::vector<fairwarp_factors> Priorities::factors(std::span<const Ranked> entries, Instant now) {
  const std::span<const double> fairshare = surviving_gpu([&](const Execution&) {
    freshen_fairshare();
    return active().fairshare();
  });
  const Multifactor& rules = scorer_->rules.multifactor;
  std::vector<fairwarp_factors> all(entries.size());
  std::vector<std::uint64_t> amounts;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const QueueEntry entry = queue_entry(state_.waiting.rows()[entries[i].id]);
    if (entry.is_fixed) continue;
    amounts.clear();
    state_.waiting.add_weighted_tres(entries[i].id, amounts);
    const StandingTerms terms = standing_terms(scorer_->rules.view(), entry, amounts);
    all[i] = {.age = age_factor(age_origin(rules, entry), now, rules.max_age) * rules.weight_age,
              .association = terms.assoc,
              .fairshare = fairshare[index(entry.assoc)] * rules.weight_fairshare,
              .job_size = terms.size,
              .partition = terms.partition,
              .qos = terms.qos,
              .tres = terms.tres};
  }
  return all;
}

}  // namespace fairwarp::library
