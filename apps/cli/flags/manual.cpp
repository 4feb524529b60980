#include "apps/cli/flags/manual.hpp"

#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <functional>
#include <vector>

#include "apps/cli/flags/subcommands.hpp"

namespace fairwarp {
namespace {

/// Is given a command, and the words that name it.
using VisitCommand = std::function<void(const CLI::App&, const std::string&)>;

/// As `--help` lists them. What has no group is hidden.
std::vector<const CLI::App*> listed_subcommands(const CLI::App& command) {
  return command.get_subcommands([](const CLI::App* each) { return !each->get_group().empty(); });
}

std::vector<const CLI::Option*> listed_options(const CLI::App& command) {
  return command.get_options([](const CLI::Option* each) { return !each->get_group().empty(); });
}

void walk_commands(const CLI::App& command, const std::string& words, const VisitCommand& visit) {
  visit(command, words);
  for (const CLI::App* each : listed_subcommands(command)) {
    walk_commands(*each, words + " " + each->get_name(), visit);
  }
}

void walk_commands(const VisitCommand& visit) {
  CLI::App app;
  define_command_line(app, say_nothing);
  walk_commands(app, app.get_name(), visit);
}

std::vector<std::string> spellings_of(const CLI::Option& option) {
  std::vector<std::string> flags;
  for (const std::string& name : option.get_snames()) flags.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) flags.push_back("--" + name);
  return flags;
}

bool takes_a_value(const CLI::Option& option) {
  return option.get_items_expected_max() > 0;
}

/// The words between the braces of a type such as `NAME:{auto,cpu}`, with spaces between.
std::string choices_of(const CLI::Option& option) {
  const std::string type = option.get_type_name();
  const std::size_t open = type.find('{');
  if (open == std::string::npos) return "";
  return absl::StrReplaceAll(type.substr(open + 1, type.find('}') - open - 1), {{",", " "}});
}

/// Text that roff shows as it is, whatever its lines begin with.
std::string as_roff(const std::string& text) {
  return "\\&" +
         absl::StrReplaceAll(text, {{"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}, {"\n", "\n\\&"}});
}

std::string man_item(const CLI::Option& option) {
  const std::vector<std::string> flags = spellings_of(option);
  const std::string value = flags.empty() ? option.get_name() : option.get_type_name();
  const std::string usual = option.get_default_str();
  return fmt::format(".TP\n\\fB{}\\fR{}\\fI{}\\fR\n{}\n", as_roff(absl::StrJoin(flags, ", ")),
                     flags.empty() ? "" : " ", as_roff(takes_a_value(option) ? value : ""),
                     as_roff(option.get_description() + (usual.empty() ? "" : " [" + usual + "]")));
}

constexpr std::string_view kManHead = R"(.nh
.ad l
.SH NAME
fairwarp \- the scheduling kernel of a batch system
.SH SYNOPSIS
.B fairwarp
.I command
.RI [ options ]
.SH DESCRIPTION
fairwarp shows a cluster's queue as its scheduler sees it, and replays workloads under other rules.
Results go to standard output, and warnings and errors to standard error.
Defaults are in brackets.
.SH COMMANDS
)";

constexpr std::string_view kManTail = R"(.SH EXIT STATUS
0 is success, 2 is bad input or usage, and 1 is any other failure.
.SH FILES
These are under the prefix of the installation.
.TP
.I share/fairwarp/sites
Example sites, for \fB\-\-site\fR.
.TP
.I share/doc/fairwarp
The manual.
.TP
.I include/fairwarp.h
The C interface.
)";

/// It follows _fairwarp_words and _fairwarp_values. Where it offers nothing, bash offers files.
constexpr std::string_view kCompleter = R"sh(
_fairwarp() {
  local command=fairwarp current=${COMP_WORDS[COMP_CWORD]} flag=${COMP_WORDS[COMP_CWORD-1]} word words
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    _fairwarp_words "$command $word" && command+=" $word"
  done
  # bash splits --flag=value into three words.
  if [[ $current == = ]]; then
    current=
  elif [[ $flag == = ]]; then
    flag=${COMP_WORDS[COMP_CWORD-2]}
  fi
  if ! _fairwarp_values "$command $flag"; then
    _fairwarp_words "$command"
    [[ $current == -* ]] && words=${words#*|} || words=${words%|*}
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
complete -o default -F _fairwarp fairwarp
)sh";

std::string bash_lookup(std::string_view name, std::string_view cases) {
  return fmt::format("\n{}() {{\n  case $1 in\n{}    *) return 1 ;;\n  esac\n}}\n", name, cases);
}

}  // namespace

std::string man_page() {
  std::string commands;
  walk_commands([&](const CLI::App& command, const std::string& words) {
    commands += fmt::format(".SS {}\n{}.\n", words, as_roff(command.get_description()));
    for (const CLI::Option* option : listed_options(command)) {
      if (option != command.get_help_ptr() || command.get_parent() == nullptr) {
        commands += man_item(*option);
      }
    }
    commands += fmt::format(".PP\n.nf\n{}\n.fi\n", as_roff(command.get_footer()));
  });
  return fmt::format(".TH FAIRWARP 1 \"\" \"fairwarp {}\"\n{}{}{}", FAIRWARP_VERSION, kManHead,
                     commands, kManTail);
}

std::string bash_completion() {
  std::string words_cases;
  std::string values_cases;
  walk_commands([&](const CLI::App& command, const std::string& words) {
    std::vector<std::string> subcommands;
    for (const CLI::App* each : listed_subcommands(command))
      subcommands.push_back(each->get_name());
    std::vector<std::string> flags;
    for (const CLI::Option* option : listed_options(command)) {
      for (const std::string& flag : spellings_of(*option)) {
        flags.push_back(flag);
        if (!takes_a_value(*option)) continue;
        values_cases +=
            fmt::format("    '{} {}') words='{}' ;;\n", words, flag, choices_of(*option));
      }
    }
    words_cases += fmt::format("    '{}') words='{}|{}' ;;\n", words,
                               absl::StrJoin(subcommands, " "), absl::StrJoin(flags, " "));
  });
  return fmt::format("# Completion of fairwarp for bash, generated from its flags.\n{}{}{}",
                     bash_lookup("_fairwarp_words", words_cases),
                     bash_lookup("_fairwarp_values", values_cases), kCompleter);
}

}  // namespace fairwarp
