// What only the cpu back end promises. This is a program of its own because it replaces operator
// new.

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <atomic>
#include <cstdlib>
#include <new>

#include "kernels/cpu/backend.hpp"
#include "kernels/verify/verified.hpp"
#include "tests/kernels/priority_inputs.hpp"

namespace {

std::atomic<std::size_t> allocations{0};

}  // namespace

void* operator new(std::size_t bytes, std::align_val_t alignment) {
  ++allocations;
  void* block = nullptr;
  if (posix_memalign(&block, static_cast<std::size_t>(alignment), bytes) != 0)
    throw std::bad_alloc();
  return block;
}
void* operator new(std::size_t bytes) {
  return operator new(bytes, std::align_val_t{alignof(std::max_align_t)});
}
void* operator new(std::size_t bytes, const std::nothrow_t&) noexcept {
  ++allocations;
  return std::malloc(bytes);
}
void operator delete(void* block) noexcept {
  std::free(block);
}
void operator delete(void* block, std::size_t) noexcept {
  std::free(block);
}
void operator delete(void* block, std::align_val_t) noexcept {
  std::free(block);
}
void operator delete(void* block, std::size_t, std::align_val_t) noexcept {
  std::free(block);
}

namespace fairwarp::testing {
namespace {

/// A seeded tree and queue, and the calls that a simulator makes on them.
class Periods {
 public:
  Periods(std::unique_ptr<PriorityPasses> passes, std::uint64_t seed, std::uint32_t size)
      : passes_(std::move(passes)), random_(seed), site_(random_tree(random_, size)), size_(size) {
    const ScoreRules rules = random_rules(random_);
    site_.load_into(*passes_);
    passes_->reset_queue(rules);
    passes_->append(random_entries(random_, rules, site_.users, size).batch());
    newcomer_ = random_entries(random_, rules, site_.users, 1);
    charges_ = random_charges(random_, site_.tree, size);
    factors_.resize(site_.tree.size());
    for (double& factor : factors_) factor = random_.unit();
  }

  void run_one() {
    now_ += Duration{300};
    passes_->set_fairshare(factors_);
    passes_->score(now_, EntryId{0});
    passes_->decay(random_.unit());
    passes_->charge(std::span(charges_).first(random_.below(size_)));
    passes_->rank_fair_tree();
    passes_->score(now_, EntryId{0});
    passes_->order(5);
    passes_->ranked(0, {{EntryId{0}}});
    passes_->update({{EntryId{random_.below(size_)}}}, newcomer_.batch());
    passes_->append(newcomer_.batch());
    passes_->score(now_, EntryId{size_});
    passes_->erase({{EntryId{random_.below(size_)}}});
    passes_->order(kWholeQueue);
    passes_->compact();
    passes_->usage();
    passes_->fairshare();
    passes_->priorities();
  }

 private:
  std::unique_ptr<PriorityPasses> passes_;
  Random random_;
  UsedTree site_;
  std::uint32_t size_;
  Entries newcomer_;
  std::vector<Charge> charges_;
  std::vector<double> factors_;
  Instant now_ = kNow;
};

TEST(CpuPriorityPasses, MatchTheReferenceWithEveryInstructionSet) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (std::uint32_t seed = 1; seed <= 20; ++seed) {
      Periods periods(verified(cpu::make_priority_passes(1)), seed, 2 * seed * seed + seed);
      EXPECT_NO_THROW(periods.run_one()) << hwy::TargetName(target) << ", seed " << seed;
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(CpuPriorityPasses, AllocateNothingInSteadyState) {
  for (const std::uint32_t size : {10U, 3000U, kLargeSize}) {
    const std::size_t at_start = allocations;
    Periods periods(cpu::make_priority_passes(1), size, size);
    periods.run_one();
    const std::size_t when_warm = allocations;
    ASSERT_GT(when_warm, at_start);
    for (int period = 0; period < 5; ++period) periods.run_one();
    EXPECT_EQ(allocations, when_warm) << "size and seed " << size;
  }
}

}  // namespace
}  // namespace fairwarp::testing
