// A captured site, sent through fairwarp.h, gives the answers of its controller and of the views.

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "host/formats/slurm/read_site.hpp"
#include "host/text/values/local_time.hpp"
#include "scheduler/slurm/config/settings.hpp"
#include "scheduler/slurm/priority/configured_tree.hpp"
#include "scheduler/slurm/views/snapshot.hpp"
#include "tests/apps/library/engine.hpp"

namespace fairwarp::testing {
namespace {

class Golden {
 public:
  explicit Golden(const std::string& name) : folder("tests/data/golden/" + name) {
    put_associations();
    put_nodes();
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

  std::filesystem::path folder;
  Execution execution;
  Site site = read_site(find_site_files(folder),
                        {Need::kRequired, Need::kRequired, Need::kIfPresent}, execution.notify);
  slurm::Config config =
      slurm::configure(site, slurm::release_of(site.version), {}, execution.notify);
  slurm::Snapshot snapshot{site, config, execution, *site.captured_at};
  std::int64_t now = epoch_seconds(*site.captured_at);
  Engine engine{rules()};

 private:
  Rules rules() const {
    Rules made{.partitions = "", .qos = "", .tres = "cpu,mem,gres/gpu", .version = site.version};
    const auto list = [](std::string& names, const std::string& name) {
      names += (names.empty() ? "" : ",") + name;
    };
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
    }
    return made;
  }

  std::uint64_t gpus_in(const TresAmounts& amounts) const {
    const std::optional<TresId> gpu = site.tres.find("gres/gpu");
    return gpu ? amounts[*gpu] : 0;
  }

  void put_associations() {
    const ShareTree tree = slurm::configured_tree(config, site.associations);
    for (std::uint32_t id = 1; id < tree.size(); ++id) {
      const AssocId assoc{id};
      engine.put({{0, id, index(tree.parent[assoc]), id, tree.is_user[assoc], tree.shares[assoc],
                   tree.stored_order[assoc],
                   site.associations.inherited(assoc, &AssociationRules::priority).value_or(0)}});
    }
    for (std::uint32_t id = 0; id < site.usage.size(); ++id) {
      engine.set_usage({{.association = id, .usage = site.usage[AssocId{id}].raw}});
    }
  }

  /// Node n1 has id 1.
  void put_nodes() {
    for (std::uint32_t i = 0; i < site.nodes.size(); ++i) {
      const NodeKind& kind = site.nodes.kind_of(NodeId{i});
      OwnNode node{
          {.id = i + 1, .cpus = kind.cpus}, {}, {kind.cpus, kind.memory, gpus_in(kind.gres)}};
      for (std::uint32_t k = 0; k < site.partitions.size(); ++k) {
        if (overlap({NodeId{i}, 1}, site.partitions[PartitionId{k}].nodes) > 0)
          node.in.push_back(k);
      }
      engine.put({node});
    }
  }

  void put_job(std::size_t position) {
    const CapturedJob& captured = site.jobs[position];
    OwnJob job{{.id = static_cast<std::uint64_t>(captured.raw_number)}, {}};
    if (captured.state == JobState::kRunning) {
      job.state = FAIRWARP_RUNNING;
      job.end = epoch_seconds(captured.end);
      for (const NodeRun run : captured.nodes) {
        job.on.push_back({run.begin_index() + 1, run.end_index()});
      }
      return engine.put({job});
    }
    for (const slurm::Entry& entry : snapshot.entries(position)) {
      const QueueEntry facts = snapshot.controller().queue().scoring().queue_entry(entry);
      job.state = entry.job->gate == slurm::Cause::kNone ? FAIRWARP_QUEUED : FAIRWARP_BLOCKED;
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
      const TresAmounts& tres = entry.needs->tres;
      job.amounts = {tres[kCpuTres], tres[kMemoryTres], gpus_in(tres)};
    }
    if (!job.in.empty()) engine.put({job});
  }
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

}  // namespace
}  // namespace fairwarp::testing
