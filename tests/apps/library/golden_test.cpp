// A captured site, sent through fairwarp.h, gives the answers of its controller and of the views.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <fstream>
#include <set>
#include <sstream>

#include "host/formats/slurm/accounting/accounting_keys.hpp"
#include "host/formats/slurm/read_site.hpp"
#include "host/text/values/local_time.hpp"
#include "scheduler/slurm/config/settings.hpp"
#include "scheduler/slurm/jobs/keyed_allocation.hpp"
#include "scheduler/slurm/priority/configured_tree.hpp"
#include "scheduler/slurm/views/snapshot.hpp"
#include "tests/apps/library/engine.hpp"
#include "tests/host/input_files.hpp"

namespace fairwarp::testing {
namespace {

/// Node n1 has id 1.
Ranges ranges_of(const NodeList& nodes) {
  Ranges ranges;
  for (const NodeRun run : nodes) ranges.push_back({run.begin_index() + 1, run.end_index()});
  return ranges;
}

/// Without the waiting jobs that have --nodelist, which a fairwarp_request lacks.
Site site_in(const std::filesystem::path& folder, const Notify& notify) {
  Site site = read_site(find_site_files(folder),
                        {Need::kRequired, Need::kRequired, Need::kIfPresent}, notify);
  std::erase_if(site.jobs, [&](const CapturedJob& job) {
    return job.state == JobState::kPending &&
           !site.requests[job.submission.request].required_nodes.empty();
  });
  return site;
}

class Golden {
 public:
  /// Without `requests`, each job is put as a number of whole nodes.
  explicit Golden(const std::filesystem::path& name, bool requests = false)
      : folder("tests/data/golden" / name), has_requests_(requests) {
    put_associations();
    put_nodes();
    put_cluster();
    for (std::size_t job = 0; job < site.jobs.size(); ++job) put_job(job);
  }

  /// The words of each line.
  std::vector<Lines> answers(const char* name) const {
    std::vector<Lines> rows;
    std::ifstream file(folder / "answers" / name);
    for (std::string line; std::getline(file, line);) {
      std::istringstream words(line);
      Lines& row = rows.emplace_back();
      for (std::string word; words >> word;) row.push_back(word);
    }
    return rows;
  }

  /// Returns the Reasons that it met.
  std::set<std::string> expect_plan_of_views() {
    const slurm::Forecast forecast = snapshot.forecast();
    const std::vector<fairwarp_start> starts = engine.starts(now);
    std::set<std::string> reasons;
    for (std::size_t job = 0; job < site.jobs.size(); ++job) {
      if (snapshot.waiting(job) == nullptr) continue;
      const auto id = static_cast<std::uint64_t>(site.jobs[job].raw_number);
      SCOPED_TRACE(fmt::format("{}, job {}", folder.string(), id));
      const slurm::Prospect& expected = forecast.prospects[job];
      const std::string reason = reason_name(expected.reason, site.tres);
      EXPECT_EQ(engine.reasons({id}), Lines{reason});
      reasons.insert(reason);

      const auto start = std::ranges::find(starts, id, &fairwarp_start::job);
      EXPECT_EQ(start == starts.end() ? kNever : at_second(start->time), expected.start);
      if (start == starts.end()) continue;
      NodeList nodes;
      for (const auto [first, last] : std::span(start->ranges, start->range_count)) {
        for (std::uint64_t node = first; node <= last; ++node)
          append(nodes, id_at<NodeId>(node - 1));
      }
      EXPECT_EQ(nodes, expected.nodes);
      EXPECT_EQ(start->tasks_now, expected.started);
    }
    return reasons;
  }

  std::filesystem::path folder;
  Execution execution;
  Site site = site_in(folder, execution.notify);
  slurm::Config config =
      slurm::configure(site, slurm::release_of(site.version), {}, execution.notify);
  slurm::Snapshot snapshot{site, config, execution, *site.captured_at};
  std::int64_t now = epoch_seconds(*site.captured_at);
  Engine engine{rules()};

 private:
  Rules rules() const {
    Rules made{.partitions = "", .qos = "", .version = site.version};
    const auto list = [](std::string& names, const std::string& name) {
      names += (names.empty() ? "" : ",") + name;
    };
    for (std::uint32_t i = 0; i < site.tres.size(); ++i) list(made.tres, site.tres.name(TresId{i}));
    for (const auto& [key, value] : slurm::settings_of(config)) {
      made.settings.push_back(fmt::format("{}={}", key, value));
    }
    for (const Partition& each : site.partitions) {
      list(made.partitions, each.name);
      made.settings.push_back(fmt::format("partition.{}.PriorityTier={}", each.name, each.tier));
      made.settings.push_back(
          fmt::format("partition.{}.PriorityJobFactor={}", each.name, each.job_factor));
    }
    for (const Qos& each : site.qos) {
      list(made.qos, each.name);
      made.settings.push_back(fmt::format("qos.{}.Priority={}", each.name, each.priority));
      for (const std::string& limit : words_of(each.limits)) {
        made.settings.push_back(fmt::format("qos.{}.{}", each.name, limit));
      }
    }
    return made;
  }

  Lines words_of(const Limits& limits) const {
    Lines words;
    for (const auto& [kind, tres, value] : limits) {
      words.push_back(fmt::format("{}={}{}", limit_name(kind),
                                  is_per_tres(kind) ? site.tres.name(tres) + "=" : "", value));
    }
    return words;
  }

  Amounts listed(const TresAmounts& amounts, const TresAmounts& more = {}) const {
    Amounts list(site.tres.size());
    for (std::uint32_t i = 0; i < list.size(); ++i) list[i] = amounts[TresId{i}] + more[TresId{i}];
    return list;
  }

  void put_associations() {
    const ShareTree tree = slurm::configured_tree(config, site.associations);
    for (std::uint32_t id = 1; id < tree.size(); ++id) {
      const AssocId assoc{id};
      const std::string limits =
          fmt::format("{}", fmt::join(words_of(site.associations.rules(assoc).limits), " "));
      engine.put({{0, id, index(tree.parent[assoc]), id, tree.is_user[assoc], tree.shares[assoc],
                   tree.stored_order[assoc],
                   site.associations.inherited(assoc, &AssociationRules::priority).value_or(0),
                   limits.c_str()}});
    }
    for (std::uint32_t id = 0; id < site.usage.size(); ++id) {
      engine.set_usage({{.association = id, .usage = site.usage[AssocId{id}].raw}});
    }
  }

  void put_nodes() {
    for (std::uint32_t i = 0; i < site.nodes.size(); ++i) {
      const NodeKind& kind = site.nodes.kind_of(NodeId{i});
      const std::string features = fmt::format("{}", fmt::join(kind.features, ","));
      OwnNode node{{.id = i + 1,
                    .cpus = kind.cpus,
                    .features = features.c_str(),
                    .weight = kind.weight,
                    .cpus_per_core = kind.cpus_per_core,
                    .cpus_per_socket = kind.cpus_per_socket},
                   {},
                   listed(kind.gres, {{kCpuTres, kind.cpus}, {kMemoryTres, kind.memory}})};
      for (std::uint32_t k = 0; k < site.partitions.size(); ++k) {
        if (overlap({NodeId{i}, 1}, site.partitions[PartitionId{k}].nodes) > 0)
          node.in.push_back(k);
      }
      engine.put({node});
    }
  }

  /// The switches are a top one and its leaves.
  void put_cluster() {
    std::vector<OwnSwitch> switches(site.topologies.size());
    for (const Topology& topology : site.topologies) {
      for (const Switch& each : topology.switches) {
        if (each.children.empty()) switches.push_back({0, ranges_of(each.nodes)});
      }
    }
    engine.set_switches(switches);
    EXPECT_OK(fairwarp_set_licenses(engine, listed(site.licenses).data()));
    std::uint64_t id = 0;
    for (const Reservation& each : site.reservations) {
      engine.reserve({{0, ++id, epoch_seconds(each.during.begin), epoch_seconds(each.during.end),
                       each.period.count()},
                      ranges_of(each.nodes)});
    }
  }

  void add_request(const Submission& submission, OwnJob& job) const {
    const Request& request = site.requests[submission.request];
    const auto [per, mib] = request.memory;
    job.nodes = request.min_nodes;
    job.asks = {{.max_nodes = request.max_nodes,
                 .tasks = request.cpus / request.cpus_per_task,
                 .tasks_per_node = request.tasks_per_node,
                 .cpus_per_task = request.cpus_per_task,
                 .memory_per_node = per == Memory::Per::kNode ? mib : 0,
                 .memory_per_cpu = per == Memory::Per::kCpu ? mib : 0,
                 .features = request.features.c_str(),
                 .reservation = request.reservation ? index(*request.reservation) + 1 : 0,
                 .is_exclusive = request.is_exclusive ? 1U : 0U},
                listed(request.gres_per_node),
                listed(request.gres_per_task),
                listed(request.gres_per_job, request.licenses)};
    job.array = static_cast<std::uint64_t>(submission.number);
    job.throttle = submission.details->throttle;
    job.task_count = static_cast<std::uint32_t>(submission.tasks.size());
  }

  void add_holdings(const slurm::RunningJob& running, OwnJob& job) {
    job.association = index(running.submission.assoc);
    job.qos = index(running.qos);
    job.in = {index(running.partition)};
    job.start = epoch_seconds(running.start);
    const auto [ranges, shares] = keyed(running.allocation, snapshot.controller().live_site());
    job.on.clear();
    for (const auto [first, last] : ranges) job.on.push_back({first + 1, last + 1});
    for (const NodeShare& share : shares) {
      job.holds.push_back({share.cpus, listed(share.gres, {{kMemoryTres, share.memory}})});
    }
  }

  void put_job(std::size_t position) {
    const CapturedJob& captured = site.jobs[position];
    OwnJob job{{.id = static_cast<std::uint64_t>(captured.raw_number)}, {}};
    if (captured.state == JobState::kRunning) {
      job.state = FAIRWARP_RUNNING;
      job.end = epoch_seconds(captured.end);
      job.on = ranges_of(captured.nodes);
      if (has_requests_) {
        add_holdings(snapshot.controller().running().at(snapshot.key_of(position)), job);
      }
    }
    for (const slurm::Entry& entry : snapshot.entries(position)) {
      const QueueEntry facts = snapshot.controller().queue().scoring().queue_entry(entry);
      const slurm::Cause gate = entry.job->gate;
      const bool is_engines_to_judge =
          gate == slurm::Cause::kNone || gate == slurm::Cause::kReservation;
      job.state = is_engines_to_judge ? FAIRWARP_QUEUED : FAIRWARP_BLOCKED;
      job.qos = index(entry.qos);
      job.association = index(facts.assoc);
      job.submit = epoch_seconds(facts.submit);
      job.accrue = facts.accrue == kNever ? FAIRWARP_NEVER : epoch_seconds(facts.accrue);
      job.nodes = facts.nodes;
      job.cpus = facts.cpus;
      job.time_limit_minutes = facts.time_limit_minutes;
      job.priority = facts.fixed_priority;
      job.nice = facts.nice;
      job.site_factor = facts.site;
      job.in.push_back(index(facts.partition));
      job.amounts = listed(entry.needs->tres);
    }
    if (has_requests_) add_request(captured.submission, job);
    if (!job.in.empty() || !job.on.empty()) engine.put({job});
  }

  bool has_requests_;
};

TEST(LibraryOnGolden, HasTheFairshareOfTheViews) {
  for (const char* name : {"classic-corners", "fairtree-corners", "fairtree-corners-26.05"}) {
    Golden golden(name);
    ASSERT_GT(golden.site.associations.size(), 10);
    for (std::uint32_t id = 1; id < golden.site.associations.size(); ++id) {
      EXPECT_EQ(golden.engine.usage({id}).front().fairshare,
                golden.snapshot.controller().fairshare(AssocId{id}))
          << name << ", association " << id;
    }
  }
}

TEST(LibraryOnGolden, HasThePrioritiesAndFactorsThatSprioPrinted) {
  for (const char* name : {"multifactor-all", "multifactor-all-26.05"}) {
    const Golden golden(name);
    std::vector<fairwarp_factors> factors;
    const std::vector<fairwarp_entry> entries = golden.engine.rank(golden.now, 1000, &factors);
    const std::vector<Lines> rows = golden.answers("sprio-l.txt");
    ASSERT_GT(rows.size(), 20);
    for (const Lines& row : std::span(rows).subspan(1)) {
      SCOPED_TRACE(fmt::format("{}, job {} in {}", name, row[0], row[1]));
      const auto entry = std::ranges::find_if(entries, [&](const fairwarp_entry& each) {
        return std::to_string(each.job) == row[0] &&
               golden.site.partitions[PartitionId{each.partition}].name == row[1];
      });
      ASSERT_NE(entry, entries.end());
      const auto shown = [&](const char* column) {
        return std::stod(row[std::ranges::find(rows[0], column) - rows[0].begin()]);
      };
      // sprio rounds the sum that the controller truncates.
      EXPECT_NEAR(entry->priority + 0.5, shown("PRIORITY"), 0.5);
      const fairwarp_factors& own = factors[entry - entries.begin()];
      for (const auto& [column, value] : {std::pair{"AGE", own.age},
                                          {"ASSOC", own.association},
                                          {"FAIRSHARE", own.fairshare},
                                          {"JOBSIZE", own.job_size},
                                          {"QOS", own.qos}}) {
        EXPECT_NEAR(value, shown(column), 0.5) << column;
      }
    }
  }
}

TEST(LibraryOnGolden, HasTheOrderOfTheViews) {
  for (const char* name : {"multifactor-all", "frozen-whole-node", "frozen-shared-node-26.05"}) {
    Golden golden(name);
    Lines expected;
    Lines order = golden.engine.order(golden.now);
    for (const slurm::Entry& entry : golden.snapshot.order()) {
      // The views size an exclusive job for each partition. Like Slurm's, ours has one count of
      // CPUs.
      if (entry.needs->is_whole && entry.job->entries > 1) {
        const std::string job = fmt::format("{}/", entry.job->submission.number);
        std::erase_if(order, [&](const std::string& line) { return line.starts_with(job); });
        continue;
      }
      expected.push_back(fmt::format("{}/{} {}", entry.job->submission.number,
                                     index(entry.partition()), entry.priority));
    }
    ASSERT_GT(expected.size(), 20);
    EXPECT_EQ(order, expected) << name;
  }
}

TEST(LibraryOnGolden, PlansTheStartsAndNodesThatTheControllerDid) {
  for (const char* name : {"frozen-whole-node", "frozen-whole-node-26.05"}) {
    const Golden golden(name);
    const LocalTime clock(golden.site.time_zone);
    Lines expected;
    for (const Lines& row : golden.answers("plan.txt")) {
      if (row.size() < 3) continue;
      expected.push_back(fmt::format("{}/0 {}", row[0], epoch_seconds(*clock.parse(row[2]))));
      // Such as n3, or n[1,3-8].
      std::istringstream runs(row.size() > 3 ? row[3].substr(row[3][1] == '[' ? 2 : 1) : "");
      for (std::string run; std::getline(runs, run, ',');) {
        expected.back() +=
            fmt::format(" {}-{}", std::stoi(run), std::stoi(run.substr(run.find('-') + 1)));
      }
    }
    ASSERT_GT(expected.size(), 10);
    Lines planned = golden.engine.plan(golden.now);
    std::ranges::sort(planned);
    std::ranges::sort(expected);
    EXPECT_EQ(planned, expected) << name;
  }
}

TEST(LibraryOnGolden, HasThePlansAndReasonsOfTheViewsOnSharedNodes) {
  for (const char* name : {"frozen-shared-node", "frozen-shared-node-26.05",
                           "frozen-shared-node-seed2-26.05", "frozen-whole-node"}) {
    EXPECT_TRUE(Golden(name, true).expect_plan_of_views().contains("Resources")) << name;
  }
}

TEST(LibraryOnGolden, HasTheReasonsOfTheViewsAtLimits) {
  for (const char* name : {"limits-reasons", "limits-reasons-26.05"}) {
    EXPECT_GE(Golden(name, true).expect_plan_of_views().size(), 16) << name;
  }
}

using LibraryOnEditedGolden = InputFiles;

/// No capture has these, so they are added to one, with two idle nodes.
TEST_F(LibraryOnEditedGolden, HasThePlansOfTheViewsWithLicencesReservationsSwitchesAndArrays) {
  std::filesystem::copy("tests/data/golden/frozen-shared-node-26.05", folder);
  write(bytes_in(folder / "slurm.conf") +
            "NodeName=n[11-12] CPUs=8 RealMemory=16000 Features=ib\n"
            "Licenses=solver:3\nTopologyPlugin=topology/tree\n",
        "slurm.conf");
  write(
      "SwitchName=a Nodes=n[1,3,5,7,9,11]\nSwitchName=b Nodes=n[2,4,6,8,10,12]\n"
      "SwitchName=top Switches=a,b\n",
      "topology.conf");
  write(
      "ReservationName=own StartTime=2026-12-25T15:00:00 EndTime=2026-12-25T17:00:00 Nodes=n12 "
      "Users=u3\nReservationName=later StartTime=2026-12-25T18:00:00 "
      "EndTime=2026-12-25T20:00:00 Nodes=n[5-6] Users=u3 Flags=DAILY\n",
      "scontrol-reservation.txt");
  std::string jobs = bytes_in(folder / "scontrol-job.txt");
  for (const auto& [id, more] : {std::pair{"60", "Licenses=solver:2"},
                                 {"61", "Licenses=solver:2"},
                                 {"62", "Reservation=own"},
                                 {"63", "Reservation=later"},
                                 {"64 ArrayJobId=64 ArrayTaskId=1-9%2", ""},
                                 {"65", "Features=ib"}}) {
    jobs += fmt::format(
        "JobId={} JobName=wrap UserId=u3(60003) Account=a2 JobState=PENDING TimeLimit=00:10:00 "
        "SubmitTime=2026-12-25T15:01:43 AccrueTime=2026-12-25T15:01:43 Partition=batch NumNodes=1 "
        "NumCPUs=2 NumTasks=2 MinMemoryCPU=1000M {} Contiguous=0 WorkDir=/tmp\n",
        id, more);
  }
  write(jobs, "scontrol-job.txt");

  Golden golden(folder, true);
  ASSERT_EQ(golden.site.topologies.at(0).switches.size(), 3);
  const std::set<std::string> reasons = golden.expect_plan_of_views();
  for (const char* reason : {"None", "Licenses", "Reservation", "JobArrayTaskLimit"}) {
    EXPECT_TRUE(reasons.contains(reason)) << fmt::format("{} is not among {}", reason, reasons);
  }
}

}  // namespace
}  // namespace fairwarp::testing
