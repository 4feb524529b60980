#include "scheduler/slurm/jobs/reason.hpp"

#include <array>

namespace fairwarp::slurm {
namespace {

constexpr std::array kCauseNames{"None",
                                 "Priority",
                                 "Resources",
                                 "",
                                 "Licenses",
                                 "ReqNodeNotAvail",
                                 "BadConstraints",
                                 "JobArrayTaskLimit",
                                 "PartitionDown",
                                 "PartitionInactive",
                                 "PartitionConfig",
                                 "PartitionTimeLimit",
                                 "PartitionNodeLimit",
                                 "MaxMemPerLimit",
                                 "AccountNotAllowed",
                                 "AccountNotAllowed",
                                 "QOSNotAllowed",
                                 "InvalidQOS",
                                 "InvalidAccount",
                                 "Reservation",
                                 "BeginTime",
                                 "Dependency",
                                 "DependencyNeverSatisfied",
                                 "JobHeldUser",
                                 "JobHeldAdmin",
                                 "DeadLine",
                                 "MaxArraySize",
                                 "MaxJobCount",
                                 "Blocked"};
static_assert(kCauseNames.size() == static_cast<std::size_t>(Cause::kBlocked) + 1);

}  // namespace

std::string reason_name(const Reason& reason, const TresCatalog& catalog) {
  if (reason.cause != Cause::kLimit) return kCauseNames[static_cast<std::size_t>(reason.cause)];
  const OwnedLimit& limit = reason.breach.limit;
  return limit_reason(limit.kind, limit.qos.has_value(), limit.tres, catalog);
}

}  // namespace fairwarp::slurm
