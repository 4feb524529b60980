#pragma once

#include <map>
#include <string>
#include <string_view>

namespace fairwarp {

/// New names that sort as the old ones did, because Fair Tree walks tied siblings in the order of
/// the database. So all names are shown to it first, then numbered, and only then replaced.
class Pseudonyms {
 public:
  enum class Kind { kUser, kAccount, kGroup, kJob, kReservation, kLabel, kUid, kGid };

  /// Until number() has been called, this only notes the name. `root`, id 0 and Slurm's words for
  /// no value stay as they are. Users and accounts are the same in any letter case.
  std::string of(Kind kind, std::string_view name);

  void number();

 private:
  /// By a key that sorts as the name does.
  std::map<Kind, std::map<std::string, std::string>> names_;
};

}  // namespace fairwarp
