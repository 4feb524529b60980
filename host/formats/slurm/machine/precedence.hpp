#pragma once

#include <string_view>

namespace fairwarp {

/// Which goes first where slurm.conf and what scontrol printed differ.
enum class Precedence {
  kSlurmConf,   ///< for a replay, since slurm.conf is what a user edits to try a change
  kController,  ///< for the queue, which runs under what the controller holds
};

/// How a notice of a difference ends.
inline std::string_view what_is_followed(Precedence precedence) {
  return precedence == Precedence::kController ? "the controller is followed"
                                               : "a replay follows slurm.conf";
}

}  // namespace fairwarp
