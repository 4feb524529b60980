#pragma once

// What the fields of Slurm's output hold. Only fields that are known to be harmless keep their
// text, so one that a later Slurm adds cannot give a name away.

#include <functional>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "apps/cli/capture/anonymize/field_content.hpp"

namespace fairwarp {

class FieldRules {
 public:
  /// Keys stand between spaces, match in any letter case, and may have a `*`. The first rule wins.
  using Rule = std::pair<FieldContent, std::string_view>;

  FieldRules(std::initializer_list<Rule> rules) : rules_(rules) {}

  FieldContent content_of(std::string_view key);

 private:
  std::vector<Rule> rules_;
  std::map<std::string, FieldContent, std::less<>> found_;
};

/// Settings, nodes and their events, partitions, reservations and licences.
FieldRules machine_field_rules();
/// `scontrol show job`.
FieldRules job_field_rules();
/// The tables of sacctmgr, sshare, sprio and sacct, and the associations of assoc_mgr.
FieldRules accounting_field_rules();
/// scontrol prints text without quotes, so any `Key=value` after it may be a piece of that text.
/// These are the fields that it really prints there. Any other is left out.
FieldRules after_text_field_rules();

}  // namespace fairwarp
