#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "host/workload/workload.hpp"
#include "scheduler/maui/config/settings.hpp"

namespace fairwarp::maui {

/// A user, group, account, QOS or class, with what it takes from DEFAULT filled in.
struct KnownCredential : CredentialRules {
  CredentialKind kind{};
  /// Of a QOS: its place among the reservation groups, or past them if it is in none.
  std::uint32_t reservation_group = 0;
  /// The QOS that `default_qos` names, or kSystem.
  CredentialId qos = kSystem;

  /// Such as `group atlas`.
  std::string label() const;
};

/// Those that the settings name, and those of a workload's jobs.
class Credentials {
 public:
  /// The settings and the site outlive it.
  Credentials(const Settings& settings, const Workload& workload, const Notify& notify);

  /// Takes in those of a job's credentials that are new.
  void add(const JobTable& jobs, JobId job);

  /// Of one of the workload's jobs, or of its past. The account serves as the group of a job that
  /// has none. A job that asks for no QOS takes the first QDEF of its other credentials.
  CredentialIds of(const JobTable& jobs, JobId job) const;

  const KnownCredential& operator[](CredentialId id) const { return known_[id]; }
  const KnownCredential& of(const Entry& job, CredentialKind kind) const {
    return known_[job.credentials[index(kind)]];
  }
  /// The first is kSystem.
  const Column<CredentialId, KnownCredential>& all() const { return known_; }
  std::vector<Credential> for_scoring() const;

 private:
  /// Null for one that the job lacks.
  std::array<const std::string*, kCredentialKinds> names_of(const JobTable& jobs, JobId job) const;
  CredentialId ensure(CredentialKind kind, const std::string& name);
  KnownCredential resolve(CredentialKind kind, const std::string& name) const;

  const Settings& settings_;
  const Site& site_;
  Column<CredentialId, KnownCredential> known_{KnownCredential{}};
  std::array<absl::flat_hash_map<std::string, CredentialId>, kCredentialKinds> ids_;
  CredentialId usual_qos_ = kSystem;
};

}  // namespace fairwarp::maui
