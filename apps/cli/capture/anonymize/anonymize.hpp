#pragma once

#include "apps/cli/capture/capture.hpp"

namespace fairwarp {

/// Replaces users, accounts, groups, their ids, and the names of jobs and reservations, alike in
/// all files and in their old order. Paths, commands, comments and addresses go. The names of the
/// cluster and its nodes, partitions, QOS, features and licences stay, and so does every figure.
void anonymize(Capture& capture);

}  // namespace fairwarp
