#include "scheduler/slurm/priority/accounting.hpp"

#include <algorithm>
#include <utility>

#include "host/text/input_error.hpp"
#include "kernels/arithmetic/usage.hpp"
#include "kernels/classic_fairshare.hpp"
#include "scheduler/slurm/priority/configured_tree.hpp"
#include "scheduler/slurm/priority/usage_reset.hpp"

namespace fairwarp::slurm {

Execution on_host(Execution execution) {
  if (execution.backend != Backend::kReference) execution.backend = Backend::kCpu;
  return execution;
}

Accounting::Accounting(const Layout& layout, Ledger& ledger, Execution execution)
    : layout_(layout),
      config_(layout.config()),
      ledger_(ledger),
      execution_(std::move(execution)),
      host_(make_priority_passes(on_host(execution_), 0, 0)),
      configured_(configured_tree(config_, layout.site().associations)),
      period_decay_(decay_factor(config_.decay_half_life, config_.calc_period)),
      clock_(layout.site().time_zone),
      usage_before_(tree().size(), 0) {
  const Site& site = layout.site();
  // No node is charged for more than one period at a time.
  double rate = 0;
  for (std::uint32_t i = 0; i < site.partitions.size(); ++i) {
    rate += layout.billing(PartitionId{i}, layout.totals(PartitionId{i}));
  }
  rate *= std::ranges::max(site.qos, {}, &Qos::usage_factor).usage_factor;
  if (rate * static_cast<double>(config_.calc_period.count()) >= 0x1p63) {
    throw InputError("TRESBillingWeights would charge over 2^63 in one PriorityCalcPeriod");
  }
  std::ranges::transform(site.usage, usage_before_.begin(),
                         [](const Usage& usage) { return decayed(usage.raw, 1); });
  host_->load_tree(tree(), usage_before_);
}

Accounting::Accounting(const Accounting& other, const Layout& layout, Ledger& ledger)
    : layout_(layout),
      config_(layout.config()),
      ledger_(ledger),
      execution_(other.execution_),
      host_(make_priority_passes(on_host(execution_), 0, 0)),
      log_(other.log_),
      configured_(other.configured_),
      period_decay_(other.period_decay_),
      clock_(other.clock_),
      next_reset_(other.next_reset_),
      charges_(other.charges_),
      usage_before_(other.usage_before_) {
  // The other's passes may be behind its tree.
  const std::span<const double> known = other.host_->usage();
  std::vector<double> usage(known.begin(), known.end());
  usage.resize(usage_before_.size());
  for (const AssocId assoc : other.removed_) usage[index(assoc)] = 0;
  if (!other.changed_.empty() && !layout.site().associations.is_resolved) {
    configured_ = configured_tree(config_, layout.site().associations);
  }
  host_->load_tree(tree(), usage);
}

const ShareTree& Accounting::tree() const {
  const AssociationTree& associations = layout_.site().associations;
  return associations.is_resolved ? associations.shape() : configured_;
}

Backend Accounting::backend() const {
  return gpu_ || execution_.backend == Backend::kCuda ? Backend::kCuda
                                                      : on_host(execution_).backend;
}

bool Accounting::wants_gpu(std::size_t entries) {
  const std::size_t size = entries + usage_before_.size();
  if (gpu_ || size <= too_few_for_gpu_) return false;
  if (priority_backend(execution_, entries, usage_before_.size()) == Backend::kCuda) return true;
  too_few_for_gpu_ = size;
  return false;
}

void Accounting::move_to_gpu(std::size_t entries) {
  gpu_ = make_priority_passes(execution_, entries, usage_before_.size());
  host_->reset_queue({});
  gpu_has_tree_ = false;
  fairshare_is_stale_ = true;
}

void Accounting::leave_gpu() {
  log_.replay(*host_);
  gpu_.reset();
  gpu_has_tree_ = false;
  fairshare_is_stale_ = true;
  execution_ = on_host(execution_);
}

void Accounting::note_change(AssocId assoc) {
  const ShareTree& shape = layout_.site().associations.shape();
  log_.replay(*host_);
  changed_.push_back(assoc);
  usage_before_.resize(shape.size());
  if (shape.is_removed(assoc)) {
    removed_.push_back(assoc);
    usage_before_[index(assoc)] = 0;
    std::erase_if(charges_, [&](const Charge& each) { return each.assoc == assoc; });
  }
  gpu_has_tree_ = false;
  fairshare_is_stale_ = true;
}

PriorityPasses& Accounting::host() {
  log_.replay(*host_);
  if (changed_.empty()) return *host_;
  if (!layout_.site().associations.is_resolved) {
    const ShareTree old =
        std::exchange(configured_, configured_tree(config_, layout_.site().associations));
    for (std::uint32_t i = 0; i < old.size(); ++i) {
      const AssocId assoc{i};
      if (old.stored_order[assoc] != configured_.stored_order[assoc]) changed_.push_back(assoc);
    }
  }
  std::ranges::sort(changed_);
  changed_.erase(std::ranges::unique(changed_).begin(), changed_.end());
  host_->update_tree(tree(), std::exchange(changed_, {}));
  // Their ids may be in use again.
  host_->set_usage(removed_, std::vector(removed_.size(), 0.0));
  removed_.clear();
  return *host_;
}

void Accounting::set_usage(std::span<const AssocId> ids, std::span<const double> usage) {
  if (ids.empty()) return;
  host().set_usage(ids, usage);
  for (std::size_t i = 0; i < ids.size(); ++i) set_usage_before(ids[i], usage[i]);
  fairshare_is_stale_ = true;
  if (gpu_has_tree_) gpu_->set_usage(ids, usage);
}

void Accounting::job_ended(RunningJob& job, Instant now) {
  if (config_.enforce_limits && !job.is_anonymous) charge(job, now, false);
}

/// Each period p of it was charged p·d^p and has decayed since, which sums as a geometric series.
void Accounting::charge_past(const RunningJob& job, Interval during, Instant now) {
  during.begin = std::max(during.begin, between_resets(config_.usage_reset, clock_, now).begin);
  if (during.begin >= during.end) return;
  // The period that ends next, which may be now, decays it all once more.
  const Instant last_period = round_up(now, config_.calc_period) - config_.calc_period;
  const auto left_after = [&](Instant time) {
    return decay_factor(config_.decay_half_life, last_period - time);
  };
  const double seconds = period_decay_ == 1
                             ? usage_of_run(during.end - during.begin, 1, 1, 1)
                             : usage_of_run(config_.calc_period, period_decay_, 1, 1) *
                                   (left_after(during.end) - left_after(during.begin)) /
                                   (1 - period_decay_);
  charges_.push_back({job.submission.assoc, seconds * job.billing * job.usage_factor});
  ledger_.charge(job.rules, {job.tres, {}, Duration::zero(), job.usage_factor}, seconds);
}

void Accounting::close_past() {
  send_charges();
  std::ranges::copy(usage(), usage_before_.begin());
}

void Accounting::reset_if_due(Instant now) {
  if (!next_reset_) {
    const Interval around = between_resets(config_.usage_reset, clock_, now - config_.calc_period);
    next_reset_ = config_.usage_reset == ResetPeriod::kNow ? now : around.end;
  }
  if (now < *next_reset_) return;
  next_reset_ = between_resets(config_.usage_reset, clock_, now).end;
  std::ranges::fill(usage_before_, 0);
  apply(0, {});
  ledger_.decay(0);
}

void Accounting::close_period(Instant now, RunningJobs& running) {
  send_charges();
  reset_if_due(now);
  ledger_.decay(period_decay_);
  for (auto& [id, job] : running) {
    if (!job.is_anonymous) charge(job, now, true);
  }
  decay_and_charge(config_.calc_period, charges_);
  charges_.clear();
}

void Accounting::decay_and_charge(Duration elapsed, std::span<const Charge> charges) {
  if (elapsed > Duration::zero() && !config_.fair_tree) {
    std::ranges::copy(usage(), usage_before_.begin());
  }
  apply(decay_over(elapsed), charges);
}

double Accounting::decay_over(Duration time) const {
  return time == config_.calc_period ? period_decay_ : decay_factor(config_.decay_half_life, time);
}

double Accounting::charge_for(Duration ran, double rate) const {
  return usage_of_run(ran, decay_over(ran), rate, 1);
}

void Accounting::apply(double decay, std::span<const Charge> charges) {
  fairshare_is_stale_ = true;
  if (!gpu_has_tree_) return change_usage(host(), decay, charges);
  if (log_.is_full()) log_.replay(*host_);
  log_.add(decay, charges);
  change_usage(*gpu_, decay, charges);
}

bool Accounting::freshen_fairshare() {
  if (!std::exchange(fairshare_is_stale_, false)) return false;
  if (!gpu_has_tree_) host();
  if (gpu_ && !std::exchange(gpu_has_tree_, true)) gpu_->load_tree(tree(), usage());

  const Site& site = layout_.site();
  if (!site.hidden.usage.empty()) {
    std::vector<double> factors(tree().size(), 0);
    for (const auto& [assoc, shown] : site.captured_shares) {
      factors[index(assoc)] = std::min(shown.fairshare.value_or(0), 1.0);
    }
    passes().set_fairshare(factors);
  } else if (config_.fair_tree) {
    passes().rank_fair_tree();
  } else {
    passes().set_fairshare(classic_fairshare(tree(), usage_before_, usage(),
                                             {config_.depth_oblivious, config_.dampening}));
  }
  return true;
}

void Accounting::charge(RunningJob& job, Instant now, bool holds_claim) {
  const Duration ran = now - job.charged_until;
  const double own_decay = decay_over(ran);
  charges_.push_back(
      {job.submission.assoc, usage_of_run(ran, own_decay, job.billing, job.usage_factor)});
  if (job.rules != kNoRules) {
    ledger_.charge(job.rules, job.claim(holds_claim ? now : job.charged_until),
                   usage_of_run(ran, own_decay, 1, 1));
  }
  job.charged_until = now;
}

void Accounting::send_charges() {
  if (!charges_.empty()) apply(1, charges_);
  charges_.clear();
}

}  // namespace fairwarp::slurm
