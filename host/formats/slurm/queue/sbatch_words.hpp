#pragma once

// sbatch's command line as words, before anything is looked up in a site.

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/formats/slurm/scontrol_records.hpp"
#include "kernels/core/notify.hpp"

namespace fairwarp {

struct SbatchOption {
  std::string_view name;
  char letter = '\0';
  bool needs_value = false;
  bool takes_value = false;
  /// An option that is neither cannot change when or where a job starts.
  bool is_modelled = false;
  bool is_unmodelled = false;
};

const std::vector<SbatchOption>& known_sbatch_options();

struct SbatchWords {
  /// Values by the option's long name, without dashes. One that takes no value has an empty one.
  std::map<std::string, std::string, std::less<>> options;
  /// The first word after the options, or empty.
  std::string script;
  /// `file:line: ` for each option that the script gave.
  std::map<std::string, std::string, std::less<>> origins;

  bool has(std::string_view name) const { return options.contains(name); }
  /// Empty if the option was not given.
  std::string_view operator[](std::string_view name) const {
    return has(name) ? options.find(name)->second : std::string_view();
  }

  /// The value as `read` takes it, or `otherwise`. An InputError gets the option and the value.
  template <class Value, class Read>
  Value get_or(std::string_view name, Value otherwise, Read read) const {
    if_given(name, [&](std::string_view text) { otherwise = read(text); });
    return otherwise;
  }
  template <class Take>
  void if_given(std::string_view name, Take take) const {
    if (has(name)) read_value(described(name), (*this)[name], take);
  }
  /// Such as `job.sh:3: --time`.
  std::string described(std::string_view name) const;
};

/// Splits at blanks, minding quotes and backslashes, up to a word that begins with `#`. Throws
/// InputError for a quote that is not closed.
std::vector<std::string> split_command_line(std::string_view line);

/// Takes `-N2`, `-N 2`, `--nodes=2`, `--nodes 2` and unique abbreviations. The last of an option
/// counts. Throws InputError for an unknown option, and suggests the nearest.
SbatchWords parse_sbatch_words(std::span<const std::string> arguments);

/// Reads the script, and adds the options of its `#SBATCH` lines that the command line did not set.
/// Like sbatch, it stops at the first command.
void add_script_options(SbatchWords& words);

/// One notice for each option that would change the schedule but is not modelled.
void notify_unmodelled_options(const SbatchWords& words, const Notify& notify);

}  // namespace fairwarp
