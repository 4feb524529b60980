#include "host/formats/slurm/queue/sbatch_words.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <optional>

#include "host/formats/slurm/queue/job_notices.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/input_error.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

// Options as `long/letter`. After `=` a value must follow, and after `?` one may be attached.

constexpr std::string_view kModelledSbatchOptions =
    "account/A= array/a= begin/b= constraint/C= contiguous core-spec/S= cores-per-socket= "
    "cpus-per-gpu= cpus-per-task/c= deadline= dependency/d= exclude/x= exclusive? "
    "extra-node-info/B= gid= gpus/G= gpus-per-node= gpus-per-socket= gpus-per-task= gres= "
    "gres-flags= hint= hold/H job-name/J= kill-on-invalid-dep= licenses/L= mem= mem-per-cpu= "
    "mem-per-gpu= mincpus= nice? nodelist/w= nodes/N= ntasks/n= ntasks-per-core= ntasks-per-gpu= "
    "ntasks-per-node= ntasks-per-socket= oversubscribe/s partition/p= prefer= qos/q= reservation= "
    "segment= "
    "sockets-per-node= spread-job switches= tasks-per-node= threads-per-core= time/t= time-min= "
    "tmp= tres-per-task= uid= use-min-nodes wrap=";

constexpr std::string_view kUnmodelledSbatchOptions =
    "bb= bbf= cluster-constraint= clusters/M= consolidate-segments delay-boot= extra= nodefile/F= "
    "overcommit/O priority= reboot resources= resv-ports? spread-segments "
    "thread-spec=";

/// They cannot change when or where a job starts.
constexpr std::string_view kHarmlessSbatchOptions =
    "acctg-freq= batch= chdir/D= comment= container= container-id= container-type= cpu-freq= "
    "distribution/m= "
    "error/e= export= export-file= get-user-env? gpu-bind= gpu-freq= help/h ignore-pbs "
    "input/i= "
    "mail-type= mail-user= mcs-label= mem-bind= mem-update= network= "
    "no-kill/k? "
    "no-requeue oom-kill-step? open-mode= output/o= parsable power= profile= propagate? quiet/Q "
    "requeue? signal= stepmgr test-only tres-bind= usage verbose/v version/V wait/W "
    "wait-all-nodes= wckey=";

constexpr std::array<std::string_view, 3> kSbatchMemoryOptions{"mem", "mem-per-cpu", "mem-per-gpu"};

const SbatchOption& long_sbatch_option(std::string_view name) {
  std::vector<std::string_view> all;
  std::vector<std::string_view> completions;
  for (const SbatchOption& option : known_sbatch_options()) {
    if (option.name == name) return option;
    all.push_back(option.name);
    if (!name.empty() && option.name.starts_with(name)) completions.push_back(option.name);
  }
  if (completions.size() == 1) return long_sbatch_option(completions.front());
  const std::string word = excerpt("--" + std::string(name));
  if (completions.empty()) {
    throw InputError(
        fmt::format("sbatch has no option {}; try --{}", word, nearest_word(name, all)));
  }
  throw InputError(fmt::format("{} may be --{}", word, fmt::join(completions, " or --")));
}

const SbatchOption& short_sbatch_option(char letter) {
  const auto found = std::ranges::find(known_sbatch_options(), letter, &SbatchOption::letter);
  if (found != known_sbatch_options().end()) return *found;
  throw InputError(fmt::format("sbatch has no option {}; long options begin with --",
                               excerpt(std::string{'-', letter})));
}

/// Takes the value off the front of `rest` if the option needs one and has none attached.
void set_sbatch_option(const SbatchOption& option, std::optional<std::string_view> value,
                       std::span<const std::string>& rest, SbatchWords& words) {
  if (value && !option.takes_value) {
    throw InputError(fmt::format("--{} takes no value", option.name));
  }
  if (!value && option.needs_value) {
    if (rest.empty()) throw InputError(fmt::format("--{} needs a value", option.name));
    value = rest.front();
    rest = rest.subspan(1);
  }
  const std::string name(option.name == "tasks-per-node" ? "ntasks-per-node" : option.name);
  words.options[name] = value.value_or("");
}

/// One word of letters, such as `-HN2`.
void set_short_sbatch_options(std::string_view letters, std::span<const std::string>& rest,
                              SbatchWords& words) {
  while (!letters.empty()) {
    const SbatchOption& option = short_sbatch_option(letters.front());
    letters.remove_prefix(1);
    if (option.takes_value && !letters.empty()) {
      return set_sbatch_option(option, letters, rest, words);
    }
    set_sbatch_option(option, std::nullopt, rest, words);
  }
}

std::ptrdiff_t count_memory_options(const SbatchWords& words) {
  return std::ranges::count_if(kSbatchMemoryOptions,
                               [&](std::string_view name) { return words.has(name); });
}

/// Adds to `words`, and returns the first word after the options.
std::string_view take_sbatch_options(std::span<const std::string> rest, SbatchWords& words) {
  while (!rest.empty() && rest.front().starts_with('-') && rest.front() != "-") {
    const std::string_view word = rest.front();
    rest = rest.subspan(1);
    if (word == "--") break;
    if (!word.starts_with("--")) {
      set_short_sbatch_options(word.substr(1), rest, words);
    } else if (const std::size_t equals = word.find('='); equals == std::string_view::npos) {
      set_sbatch_option(long_sbatch_option(word.substr(2)), std::nullopt, rest, words);
    } else {
      set_sbatch_option(long_sbatch_option(word.substr(2, equals - 2)), word.substr(equals + 1),
                        rest, words);
    }
  }
  if (count_memory_options(words) > 1) {
    throw InputError("--mem, --mem-per-cpu and --mem-per-gpu exclude one another; keep one");
  }
  if (rest.empty()) return {};
  if (rest.front() == ":" || same_word(rest.front(), "hetjob")) {
    throw InputError("a heterogeneous job cannot be tried as a whole; try each part on its own");
  }
  return rest.front();
}

SbatchWords read_sbatch_directives(const std::string& script) {
  constexpr std::string_view kDirective = "#SBATCH";
  LineReader reader(script);
  if (!reader.next().value_or("").starts_with("#!")) {
    reader.reject_file("this is not a batch script: its first line must begin with #!");
  }
  SbatchWords directives;
  while (const auto line = reader.next()) {
    if (!trimmed(*line).empty() && !trimmed(*line).starts_with('#')) break;
    if (!line->starts_with(kDirective)) continue;
    try {
      const auto arguments = split_command_line(line->substr(kDirective.size()));
      if (const auto stray = take_sbatch_options(arguments, directives); !stray.empty()) {
        throw InputError(fmt::format("expected an option, but found {}", excerpt(stray)));
      }
      for (const auto& [name, value] : parse_sbatch_words(arguments).options) {
        directives.origins[name] = fmt::format("{}:{}: ", reader.name(), reader.line_number());
      }
    } catch (const InputError& error) {
      reader.reject_line(error.what());
    }
  }
  return directives;
}

}  // namespace

std::string SbatchWords::described(std::string_view name) const {
  const auto origin = origins.find(name);
  return fmt::format("{}--{}", origin == origins.end() ? "" : origin->second, name);
}

const std::vector<SbatchOption>& known_sbatch_options() {
  static const auto options = [] {
    std::vector<SbatchOption> all;
    for (const auto list :
         {kModelledSbatchOptions, kUnmodelledSbatchOptions, kHarmlessSbatchOptions}) {
      for (const std::string_view item : read_list(list, ' ')) {
        const std::size_t slash = item.find('/');
        all.push_back({item.substr(0, item.find_first_of("/=?")),
                       slash == std::string_view::npos ? '\0' : item[slash + 1],
                       item.ends_with('='), item.ends_with('=') || item.ends_with('?'),
                       list == kModelledSbatchOptions, list == kUnmodelledSbatchOptions});
      }
    }
    return all;
  }();
  return options;
}

std::vector<std::string> split_command_line(std::string_view line) {
  std::vector<std::string> words;
  for (line = trimmed(line); !line.empty() && line.front() != '#'; line = trimmed(line)) {
    std::string& word = words.emplace_back();
    char quote = '\0';
    for (; !line.empty() && (quote != '\0' || !trimmed(line.substr(0, 1)).empty());
         line.remove_prefix(1)) {
      const char letter = line.front();
      if (letter == '\\' && quote != '\'' && line.size() > 1) {
        line.remove_prefix(1);
        word += line.front();
      } else if (quote == '\0' ? letter == '"' || letter == '\'' : letter == quote) {
        quote = quote == '\0' ? letter : '\0';
      } else {
        word += letter;
      }
    }
    if (quote != '\0')
      throw InputError(fmt::format("the quote in {} is not closed", excerpt(word)));
  }
  return words;
}

SbatchWords parse_sbatch_words(std::span<const std::string> arguments) {
  SbatchWords words;
  words.script = take_sbatch_options(arguments, words);
  return words;
}

void add_script_options(SbatchWords& words) {
  if (words.script.empty()) return;
  if (words.has("wrap")) {
    throw InputError(
        fmt::format("--wrap takes no script, but {} follows; put the command in quotes",
                    excerpt(words.script)));
  }
  SbatchWords directives = read_sbatch_directives(words.script);
  if (count_memory_options(words) > 0) {
    for (const std::string_view name : kSbatchMemoryOptions) {
      directives.options.erase(std::string(name));
    }
  }
  std::erase_if(directives.origins, [&](const auto& origin) { return words.has(origin.first); });
  words.origins = std::move(directives.origins);
  words.options.merge(directives.options);
}

void notify_unmodelled_options(const SbatchWords& words, const Notify& notify) {
  for (const auto& [name, value] : words.options) {
    if (long_sbatch_option(name).is_unmodelled ||
        (name == "exclusive" && !value.empty() && !same_word(value, "user"))) {
      notify(fmt::format("--{} is not modelled, so the job is planned without it",
                         name == "exclusive" ? "exclusive with a value" : name));
    } else if (name == "licenses" && value.find('|') != std::string::npos) {
      notify("a choice of licences is not modelled: the first is taken");
    } else if (name == "constraint" && has_sets_or_counts(value)) {
      notify(std::string(kSetsAndCounts));
    }
  }
}

}  // namespace fairwarp
