#include "scheduler/lsf/cluster_index.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "host/formats/lsf/host_names.hpp"
#include "host/formats/lsf/keys.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/words.hpp"

namespace fairwarp::lsf {

ClusterIndex::ClusterIndex(const LsfRules& rules, const Workload& workload, SlotLimits& limits,
                           Notify notify)
    : rules_(rules),
      site_(workload.site),
      limits_(limits),
      notify_(std::move(notify)),
      membership_(rules) {
  add_fairshare("", false, {}, {});
  add_stages();
  map_partitions();
  submitter_ids.reserve(workload.jobs.size());
  for (std::uint32_t i = 0; i < workload.jobs.size(); ++i) {
    submitter_ids.push_back(add_submitter(workload.jobs, JobId{i}));
  }
}

NodeSet ClusterIndex::hosts_of(const Names& names, std::string_view owner) const {
  std::set<std::string> unknown;
  NodeSet hosts = hosts_in(names, rules_, site_.nodes, unknown);
  if (unknown.empty() || site_.nodes.size() == 0) return hosts;
  const bool has_names = !site_.nodes.names.empty() || hosts.count() > 0;
  notify_(
      fmt::format("the HOSTS of {} name {} that the machine lacks, such as {}{}", owner,
                  unknown.size(), excerpt(*unknown.begin()),
                  has_names ? "" : "; it gets every host, until lsb.hosts lists them with MXJ"));
  return has_names ? hosts : NodeSet::all(site_.nodes.size());
}

std::size_t ClusterIndex::add_fairshare(const std::string& name, bool is_host_partition,
                                        const Shares& shares, const ShareFormula& formula) {
  fairshares.push_back({name, is_host_partition, {shares, formula, rules_, membership_}});
  return fairshares.size() - 1;
}

/// For each queue, the one whose share accounts it uses.
std::vector<std::optional<std::size_t>> ClusterIndex::find_leaders() const {
  const std::vector<QueueRules>& queues = rules_.queues;
  std::vector<std::optional<std::size_t>> leaders(queues.size());
  for (std::size_t leader = 0; leader < queues.size(); ++leader) {
    const Names& followers = queues[leader].fairshare_queues;
    if (leaders[leader] || followers.empty() || queues[leader].shares.empty()) continue;
    const auto stranger = std::ranges::find_if(followers, [&](const std::string& name) {
      return std::ranges::count(queues, name, &QueueRules::name) == 0;
    });
    if (stranger != followers.end()) {
      notify_(fmt::format("the FAIRSHARE_QUEUES of {} name {}, and there is no such queue",
                          queues[leader].name, excerpt(*stranger)));
    }
    for (std::size_t i = 0; i < queues.size(); ++i) {
      const bool joins = i == leader || std::ranges::count(followers, queues[i].name) > 0;
      if (joins && !leaders[i]) leaders[i] = leader;
    }
  }
  for (std::size_t i = 0; i < queues.size(); ++i) {
    if (!leaders[i] && !queues[i].shares.empty()) leaders[i] = i;
  }
  return leaders;
}

void ClusterIndex::add_stages() {
  std::vector<std::pair<std::size_t, NodeSet>> host_partitions;
  host_partitions.reserve(rules_.host_partitions.size());
  for (const HostPartition& partition : rules_.host_partitions) {
    host_partitions.emplace_back(
        add_fairshare(partition.name, true, partition.shares, rules_.parameters.formula),
        hosts_of(partition.hosts, partition.name));
  }

  // A stage stands where its first queue does in the file.
  const auto join = [&](std::size_t fairshare, bool is_by_priority, QueueId id, NodeSet hosts) {
    const std::uint32_t priority = queue(id).priority;
    auto stage = std::ranges::find_if(stages, [&](const DispatchStage& each) {
      return each.fairshare == fairshare && (!is_by_priority || each.priority == priority);
    });
    if (stage == stages.end()) stage = stages.insert(stage, {priority, fairshare, {}});
    stage->priority = std::max(stage->priority, priority);
    stage->queues.emplace(id, std::move(hosts));
  };

  const std::vector<std::optional<std::size_t>> leaders = find_leaders();
  std::map<std::size_t, std::size_t> fairshare_of_leader;
  for (std::size_t i = 0; i < leaders.size(); ++i) {
    const auto id = id_at<QueueId>(i);
    NodeSet hosts = hosts_of(queue(id).hosts, queue(id).name);
    if (const auto leader_at = leaders[i]) {
      const QueueRules& leader = rules_.queues[*leader_at];
      std::size_t& fairshare = fairshare_of_leader[*leader_at];
      if (fairshare == kNoFairshare) {
        fairshare =
            add_fairshare(leader.name, false, leader.shares, formula_of(leader, rules_.parameters));
      }
      join(fairshare, leader.is_dispatched_by_queue, id, std::move(hosts));
      continue;
    }
    for (const auto& [fairshare, members] : host_partitions) {
      if (hosts.count_in(members) == 0 && site_.nodes.size() > 0) continue;
      join(fairshare, true, id, NodeSet(hosts) &= members);
      hosts -= members;
    }
    if (hosts.count() > 0) join(kNoFairshare, true, id, std::move(hosts));
  }
  if (stages.empty()) stages.emplace_back();
  std::ranges::stable_sort(stages, std::greater{}, &DispatchStage::priority);
}

void ClusterIndex::map_partitions() {
  for (const Partition& partition : site_.partitions) {
    const auto is_its = [&](const QueueRules& each) {
      return same_word(each.name, partition.name);
    };
    const auto named = std::ranges::find_if(rules_.queues, is_its);
    const QueueRules& chosen = named != rules_.queues.end() ? *named : rules_.default_queue();
    queue_of_partition_.push_back(id_at<QueueId>(&chosen - rules_.queues.data()));
    if (named != rules_.queues.end()) continue;
    notify_(fmt::format("there is no queue {}, so that partition's jobs go to {}",
                        excerpt(partition.name), excerpt(chosen.name)));
  }
}

SubmitterId ClusterIndex::add_submitter(const JobTable& jobs, JobId job) {
  const QueueId id = queue_of_partition_[site_.requests[jobs.request[job]].partitions.front()];
  const AssocId assoc = jobs.assoc[job];
  const std::string& group = jobs.details_of(job).group;
  const auto [known, is_new] = known_.try_emplace({id, assoc, group}, submitters.next_id());
  if (!is_new) return known->second;

  const AssociationTree& tree = site_.associations;
  Names groups;
  if (!group.empty()) groups.push_back(group);
  for (AssocId above = tree.parent(assoc); above != kRootAssoc; above = tree.parent(above)) {
    groups.push_back(tree.name(above));
  }
  const Identity user = membership_.identify(tree.name(assoc), groups);
  Submitter& submitter = submitters.emplace_back(Submitter{.queue = id});
  if (!user.is_among(queue(id).users)) {
    submitter.refusal = "NotInUSERS";
    return known->second;
  }
  submitter.caps = limits_.caps_of(queue(id), user);
  bool has_hosts = false;
  for (std::uint32_t i = 0; i < stages.size(); ++i) {
    const DispatchStage& stage = stages[StageId{i}];
    if (!stage.queues.contains(id)) continue;
    has_hosts = true;
    ShareAccounts& accounts = fairshares[stage.fairshare].accounts;
    for (const ShareId account : accounts.accounts_of(user, groups.empty() ? "" : groups.front())) {
      submitter.routes.push_back({StageId{i}, account});
    }
  }
  if (submitter.routes.empty()) submitter.refusal = has_hosts ? "NoShares" : "NoHosts";
  return known->second;
}

}  // namespace fairwarp::lsf
