#include "tests/kernels/priority_inputs.hpp"

#include <cmath>
#include <fstream>
#include <map>
#include <sstream>
#include <stdexcept>

#include "kernels/arithmetic/usage.hpp"

namespace fairwarp::testing {
namespace {

template <class T>
T one_of(Random& random, std::initializer_list<T> choices) {
  return choices.begin()[random.below(static_cast<std::uint32_t>(choices.size()))];
}

double random_usage(Random& random, std::uint32_t shares) {
  switch (random.below(8)) {
    case 0: return 0;
    case 1: return kUsageFloor * random.between(1, 2);
    case 2: return 10.0 * random.between(1, 3);
    case 3: return 7.0 * shares;  // Level fairshares that are equal on paper.
    case 4: return 1000 + 0x1p-43 * random.below(4);
    case 5: return std::ldexp(1 + random.unit(), static_cast<int>(random.below(120)) - 60);
    default: return 1e6 * random.unit();
  }
}

std::uint32_t random_weight(Random& random, std::uint32_t largest) {
  return one_of(random, {0U, 1U, 1000U, largest, random.below(largest), random.below(largest)});
}

}  // namespace

AssocId UsedTree::account(AssocId under, std::uint32_t shares) {
  usage.push_back(0);
  return tree.add_account(under, shares);
}

AssocId UsedTree::user(AssocId under, std::uint32_t shares, double used) {
  usage.push_back(used);
  for (AssocId above = under;; above = tree.parent[above]) {
    usage[index(above)] += used;
    if (above == kRootAssoc) break;
  }
  return users.emplace_back(tree.add_user(under, shares));
}

std::uint32_t random_shares(Random& random) {
  if (random.chance(0.2)) return one_of(random, {0U, kParentShares, kParentShares - 1});
  return one_of(random, {1U, 1U, 1U, 2U, 3U, 10U, 30U, 40U, 50U});
}

UsedTree random_tree(Random& random, std::uint32_t size) {
  UsedTree site;
  std::vector<AssocId> accounts{kRootAssoc};
  const double account_chance = one_of(random, {0.05, 0.15, 0.4});
  for (std::uint32_t i = 0; i < size; ++i) {
    // Early accounts are favoured, so that groups of siblings come in all sizes.
    const auto known = static_cast<double>(accounts.size());
    const AssocId under = accounts[static_cast<std::size_t>(known * std::pow(random.unit(), 3))];
    const std::uint32_t shares = random_shares(random);
    if (i > 0 && random.chance(account_chance)) {
      accounts.push_back(site.account(under, shares));
    } else {
      site.user(under, shares, random_usage(random, shares));
    }
    site.tree.stored_order.back() = random.below(4);
  }
  return site;
}

std::vector<Charge> random_charges(Random& random, const ShareTree& tree, std::uint32_t count) {
  std::vector<Charge> charges(count);
  for (Charge& charge : charges) {
    charge = {AssocId{random.below(static_cast<std::uint32_t>(tree.size()))},
              one_of(random, {0.0, 1e-12, 10.0, random.unit(), 1e6 * random.unit()})};
  }
  return charges;
}

CapturedTree::CapturedTree(const std::string& name) {
  const std::string path = "tests/data/fairshare/" + name + ".txt";
  std::ifstream file(path);
  if (!file) throw std::runtime_error("cannot read " + path + "; run from the project's root");
  std::map<std::string, AssocId> accounts;
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with('#')) continue;
    std::string kind, own_name, account, shares, factor;
    std::uint32_t stored_order = 0;
    std::istringstream(line) >> kind >> own_name >> account >> shares >> stored_order >>
        usage.emplace_back() >> factor;
    const std::uint32_t count =
        shares == "parent" ? kParentShares : static_cast<std::uint32_t>(std::stoul(shares));
    AssocId assoc = kRootAssoc;
    if (kind == "user") {
      assoc = tree.add_user(accounts.at(account), count);
    } else {
      if (account != "-") assoc = tree.add_account(accounts.at(account), count);
      accounts[own_name] = assoc;
    }
    tree.stored_order[assoc] = stored_order;
    if (factor != "-") factors.push_back({assoc, line, std::stod(factor)});
  }
}

ScoreRules random_rules(Random& random) {
  const std::uint32_t largest = one_of(random, {10U, 100'000U, 500'000'000U, 0xffffffffU});
  ScoreRules rules;
  rules.multifactor = {.weight_age = random_weight(random, largest),
                       .weight_assoc = random_weight(random, largest),
                       .weight_fairshare = random_weight(random, largest),
                       .weight_size = random_weight(random, largest),
                       .weight_partition = random_weight(random, largest),
                       .weight_qos = random_weight(random, largest),
                       .max_age = Duration{one_of(random, {0, 1000, 86'400, 604'800})},
                       .cluster_nodes = one_of(random, {10U, 97U}),
                       .cluster_cpus = one_of(random, {1000U, 3104U}),
                       .largest_assoc_priority = one_of(random, {0U, 10U, 13U}),
                       .largest_job_factor = one_of(random, {0U, 10U, 13U}),
                       .largest_qos_priority = one_of(random, {0U, 10U, 13U}),
                       .favor_small = random.chance(0.3),
                       .small_relative_to_time = random.chance(0.3),
                       .accrue_always = random.chance(0.3),
                       .calculate_running = random.chance(0.3),
                       .increase_only = random.chance(0.3),
                       .normalize_assoc = random.chance(0.8),
                       .normalize_partition = random.chance(0.8),
                       .normalize_qos = random.chance(0.8),
                       .normalize_tres = random.chance(0.8)};
  rules.partitions = {{.job_factor = 1}, {10, 60}, {random.below(10), 1440}};
  rules.tres_weights.resize(random.below(4));
  for (double& weight : rules.tres_weights) {
    weight = one_of(random, {0.0, 1000.0, -20.5, largest * random.unit()});
  }
  rules.partition_tres.resize(rules.partitions.size() * rules.tres_weights.size());
  for (std::uint64_t& total : rules.partition_tres) total = one_of(random, {0U, 100U, 777U});
  return rules;
}

ScoreRules random_successor(Random& random, const ScoreRules& rules) {
  ScoreRules next = random_rules(random);
  next.partitions.resize(rules.partitions.size() + random.below(2));
  next.tres_weights.resize(rules.tres_weights.size(), 30);
  next.partition_tres.resize(next.partitions.size() * next.tres_weights.size(), 200);
  return next;
}

Entries random_entries(Random& random, const ScoreRules& rules, std::span<const AssocId> users,
                       std::uint32_t count) {
  const std::uint32_t tiers = one_of(random, {1U, 3U, 0xffffffffU});
  const auto adjustment = [&] {
    if (random.chance(0.8)) return 0;
    return one_of(random, {-2'147'483'645, -100, 7, 2'147'483'645});
  };
  Entries made;
  for (std::uint32_t i = 0; i < count; ++i) {
    const Instant submit = kNow - Duration{100 * random.below(one_of(random, {10U, 10'000U}))};
    made.entries.push_back(
        {.submit = submit,
         .accrue = one_of(random, {submit, submit, submit + Duration{random.below(5000)}, kNever}),
         .assoc = users[random.below(static_cast<std::uint32_t>(users.size()))],
         .partition = PartitionId{random.below(3)},
         .precedence = random.below(tiers),
         .assoc_priority = random.below(11),
         .qos_priority = random.below(11),
         .nodes = random.between(1, 12),
         .cpus = random.below(400),
         .time_limit_minutes = one_of(random, {0U, 1U, 60U, 2880U}),
         .site = adjustment(),
         .nice = adjustment(),
         .fixed_priority = one_of(random, {0U, 5U, 1000U, 0xffffffffU}),
         .is_fixed = random.chance(0.05),
         .in_several_partitions = random.chance(0.3),
         .state = random.chance(0.8)
                      ? EntryState::kQueued
                      : one_of(random, {EntryState::kBlocked, EntryState::kRunning})});
  }
  made.tres.resize(count * rules.tres_weights.size());
  for (std::uint64_t& amount : made.tres) amount = random.below(101);
  return made;
}

}  // namespace fairwarp::testing
