#include "apps/cli/bench_cases/priority_case.hpp"

#include <algorithm>
#include <cassert>
#include <utility>

#include "kernels/arithmetic/usage.hpp"

namespace fairwarp {
namespace {

constexpr Duration kPeriod = std::chrono::minutes{5};
constexpr Duration kHalfLife = std::chrono::days{7};
/// Longer than PriorityMaxAge, so that some ages are at their cap.
constexpr Duration kLongestWait = std::chrono::days{10};
constexpr std::uint32_t kNodes = 10'000;
constexpr std::uint32_t kCpusPerNode = 128;
constexpr std::uint64_t kMibPerCpu = 2048;
constexpr std::uint32_t kPartitions = 4;
constexpr std::size_t kJobsPerBatch = 65'536;

/// The weights spread priorities over 31 bits, which is the order's hardest case.
ScoreRules score_rules() {
  ScoreRules rules{.multifactor = {.weight_age = 100'000'000,
                                   .weight_assoc = 10'000'000,
                                   .weight_fairshare = 1'000'000'000,
                                   .weight_size = 50'000'000,
                                   .weight_partition = 20'000'000,
                                   .weight_qos = 200'000'000,
                                   .cluster_nodes = kNodes,
                                   .cluster_cpus = kNodes * kCpusPerNode,
                                   .largest_assoc_priority = 9,
                                   .largest_job_factor = kPartitions,
                                   .largest_qos_priority = 3},
                   .partitions = {},
                   .tres_weights = {10'000'000, 20'000'000, 30'000'000}};
  for (std::uint32_t i = 0; i < kPartitions; ++i) {
    const std::uint64_t nodes = kNodes >> i;
    rules.partitions.push_back({.job_factor = i + 1});
    rules.partition_tres.insert(
        rules.partition_tres.end(),
        {nodes * kCpusPerNode, nodes * kCpusPerNode * kMibPerCpu, nodes * 4});
  }
  return rules;
}

/// Adds the accounts of a tree of `associations`, and returns those that take users.
std::vector<AssocId> add_accounts(ShareTree& tree, std::size_t associations, TreeShape shape,
                                  Random& random) {
  std::vector<AssocId> level{kRootAssoc};
  const auto has_room = [&] { return tree.size() + 1 < associations; };
  if (shape == TreeShape::kDeepChain) {
    while (level.size() <= 100 && has_room()) level.push_back(tree.add_account(level.back(), 100));
  } else if (shape == TreeShape::kFourLevels) {
    for (const std::size_t one_in : {20'000, 1000, 20}) {
      if (!has_room()) break;
      std::vector<AssocId> below(std::max<std::size_t>(associations / one_in, 1));
      for (AssocId& account : below) {
        const AssocId above = level[skewed_below(random, level.size())];
        account = tree.add_account(above, random.between(1, 100));
      }
      level = std::move(below);
    }
  }
  return level;
}

}  // namespace

std::uint32_t skewed_below(Random& random, std::size_t bound) {
  const double uniform = random.unit();
  return static_cast<std::uint32_t>(uniform * uniform * static_cast<double>(bound));
}

BenchTree::BenchTree(std::size_t associations, TreeShape shape, Random& random)
    : usage(associations, 0) {
  const std::vector<AssocId> accounts = add_accounts(tree, associations, shape, random);
  while (tree.size() < associations) {
    const AssocId account = accounts[skewed_below(random, accounts.size())];
    users.push_back(tree.add_user(account, random.between(1, 10)));
    // A fifth of the users have never run a job.
    if (random.chance(0.8)) usage[index(users.back())] = 1 + skewed_below(random, 100'000'000);
  }
  for (std::size_t i = associations - 1; i > 0; --i) {
    usage[index(tree.parent[id_at<AssocId>(i)])] += usage[i];
  }
}

PriorityCase::PriorityCase(const Execution& execution, std::size_t jobs, std::size_t associations,
                           TreeShape shape)
    : backend_(priority_backend(execution, jobs, associations)),
      passes_(make_priority_passes(execution, jobs, associations)),
      jobs_(jobs) {
  assert(jobs >= 1 && associations >= 2);
  BenchTree made(associations, shape, random_);
  passes_->load_tree(made.tree, made.usage);
  users_ = std::move(made.users);
  passes_->reset_queue(score_rules());
  const auto batches = static_cast<std::int64_t>((jobs + kJobsPerBatch - 1) / kJobsPerBatch);
  for (std::int64_t batch = 0; batch < batches; ++batch) {
    submit(std::min(kJobsPerBatch, jobs - ids_taken_),
           now_ - kLongestWait + kLongestWait * batch / batches, kLongestWait / batches);
  }
  // The first pass sizes the buffers and sorts the tree from scratch.
  prepare();
  run();
}

void PriorityCase::submit(std::size_t jobs, Instant from, Duration over) {
  entries_.clear();
  tres_.clear();
  for (std::size_t i = 0; i < jobs; ++i) {
    const Instant submitted =
        from + over * static_cast<std::int64_t>(i) / static_cast<std::int64_t>(jobs);
    const AssocId user = users_[random_.below(static_cast<std::uint32_t>(users_.size()))];
    const std::uint32_t partition = skewed_below(random_, kPartitions);
    const std::uint32_t nodes = 1 + skewed_below(random_, 256);
    const std::uint32_t cpus = nodes * random_.between(1, kCpusPerNode);
    entries_.push_back({.submit = submitted,
                        .accrue = submitted,
                        .assoc = user,
                        .partition = PartitionId{partition},
                        .precedence = partition == kPartitions - 1 ? 1U : 0U,
                        .assoc_priority = index(user) % 10,
                        .qos_priority = random_.below(4),
                        .nodes = nodes,
                        .cpus = cpus,
                        .time_limit_minutes = random_.between(10, 1440)});
    tres_.insert(tres_.end(), {cpus, cpus * kMibPerCpu, nodes * random_.below(5)});
  }
  passes_->append({entries_, tres_});
  ids_taken_ += jobs;
}

void PriorityCase::prepare() {
  now_ += kPeriod;
  const double own_decay = decay_factor(kHalfLife, kPeriod);
  const auto users = static_cast<std::uint32_t>(users_.size());
  charges_.resize((users + 99) / 100);
  for (std::uint32_t i = 0; i < charges_.size(); ++i) {
    // A partial shuffle, so that no user is drawn twice.
    std::swap(users_[i], users_[random_.between(i, users - 1)]);
    const double cpus = 1 + skewed_below(random_, 256 * kCpusPerNode);
    charges_[i] = {users_[i], usage_of_run(kPeriod, own_decay, cpus, 1)};
  }
}

void PriorityCase::decay_and_charge() {
  passes_->decay(decay_factor(kHalfLife, kPeriod));
  passes_->charge(charges_);
}

void PriorityCase::run() {
  decay_and_charge();
  rank();
  score();
  order(kWholeQueue);
}

void PriorityCase::replace_first_job() {
  const EntryId started = order_.front();
  passes_->erase({&started, 1});
  if (ids_taken_ >= 2 * jobs_) {
    passes_->compact();
    ids_taken_ = jobs_ - 1;
  }
  submit(1, now_, Duration{0});
  passes_->score(now_, id_at<EntryId>(ids_taken_ - 1));
}

std::uint64_t PriorityCase::digest() {
  Digest digest;
  digest.add(order_);
  digest.add(passes_->usage());
  digest.add(passes_->fairshare());
  digest.add(passes_->priorities());
  // Those calls ended the life of the order's span.
  order(order_.size());
  return digest.value();
}

std::unique_ptr<BenchCase> make_priority_case(const Execution& execution, std::size_t jobs,
                                              std::size_t associations) {
  return std::make_unique<PriorityCase>(execution, jobs, associations, TreeShape::kFourLevels);
}

}  // namespace fairwarp
