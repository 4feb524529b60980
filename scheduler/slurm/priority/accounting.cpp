#include "scheduler/slurm/priority/accounting.hpp"

#include <algorithm>
#include <utility>

#include "host/text/input_error.hpp"
#include "kernels/arithmetic/usage.hpp"
#include "kernels/classic_fairshare.hpp"
#include "scheduler/slurm/priority/configured_tree.hpp"
#include "scheduler/slurm/priority/usage_reset.hpp"

namespace fairwarp::slurm {

Accounting::Accounting(const Layout& layout, Ledger& ledger, PriorityPasses& passes)
    : site_(layout.site()),
      config_(layout.config()),
      ledger_(ledger),
      passes_(passes),
      tree_(configured_tree(config_, site_.associations)),
      period_decay_(decay_factor(config_.decay_half_life, config_.calc_period)),
      clock_(site_.time_zone),
      usage_before_(tree_.size(), 0) {
  // No node is charged for more than one period at a time.
  double rate = 0;
  for (std::uint32_t i = 0; i < site_.partitions.size(); ++i) {
    rate += layout.billing(PartitionId{i}, layout.totals(PartitionId{i}));
  }
  rate *= std::ranges::max(site_.qos, {}, &Qos::usage_factor).usage_factor;
  if (rate * static_cast<double>(config_.calc_period.count()) >= 0x1p63) {
    throw InputError("TRESBillingWeights would charge over 2^63 in one PriorityCalcPeriod");
  }
  std::ranges::transform(site_.usage, usage_before_.begin(),
                         [](const Usage& usage) { return decayed(usage.raw, 1); });
  passes_.load_tree(tree_, usage_before_);
}

void Accounting::job_ended(RunningJob& job, Instant now) {
  if (config_.enforce_limits) charge(job, now, false);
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
  charges_.push_back({job.assoc, seconds * job.billing * job.usage_factor});
  ledger_.charge(job.rules, {job.tres, {}, Duration::zero(), job.usage_factor}, seconds);
}

void Accounting::close_past() {
  send_charges();
  std::ranges::copy(passes_.usage(), usage_before_.begin());
}

void Accounting::reset_if_due(Instant now) {
  if (!next_reset_) {
    const Interval around = between_resets(config_.usage_reset, clock_, now - config_.calc_period);
    next_reset_ = config_.usage_reset == ResetPeriod::kNow ? now : around.end;
  }
  if (now < *next_reset_) return;
  next_reset_ = between_resets(config_.usage_reset, clock_, now).end;
  std::ranges::fill(usage_before_, 0);
  passes_.load_tree(tree_, usage_before_);
  ledger_.decay(0);
}

void Accounting::close_period(Instant now, RunningJobs& running) {
  send_charges();
  reset_if_due(now);
  if (!config_.fair_tree) std::ranges::copy(passes_.usage(), usage_before_.begin());
  passes_.decay(period_decay_);
  ledger_.decay(period_decay_);
  for (auto& [id, job] : running) charge(job, now, true);
  send_charges();
  fairshare_is_stale_ = true;
}

void Accounting::freshen_fairshare() {
  if (!std::exchange(fairshare_is_stale_, false)) return;
  if (!site_.hidden.usage.empty()) {
    std::vector<double> factors(tree_.size(), 0);
    for (const auto& [assoc, shown] : site_.captured_shares) {
      factors[index(assoc)] = std::min(shown.fairshare.value_or(0), 1.0);
    }
    passes_.set_fairshare(factors);
  } else if (config_.fair_tree) {
    passes_.rank_fair_tree();
  } else {
    passes_.set_fairshare(classic_fairshare(tree_, usage_before_, passes_.usage(),
                                            {config_.depth_oblivious, config_.dampening}));
  }
}

void Accounting::charge(RunningJob& job, Instant now, bool holds_claim) {
  const Duration ran = now - job.charged_until;
  const double own_decay =
      ran == config_.calc_period ? period_decay_ : decay_factor(config_.decay_half_life, ran);
  charges_.push_back({job.assoc, usage_of_run(ran, own_decay, job.billing, job.usage_factor)});
  if (job.rules != kNoRules) {
    ledger_.charge(job.rules, job.claim(holds_claim ? now : job.charged_until),
                   usage_of_run(ran, own_decay, 1, 1));
  }
  job.charged_until = now;
}

void Accounting::send_charges() {
  if (!charges_.empty()) passes_.charge(charges_);
  charges_.clear();
}

}  // namespace fairwarp::slurm
