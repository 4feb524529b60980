// Changes to a resident tree and to the rules.

#include <algorithm>
#include <numeric>
#include <set>

#include "kernels/classic_fairshare.hpp"
#include "kernels/reference/backend.hpp"
#include "tests/kernels/every_backend.hpp"
#include "tests/kernels/priority_inputs.hpp"

namespace fairwarp::testing {
namespace {

template <class T>
std::vector<T> shuffled(Random& random, std::vector<T> items) {
  for (auto i = static_cast<std::uint32_t>(items.size()); i > 1; --i) {
    std::swap(items[i - 1], items[random.below(i)]);
  }
  return items;
}

/// Makes every kind of edit to a tree, and keeps the usage that the contract then gives.
class TreeEditor {
 public:
  TreeEditor(Random& random, const UsedTree& site)
      : tree(site.tree), usage(site.usage), random_(random) {}

  void edit() {
    const AssocId id = any();
    if (tree.is_removed(id)) return reuse(id);
    if (id == kRootAssoc) return add(id);
    switch (random_.below(10)) {
      case 0: tree.shares[id] = random_shares(random_); break;
      case 1: tree.stored_order[id] = random_.below(4); break;
      case 2: tree.serial[id] = random_.below(4); break;
      case 3: return move(id);
      case 4:
      case 5: return remove(id);
      default: return add(any_account());
    }
    changed_.insert(id);
  }

  void send_to(PriorityPasses& passes) {
    passes.update_tree(tree, shuffled(random_, std::vector(changed_.begin(), changed_.end())));
    passes.set_usage(reused_, std::vector<double>(reused_.size(), 0));
    changed_.clear();
    reused_.clear();
  }

  ShareTree tree;
  std::vector<double> usage;

 private:
  /// Often a recent id, so that edits build on each other.
  AssocId any() {
    const auto size = static_cast<std::uint32_t>(tree.size());
    return AssocId{size - 1 - random_.below(random_.chance(0.4) ? std::min(size, 6U) : size)};
  }

  AssocId any_account() {
    const AssocId id = any();
    return tree.is_user[id] || tree.is_removed(id) ? tree.parent[id] : id;
  }

  void add(AssocId under) {
    const std::uint32_t shares = random_shares(random_);
    changed_.insert(random_.chance(0.3) ? tree.add_account(under, shares)
                                        : tree.add_user(under, shares));
    usage.push_back(0);
  }

  void move(AssocId id) {
    const AssocId under = any_account();
    for (AssocId above = under; above != kRootAssoc; above = tree.parent[above]) {
      if (above == id) return;
    }
    tree.parent[id] = under;
    changed_.insert(id);
  }

  /// With all that is below it.
  void remove(AssocId id) {
    for (std::uint32_t i = 1; !tree.is_user[id] && i < tree.size(); ++i) {
      if (tree.parent[AssocId{i}] == id) remove(AssocId{i});
    }
    tree.remove(id);
    usage[index(id)] = 0;
    changed_.insert(id);
  }

  void reuse(AssocId id) {
    tree.parent[id] = any_account();
    tree.shares[id] = random_shares(random_);
    tree.is_user[id] = random_.chance(0.5) ? 1 : 0;
    tree.stored_order[id] = random_.below(4);
    tree.serial[id] = random_.below(4);
    if (!changed_.insert(id).second) reused_.push_back(id);
  }

  Random& random_;
  std::set<AssocId> changed_;
  /// Those removed and reused since the last send_to().
  std::vector<AssocId> reused_;
};

class Changes : public EveryBackend {
 protected:
  static void expect_edits_to_equal_loading(std::uint64_t seed, const UsedTree& site, int periods) {
    Random random(seed);
    TreeEditor editor(random, site);
    const auto passes = make_passes();
    const auto afresh = reference::make_priority_passes();
    site.load_into(*passes);
    for (int period = 0; period < periods; ++period) {
      SCOPED_TRACE(::testing::Message() << "seed " << seed << ", period " << period);
      do {
        for (auto edits = random.below(random.chance(0.95) ? 8 : 60); edits > 0; --edits) {
          editor.edit();
        }
        editor.send_to(*passes);
      } while (random.chance(0.3));
      afresh->load_tree(editor.tree, editor.usage);

      auto charges = random_charges(random, editor.tree, 40);
      std::erase_if(charges, [&](Charge charge) { return editor.tree.is_removed(charge.assoc); });
      for (PriorityPasses* each : {passes.get(), afresh.get()}) {
        each->decay(0.9);
        each->charge(charges);
        each->rank_fair_tree();
      }
      editor.usage = copied(afresh->usage());
      ASSERT_EQ(copied(passes->usage()), editor.usage);
      ASSERT_EQ(copied(passes->fairshare()), copied(afresh->fairshare()));
    }
  }

  static std::vector<double> ranked(const ShareTree& tree, std::span<const double> usage) {
    const auto passes = make_passes();
    passes->load_tree(tree, usage);
    passes->rank_fair_tree();
    return copied(passes->fairshare());
  }
};

TEST_P(Changes, ToTheTreeEqualLoadingItAfresh) {
  for (std::uint32_t seed = 1; seed <= 6; ++seed) {
    Random random(seed);
    expect_edits_to_equal_loading(seed, random_tree(random, 8 * (seed - 1) * (seed - 1)), 25);
  }
}

TEST_P(Changes, ToTheTreeEqualLoadingItAfreshOnLargeInputs) {
  Random random(7);
  expect_edits_to_equal_loading(7, {}, 200);
  expect_edits_to_equal_loading(8, random_tree(random, kLargeSize), 3);
  // One group, which grows past the size at which threads share it.
  UsedTree flat;
  while (flat.users.size() < 65'535) flat.user(kRootAssoc, 1, random.below(1000));
  expect_edits_to_equal_loading(9, flat, 4);
}

TEST_P(Changes, CanGrowAWholeTreeFromTheRoot) {
  Random random(1);
  const UsedTree site = random_tree(random, 300);
  std::vector<AssocId> ids = top_down(site.tree);
  const auto passes = make_passes();
  passes->update_tree(site.tree, std::span(ids).subspan(1));
  EXPECT_EQ(copied(passes->usage()), std::vector<double>(ids.size(), 0));
  passes->set_usage(ids, site.usage);
  passes->rank_fair_tree();
  EXPECT_EQ(copied(passes->fairshare()), ranked(site.tree, site.usage));
}

TEST_P(Changes, ToUsageTakeEffectInTurnAndLeaveAncestorsAlone) {
  UsedTree site;
  const AssocId first = site.user(kRootAssoc, 1, 10);
  const AssocId second = site.user(kRootAssoc, 1, 20);
  const auto passes = make_passes();
  site.load_into(*passes);
  passes->decay(0.5);
  passes->set_usage({{first, second, first}}, {{1, 2, 3}});
  passes->charge({{{second, 100}}});
  EXPECT_EQ(copied(passes->usage()), (std::vector<double>{115, 3, 102}));
}

TEST_P(Changes, ToSerialsDecideBetweenTiedAccounts) {
  // The accounts tie, so the first user of the second shares the rank of the last of the first.
  UsedTree site;
  const AssocId a = site.account(kRootAssoc, 1);
  const AssocId b = site.account(kRootAssoc, 1);
  for (const AssocId account : {a, b}) {
    site.user(account, 1, 10);
    site.user(account, 1, 20);
  }
  const std::vector<double> a_first{0, 0, 0, 1, 0.75, 0.75, 0.25};
  const std::vector<double> b_first{0, 0, 0, 0.75, 0.25, 1, 0.75};
  EXPECT_EQ(ranked(site.tree, site.usage), a_first);
  site.tree.serial[a] = std::uint64_t{1} << 40;
  EXPECT_EQ(ranked(site.tree, site.usage), b_first);
  site.tree.stored_order[b] = 1;
  EXPECT_EQ(ranked(site.tree, site.usage), a_first);
}

TEST_P(Changes, ToTheNumberingAndRemovedIdsLeaveEveryFactorAlone) {
  for (std::uint64_t seed = 1; seed <= 5; ++seed) {
    SCOPED_TRACE(::testing::Message() << "seed " << seed);
    Random random(seed);
    UsedTree site = random_tree(random, 200);
    std::iota(site.tree.serial.begin(), site.tree.serial.end(), 0);

    ShareTree other;
    std::vector<AssocId> places;
    while (other.size() < 250) other.remove(places.emplace_back(other.add_user(kRootAssoc, 1)));
    places = shuffled(random, places);
    places.insert(places.begin(), kRootAssoc);
    places.resize(site.tree.size());
    const auto renumbered = [&](const std::vector<double>& values) {
      std::vector<double> moved(other.size(), 0);
      for (std::size_t i = 0; i < places.size(); ++i) moved[index(places[i])] = values[i];
      return moved;
    };
    for (std::uint32_t i = 1; i < site.tree.size(); ++i) {
      const AssocId id{i};
      other.parent[places[i]] = places[index(site.tree.parent[id])];
      other.shares[places[i]] = site.tree.shares[id];
      other.is_user[places[i]] = site.tree.is_user[id];
      other.stored_order[places[i]] = site.tree.stored_order[id];
      other.serial[places[i]] = site.tree.serial[id];
    }

    const std::vector<double> usage = renumbered(site.usage);
    EXPECT_EQ(ranked(other, usage), renumbered(ranked(site.tree, site.usage)));
    for (const ClassicRule rule : {ClassicRule{}, ClassicRule{.depth_oblivious = true}}) {
      EXPECT_EQ(classic_fairshare(other, usage, usage, rule),
                renumbered(classic_fairshare(site.tree, site.usage, site.usage, rule)));
    }
  }
}

TEST_P(Changes, ToTheRulesEqualLoadingThemAfresh) {
  for (std::uint64_t seed = 1; seed <= 6; ++seed) {
    Random random(seed);
    const UsedTree site = random_tree(random, 20);
    ScoreRules rules = random_rules(random);
    const Entries entries = random_entries(random, rules, site.users, 150);
    const auto load = [&](PriorityPasses& passes) {
      site.load_into(passes);
      passes.rank_fair_tree();
      passes.reset_queue(rules);
      passes.append(entries.batch());
      passes.erase({{EntryId{3}, EntryId{40}}});
      passes.compact();
      passes.erase({{EntryId{7}}});
    };
    const auto passes = make_passes();
    const auto afresh = reference::make_priority_passes();
    load(*passes);
    for (int change = 0; change < 6; ++change) {
      SCOPED_TRACE(::testing::Message() << "seed " << seed << ", change " << change);
      const auto stored = copied(passes->priorities());
      rules = random_successor(random, rules);
      // Otherwise a priority can depend on the one that was stored.
      rules.multifactor.increase_only = false;
      rules.multifactor.calculate_running = change >= 3;
      passes->set_rules(rules);
      ASSERT_EQ(copied(passes->priorities()), stored);

      load(*afresh);
      passes->score(kNow, EntryId{0});
      afresh->score(kNow, EntryId{0});
      ASSERT_EQ(copied(passes->priorities()), copied(afresh->priorities()));
      ASSERT_EQ(copied(passes->order(kWholeQueue)), copied(afresh->order(kWholeQueue)));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, Changes, all_backends(), ::testing::PrintToStringParamName());

TEST(TopDown, BringsAncestorsForwardAndOtherwiseGoesById) {
  ShareTree tree;
  const AssocId user = tree.add_user(kRootAssoc, 1);
  const AssocId other = tree.add_user(kRootAssoc, 1);
  const AssocId lower = tree.add_account(kRootAssoc, 1);
  const AssocId upper = tree.add_account(kRootAssoc, 1);
  EXPECT_EQ(top_down(tree), (std::vector{kRootAssoc, user, other, lower, upper}));
  tree.parent[user] = lower;
  tree.parent[lower] = upper;
  EXPECT_EQ(top_down(tree), (std::vector{kRootAssoc, upper, lower, user, other}));
}

}  // namespace
}  // namespace fairwarp::testing
