#include <algorithm>

#include "kernels/reference/backend.hpp"
#include "kernels/verify/verified.hpp"
#include "tests/kernels/every_backend.hpp"
#include "tests/kernels/priority_inputs.hpp"

namespace fairwarp::testing {
namespace {

/// Makes the same random calls, within the contract, on a back end and the reference. It seldom
/// reads a result back, since a back end may put work off until then.
class RandomCaller {
 public:
  RandomCaller(std::unique_ptr<PriorityPasses> tested, std::uint64_t seed, std::uint32_t scale)
      : tested_(std::move(tested)), random_(seed), scale_(scale) {
    site_ = random_tree(random_, scale);
    on_both([&](PriorityPasses& passes) { site_.load_into(passes); });
    reset_queue();
  }

  void call() {
    switch (random_.below(22)) {
      case 0: return random_.chance(0.2) ? reset_queue() : grow_tree();
      case 1: return set_fairshare();
      case 2: return compact();
      case 3:
      case 4: return update();
      case 5:
      case 6:
      case 7: return erase();
      case 8:
      case 9:
      case 10: return submit(few_or_many());
      case 11:
      case 12: return account_for_a_period();
      case 13: return score(random_.chance(0.7) ? 0 : random_.below(ids_taken_ + 1));
      case 14: return compare_state();
      case 15: return change_rules();
      case 16: return change_shares_and_usage();
      default: return compare_order(random_.chance(0.5) ? kWholeQueue : few_or_many());
    }
  }

  /// Much the same calls each time, which is what a back end may record and replay.
  void period(std::size_t limit) {
    if (random_.chance(0.1)) call();
    const double factor = random_.unit();
    const auto charges = random_charges(random_, site_.tree, 1 + few_or_many());
    on_both([&](PriorityPasses& passes) {
      passes.decay(factor);
      passes.charge(charges);
      passes.rank_fair_tree();
    });
    append(random_entries(random_, rules_, site_.users, random_.below(4)));
    if (random_.chance(0.3)) update();
    score(random_.below(3) % (ids_taken_ + 1));
    compare_order(limit);
  }

  void compare_priorities() {
    ASSERT_EQ(copied(tested_->priorities()), copied(reference_->priorities()));
  }

  void compare_state() {
    ASSERT_EQ(copied(tested_->usage()), copied(reference_->usage()));
    ASSERT_EQ(copied(tested_->fairshare()), copied(reference_->fairshare()));
    compare_priorities();
  }

 private:
  template <class Call>
  void on_both(const Call& call) {
    call(*tested_);
    call(*reference_);
  }

  std::uint32_t few_or_many() { return random_.below(random_.chance(0.8) ? 4 : scale_ / 2); }

  /// Moves some live ids, at random, to the end of `live_`.
  std::span<const EntryId> pick_live() {
    const auto size = static_cast<std::uint32_t>(live_.size());
    const std::uint32_t count = std::min(few_or_many(), size);
    for (std::uint32_t i = 0; i < count; ++i) {
      std::swap(live_[size - 1 - i], live_[random_.below(size - i)]);
    }
    return std::span(live_).last(count);
  }

  void compare_order(std::size_t limit) {
    if (random_.chance(0.5)) {
      const std::span<const EntryId> others = pick_live();
      ASSERT_EQ(copied(tested_->ranked(limit, others)), copied(reference_->ranked(limit, others)))
          << "limit " << limit;
      return;
    }
    ASSERT_EQ(copied(tested_->order(limit)), copied(reference_->order(limit))) << "limit " << limit;
  }

  void reset_queue() {
    rules_ = random_rules(random_);
    on_both([&](PriorityPasses& passes) { passes.reset_queue(rules_); });
    live_.clear();
    ids_taken_ = 0;
    submit(scale_);
  }

  void grow_tree() {
    site_.usage = copied(reference_->usage());
    site_.user(site_.account(kRootAssoc, random_.below(5)), 1, 0);
    site_.user(kRootAssoc, random_.below(5), 10);
    // An entry may name a user before the tree has it.
    append(random_entries(random_, rules_, std::span(site_.users).last(2), 1));
    on_both([&](PriorityPasses& passes) { site_.load_into(passes); });
    if (random_.chance(0.7)) on_both([](PriorityPasses& passes) { passes.rank_fair_tree(); });
  }

  void change_rules() {
    rules_ = random_successor(random_, rules_);
    on_both([&](PriorityPasses& passes) { passes.set_rules(rules_); });
  }

  void change_shares_and_usage() {
    const auto any_user = [&] {
      return site_.users[random_.below(static_cast<std::uint32_t>(site_.users.size()))];
    };
    const AssocId changed = any_user();
    const AssocId reset = any_user();
    site_.tree.shares[changed] = random_.below(5);
    on_both([&](PriorityPasses& passes) {
      passes.set_usage({{reset}}, {{5.0}});
      passes.update_tree(site_.tree, {{changed}});
      passes.rank_fair_tree();
    });
  }

  void set_fairshare() {
    std::vector<double> factors(site_.tree.size());
    for (double& factor : factors) factor = random_.unit();
    on_both([&](PriorityPasses& passes) { passes.set_fairshare(factors); });
  }

  void append(const Entries& entries) {
    on_both([&](PriorityPasses& passes) { passes.append(entries.batch()); });
    for (std::size_t i = 0; i < entries.entries.size(); ++i) live_.push_back(EntryId{ids_taken_++});
  }

  void submit(std::uint32_t count) {
    const std::uint32_t first = ids_taken_;
    append(random_entries(random_, rules_, site_.users, count));
    if (random_.chance(0.8)) score(first);
  }

  void update() {
    const auto ids = pick_live();
    const Entries entries =
        random_entries(random_, rules_, site_.users, static_cast<std::uint32_t>(ids.size()));
    on_both([&](PriorityPasses& passes) { passes.update(ids, entries.batch()); });
  }

  void erase() {
    const auto ids = pick_live();
    on_both([&](PriorityPasses& passes) { passes.erase(ids); });
    live_.resize(live_.size() - ids.size());
  }

  void compact() {
    on_both([](PriorityPasses& passes) { passes.compact(); });
    ids_taken_ = 0;
    for (EntryId& id : live_) id = EntryId{ids_taken_++};
  }

  void account_for_a_period() {
    const double factor = random_.chance(0.9) ? 0.999 : random_.below(2);
    const auto charges = random_charges(random_, site_.tree, few_or_many());
    const bool ranks = random_.chance(0.8);
    on_both([&](PriorityPasses& passes) {
      passes.decay(factor);
      passes.charge(charges);
      if (ranks) passes.rank_fair_tree();
    });
    if (ranks) score(0);
  }

  void score(std::uint32_t first) {
    now_ += Duration{random_.below(300)};
    on_both([&](PriorityPasses& passes) { passes.score(now_, EntryId{first}); });
  }

  std::unique_ptr<PriorityPasses> tested_;
  std::unique_ptr<PriorityPasses> reference_ = reference::make_priority_passes();
  Random random_;
  std::uint32_t scale_;
  UsedTree site_;
  ScoreRules rules_;
  std::vector<EntryId> live_;
  std::uint32_t ids_taken_ = 0;
  Instant now_ = kNow;
};

class RandomCalls : public EveryBackend {
 protected:
  static void expect_the_reference_results(std::uint64_t seed, std::uint32_t scale, int calls) {
    RandomCaller caller(make_passes(), seed, scale);
    for (int call = 0; call <= calls && !HasFailure(); ++call) {
      SCOPED_TRACE(::testing::Message() << "seed " << seed << ", call " << call);
      call < calls ? caller.call() : caller.compare_state();
    }
  }

  static void expect_the_reference_periods(std::uint64_t seed, std::uint32_t scale, int periods) {
    RandomCaller caller(make_passes(), seed, scale);
    for (int period = 0; period < periods && !HasFailure(); ++period) {
      SCOPED_TRACE(::testing::Message() << "seed " << seed << ", period " << period);
      caller.period(period % 2 == 0 ? kWholeQueue : 1 + scale / 100 + period % 3);
      if (period < periods / 2) caller.compare_priorities();
    }
    caller.compare_state();
  }
};

TEST_P(RandomCalls, MatchTheReferenceOverManyPeriods) {
  expect_the_reference_periods(7, 200, 30);
}

TEST_P(RandomCalls, MatchTheReferenceOverManyPeriodsOnLargeInputs) {
  for (std::uint64_t seed = 8; seed < 16; ++seed) expect_the_reference_periods(seed, 2000, 40);
}

TEST_P(RandomCalls, MatchTheReference) {
  for (std::uint64_t seed = 1; seed <= 4; ++seed) {
    expect_the_reference_results(seed, seed % 2 == 0 ? 12 : 300, 150);
  }
}

TEST_P(RandomCalls, MatchTheReferenceOnLargeInputs) {
  expect_the_reference_results(5, 5001, 200);
  expect_the_reference_results(6, kLargeSize, 25);
}

INSTANTIATE_TEST_SUITE_P(, RandomCalls, all_backends(), ::testing::PrintToStringParamName());

using UnreadCalls = EveryBackend;

TEST_P(UnreadCalls, TakeEffectBeforeTheTreeIsReplaced) {
  UsedTree site;
  const std::vector<QueueEntry> entries{{.assoc = site.user(kRootAssoc, 1, 10)},
                                        {.assoc = site.user(kRootAssoc, 1, 20)}};
  const auto passes = make_passes();
  site.load_into(*passes);
  passes->reset_queue({.multifactor = {.weight_fairshare = 1000}});
  passes->append({entries, {}});
  passes->decay(0.5);
  passes->rank_fair_tree();
  passes->score(kNow, EntryId{0});
  site.load_into(*passes);
  EXPECT_EQ(copied(passes->priorities()), (std::vector<std::uint32_t>{1000, 500}));
  EXPECT_EQ(copied(passes->usage()), (std::vector<double>{30, 10, 20}));
  EXPECT_EQ(copied(passes->fairshare()), std::vector<double>(3));
}

INSTANTIATE_TEST_SUITE_P(, UnreadCalls, all_backends(), ::testing::PrintToStringParamName());

/// Two users with an entry each, on passes that `tested` reaches behind the verifier's back.
class VerifiedPasses : public ::testing::Test {
 protected:
  VerifiedPasses() {
    auto inner = reference::make_priority_passes();
    tested = inner.get();
    passes = verified(std::move(inner));
    UsedTree site;
    const std::vector<QueueEntry> entries{{.assoc = site.user(kRootAssoc, 1, 1)},
                                          {.assoc = site.user(kRootAssoc, 1, 1)}};
    site.load_into(*passes);
    passes->reset_queue({.multifactor = {.weight_fairshare = 1000}});
    passes->append({entries, {}});
  }

  PriorityPasses* tested;
  std::unique_ptr<PriorityPasses> passes;
};

TEST_F(VerifiedPasses, CatchTheLastBitOfAUsage) {
  EXPECT_NO_THROW(passes->decay(1));
  tested->decay(1 - 0x1p-53);
  EXPECT_THROW(passes->decay(1), VerificationError);
  EXPECT_THROW(passes->charge({}), VerificationError);
}

TEST_F(VerifiedPasses, CatchARank) {
  EXPECT_NO_THROW(passes->rank_fair_tree());
  tested->charge({{{AssocId{2}, 1}}});
  EXPECT_THROW(passes->rank_fair_tree(), VerificationError);
}

TEST_F(VerifiedPasses, CatchAPriorityAndNameItsEntry) {
  tested->set_fairshare({{0, 0, 0.5}});
  try {
    passes->score(kNow, EntryId{0});
    ADD_FAILURE() << "nothing was thrown";
  } catch (const VerificationError& error) {
    EXPECT_STREQ(error.what(), "priority differs from the reference's, first at item 1");
  }
}

TEST_F(VerifiedPasses, CatchAnOrderThatIsTooShort) {
  tested->erase({{EntryId{1}}});
  EXPECT_NO_THROW(passes->order(1));
  EXPECT_THROW(passes->order(kWholeQueue), VerificationError);
}

}  // namespace
}  // namespace fairwarp::testing
