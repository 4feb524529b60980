#include "scheduler/maui/credentials.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "host/text/words.hpp"
#include "scheduler/maui/config/names.hpp"

namespace fairwarp::maui {
namespace {

void inherit_bounds(Bounds& own, const Bounds& usual) {
  for (std::size_t pool = 0; pool < own.size(); ++pool) {
    for (std::size_t limit = 0; limit < kLimits; ++limit) {
      if (own[pool][limit][index(Strictness::kSoft)] == 0) own[pool][limit] = usual[pool][limit];
    }
  }
}

void harden(Bounds& bounds) {
  for (auto& pool : bounds) {
    for (auto& levels : pool) levels[index(Strictness::kHard)] = levels[index(Strictness::kSoft)];
  }
}

/// A group that names the QOS goes before one that takes all.
std::uint32_t reservation_group_of(const std::string& qos, const Settings& settings) {
  const auto& groups = settings.reservation_groups;
  auto group = std::ranges::find_if(
      groups, [&](const auto& each) { return std::ranges::count(each.second.qos, qos) > 0; });
  if (group == groups.end()) {
    group = std::ranges::find_if(groups, [](const auto& each) { return each.second.qos.empty(); });
  }
  return static_cast<std::uint32_t>(std::distance(groups.begin(), group));
}

}  // namespace

std::string KnownCredential::label() const {
  return fmt::format("{} {}", kCredentialNouns[index(kind)], name);
}

Credentials::Credentials(const Settings& settings, const Workload& workload, const Notify& notify)
    : settings_(settings), site_(workload.site) {
  // A history calls the lack of a QOS by the name of the site's first, which Maui calls DEFAULT.
  const std::string& first = site_.qos.front().name;
  const bool is_configured = settings.credentials[index(CredentialKind::kQos)].contains(first);
  usual_qos_ = ensure(CredentialKind::kQos, is_configured ? first : "DEFAULT");
  for (const JobTable* jobs : {&workload.past, &workload.jobs}) {
    for (std::uint32_t job = 0; job < jobs->size(); ++job) add(*jobs, JobId{job});
  }

  std::set<std::pair<std::size_t, std::string>> met;
  for (const KnownCredential& each : known_) met.emplace(index(each.kind), lower_case(each.name));
  for (std::size_t kind = 0; kind < kCredentialKinds; ++kind) {
    for (const auto& [name, rules] : settings.credentials[kind]) {
      if (name == "default" || met.contains({kind, name})) continue;
      const CredentialId id = ensure(id_at<CredentialKind>(kind), rules.name);
      if (rules.is_from_setting && workload.jobs.size() > 0) {
        notify(option("set") + ": no job has the " + known_[id].label());
      }
    }
  }
}

void Credentials::add(const JobTable& jobs, JobId job) {
  const auto names = names_of(jobs, job);
  for (std::size_t kind = 0; kind < kCredentialKinds; ++kind) {
    if (names[kind] != nullptr) ensure(id_at<CredentialKind>(kind), *names[kind]);
  }
}

std::array<const std::string*, kCredentialKinds> Credentials::names_of(const JobTable& jobs,
                                                                       JobId job) const {
  const AssociationTree& tree = site_.associations;
  const AssocId user = jobs.assoc[job];
  const Request& request = site_.requests[jobs.request[job]];
  const std::string* const account =
      tree.parent(user) == kRootAssoc ? nullptr : &tree.account_of(user);
  const std::string& group = jobs.details_of(job).group;
  const QosId qos = request.qos.front();
  return {&tree.name(user), group.empty() ? account : &group, account,
          qos == QosId{0} ? nullptr : &site_.qos[qos].name,
          &site_.partitions[request.partitions.front()].name};
}

CredentialIds Credentials::of(const JobTable& jobs, JobId job) const {
  const auto names = names_of(jobs, job);
  CredentialIds ids{};
  for (std::size_t kind = 0; kind < kCredentialKinds; ++kind) {
    if (names[kind] != nullptr) ids[kind] = ids_[kind].at(*names[kind]);
  }
  CredentialId& qos = ids[index(CredentialKind::kQos)];
  for (const CredentialId other : ids) qos = qos == kSystem ? known_[other].qos : qos;
  if (qos == kSystem) qos = usual_qos_;
  return ids;
}

// NOLINTNEXTLINE(misc-no-recursion): once, since a QOS has no QDEF
CredentialId Credentials::ensure(CredentialKind kind, const std::string& name) {
  auto& ids = ids_[index(kind)];
  if (const auto known = ids.find(name); known != ids.end()) return known->second;
  // A history keeps a QOS in lower case, whatever a QDEF has.
  if (const std::string folded = lower_case(name); kind == CredentialKind::kQos && folded != name) {
    const CredentialId id = ensure(kind, folded);
    known_[id].name = name;
    return ids[name] = id;
  }
  KnownCredential credential = resolve(kind, name);
  if (!credential.default_qos.empty()) {
    credential.qos = ensure(CredentialKind::kQos, credential.default_qos);
  }
  known_.push_back(std::move(credential));
  return ids[name] = id_at<CredentialId>(known_.size() - 1);
}

KnownCredential Credentials::resolve(CredentialKind kind, const std::string& name) const {
  const auto rules_of = [&](const std::string& key) {
    const auto& configured = settings_.credentials[index(kind)];
    const auto found = configured.find(key);
    return found == configured.end() ? CredentialRules{} : found->second;
  };
  KnownCredential own{rules_of(lower_case(name)), kind};
  const CredentialRules usual = rules_of("default");
  own.name = name;
  if (own.scoring.goal.kind == ShareGoal::Kind::kNone) own.scoring.goal = usual.scoring.goal;
  if (own.scoring.priority == 0 && kind != CredentialKind::kQos) {
    own.scoring.priority = usual.scoring.priority;
  }
  if (own.default_qos.empty()) own.default_qos = usual.default_qos;
  inherit_bounds(own.bounds, usual.bounds);
  if (settings_.backfill == Settings::Backfill::kNone) {
    harden(own.bounds);
    harden(own.overrides);
  }
  own.reservation_group = reservation_group_of(lower_case(name), settings_);
  return own;
}

std::vector<Credential> Credentials::for_scoring() const {
  std::vector<Credential> credentials;
  credentials.reserve(known_.size());
  for (const KnownCredential& each : known_) credentials.push_back(each.scoring);
  return credentials;
}

}  // namespace fairwarp::maui
