#include "tests/scheduler/slurm/timeline.hpp"

#include <fmt/format.h>

#include <numeric>
#include <set>
#include <stdexcept>

#include "host/text/words.hpp"
#include "scheduler/slurm/config/settings.hpp"

namespace fairwarp::slurm {
namespace {

std::string clock_text(Instant time) {
  const std::int64_t seconds = epoch_seconds(time);
  const std::string text = fmt::format("{}:{:02}", seconds / 3600, seconds / 60 % 60);
  return seconds % 60 == 0 ? text : fmt::format("{}:{:02}", text, seconds % 60);
}

std::string node_text(const Controller& controller, const NodeList& nodes) {
  std::string text;
  for (const auto [first, last] : controller.live_site().node_keys().ranges_of(nodes)) {
    text += fmt::format("{}{}", text.empty() ? "n" : ",", first + 1);
    if (last > first) text += fmt::format("-{}", last + 1);
  }
  return text;
}

template <class Id>
Id known(std::optional<Id> id) {
  if (!id) throw std::invalid_argument("the test names something that the site lacks");
  return *id;
}

}  // namespace

Config configured(Site& site, const Lines& settings, std::string_view version) {
  std::vector<Setting> pairs;
  for (const std::string& line : settings) {
    const std::size_t equals = line.find('=');
    pairs.push_back({line.substr(0, equals), line.substr(equals + 1)});
  }
  return configure(site, release_of(version), pairs, [](std::string_view) {});
}

Lines run_passes(Controller& controller, Instant now) {
  controller.end_grace_times(now);
  controller.admit(now);
  std::vector<JobStart> starts;
  if (controller.may_start_a_job()) controller.run_main_scheduler(now, kWholeQueue, starts);
  if (controller.may_start_a_job()) controller.run_backfill(now, starts);

  Lines lines;
  for (const JobStop& stop : std::exchange(controller.stops(), {})) {
    lines.push_back(fmt::format("{} {}", stop.job.value, ending_name(stop.ending)));
  }
  for (const JobStart& start : starts) {
    const NodeList& nodes = controller.running().at(start.job).allocation.nodes;
    lines.push_back(fmt::format("{} {} on {}", start.job.value,
                                start.backfilled ? "backfills" : "starts",
                                node_text(controller, nodes)));
  }
  return lines;
}

Lines plan_lines(Controller& controller, Instant now) {
  controller.admit(now);
  const CyclePlan plan = controller.plan(now, controller.queue().head(kWholeQueue));
  Lines lines;
  std::set<JobKey> planned;
  for (const auto& [key, prospect] : plan.jobs) {
    planned.insert(key);
    std::string& line = lines.emplace_back(std::to_string(key.value));
    if (prospect.started > 0) {
      line += prospect.started > 1 ? fmt::format(" starts {} tasks on", prospect.started)
                                   : " starts on";
    } else {
      line += " " + reason_name(prospect.reason, controller.site().tres);
      if (prospect.start != kNever) line += " " + clock_text(prospect.start);
    }
    if (!prospect.nodes.empty()) line += " " + node_text(controller, prospect.nodes);
  }
  for (const WaitingJob* const job : controller.all_waiting()) {
    if (planned.contains(job->id)) continue;
    lines.push_back(fmt::format("{} {}", job->id.value,
                                reason_name(controller.reason_of(*job), controller.site().tres)));
  }
  for (const auto& [key, time] : plan.preempted) {
    lines.push_back(fmt::format("{} is preempted at {}", key.value, clock_text(time)));
  }
  return lines;
}

void Timeline::begin(std::uint32_t nodes, const Lines& settings, std::string_view version) {
  Site site;
  for (const char* name : {"gres/gpu:a", "gres/gpu:b", "license/cad"}) site.tres.add(name);
  site.nodes.kinds.push_back(plain_node().kind);
  site.nodes.kind.assign(nodes, KindId{0});
  site.nodes.state.assign(nodes, NodeState::kUp);
  site.partitions.push_back({.name = "batch", .nodes = node_list(1, nodes)});
  const AssocId lab = site.associations.add_account("lab", kRootAssoc);
  site.associations.add_user("ann", lab);
  site.associations.add_user("bob", lab);
  site.associations.add_user("cy", site.associations.add_account("other", kRootAssoc));

  Lines all{"PriorityWeightAge=0", "PriorityWeightFairshare=0", "DefMemPerCPU=100"};
  all.insert(all.end(), settings.begin(), settings.end());
  Config config = configured(site, all, version);
  controller_ = std::make_unique<Controller>(std::move(site), std::move(config),
                                             Execution{.backend = GetParam(), .threads = 1});
  now_ = {};
}

void Timeline::at(int hours, int minutes, int seconds) {
  now_ = at_second((hours * 60 + minutes) * 60 + seconds);
}

NodeRecord Timeline::plain_node() {
  return {.kind = {.cpus = kCpus, .memory = 8000}, .partitions = {PartitionId{0}}};
}

void Timeline::put_node(std::uint32_t node, NodeRecord record) {
  controller().put_node(node - 1, std::move(record));
}

void Timeline::reserve(KeyRanges nodes, int from_minute, int to_minute, Reservation reservation,
                       ReservationId id) {
  reservation.during = {at_second(60 * from_minute), at_second(60 * to_minute)};
  controller().put_reservation(id, std::move(reservation), std::move(nodes));
}

TresId Timeline::tres(std::string_view name) const {
  return known(controller().site().tres.find(name));
}

AssocId Timeline::assoc(std::string_view name) const {
  const AssociationTree& tree = controller().site().associations;
  std::optional<AssocId> found;
  for (std::uint32_t i = 0; i < tree.size(); ++i) {
    if (tree.name(AssocId{i}) == name) found = AssocId{i};
  }
  return known(found);
}

Association Timeline::association(std::string_view name) const {
  const AssociationTree& tree = controller().site().associations;
  const AssocId id = assoc(name);
  return {.name = tree.name(id),
          .parent = tree.parent(id),
          .is_user = tree.is_user(id),
          .rules = tree.rules(id)};
}

void Timeline::put(const Association& association) {
  const AssocId id = assoc(association.name);
  controller().put_association(id, association, controller().live_site().user_of(id));
}

Submission Timeline::submission(std::uint32_t job, const Ask& ask) {
  const Site& site = controller().site();
  Request request = ask.request;
  for (const std::string& name : ask.partitions) {
    request.partitions.push_back(known(find_named(site.partitions, name)));
  }
  request.qos = {known(find_named(site.qos, ask.qos))};
  request.min_nodes = ask.nodes;
  request.cpus = std::max(ask.cpus, ask.nodes);
  request.is_exclusive = ask.cpus == 0;
  std::vector<std::uint32_t> tasks(ask.tasks);
  std::iota(tasks.begin(), tasks.end(), 0);
  return {.number = job,
          .tasks = std::move(tasks),
          .assoc = assoc(ask.user),
          .request = controller().add_request(request),
          .time_limit = std::chrono::minutes{ask.minutes},
          .submit = now_,
          .details = SharedDetails(ask.details)};
}

void Timeline::submit(std::uint32_t job, const Ask& ask) {
  controller().put_job({job}, submission(job, ask));
}

void Timeline::running(std::uint32_t job, std::uint32_t first_node, const Ask& ask) {
  KeyedAllocation held{nodes(first_node, first_node + ask.nodes - 1)};
  if (ask.cpus > 0) held.shares = {{.cpus = ask.cpus / ask.nodes, .memory = 100}};
  RunningJob record{
      .submission = submission(job, ask),
      .keyed = std::move(held),
      .tres = {{kCpuTres, ask.cpus > 0 ? ask.cpus : ask.nodes * kCpus}, {kNodeTres, ask.nodes}},
      .start = now_,
      .limit_ends = now_ + std::chrono::minutes{ask.minutes},
      .charged_until = now_};
  const Request& request = controller().site().requests[record.submission.request];
  record.partition = request.partitions.front();
  record.qos = request.qos.front();
  controller().put_running({job}, std::move(record), now_);
}

void Timeline::finish(std::uint32_t job, bool has_succeeded) {
  controller().finish({job}, has_succeeded, now_);
}

void Timeline::remove(std::uint32_t job) {
  const JobKey key{job};
  controller().remove_jobs({&key, 1});
}

}  // namespace fairwarp::slurm
