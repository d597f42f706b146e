#include "cli/help.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "lib/text/strings.hpp"
#include "store/base/vector_of.hpp"

namespace omnigraph::cli {
namespace {

constexpr std::size_t flag_column = 30;
constexpr std::size_t command_column = 20;
constexpr std::size_t family_column = 51;
constexpr std::array<std::string_view, 6> main_commands{
    "import", "commit changes", "changes poll", "changes baseline", "log", "diff"};

struct HelpSection {
  std::string_view heading;
  std::string_view names;  ///< Empty for all that no other section has.
};
constexpr std::array<HelpSection, 3> help_sections{{
    {"Read and review", "show history blame sql ui changes commit export snapshot"},
    {"Write", "init load mutate schema branch tag rewrite"},
    {"Operate", ""},
}};

constexpr std::array<std::pair<int, std::string_view>, 10> exit_meanings{{
    {0, "success"},
    {1, "bad input, something not found, or an I/O error"},
    {2, "bad usage"},
    {3, "a cursor, page token or start was rejected"},
    {4, "the branch's head is not the expected commit"},
    {5, "a conflict, or a commit that has no diff"},
    {6, "a gap: cleanup has reclaimed what was asked for"},
    {7, "a check said no"},
    {8, "the handler failed"},
    {75, "busy: try again"},
}};

std::string option_lists(const CommandTree& info) {
  std::string out;
  for (const auto& [heading, options] : option_groups(info)) {
    if (heading == unlisted_heading) continue;
    out += fmt::format("\n{}:\n", heading);
    for (const Option* option : options)
      out += hanging("  " + spelling_of(*option), flag_column, description_of(*option));
  }
  return out;
}

std::string with_examples(std::span<const CommandTree* const> leaves) {
  std::string out;
  for (const CommandTree* leaf : leaves) {
    out += hanging(fmt::format("  {}", leaf->path), command_column, leaf->summary);
    out += fmt::format("{:{}}$ omnigraph {}\n", "", command_column, leaf->notes.examples.at(0));
  }
  return out;
}

const HelpSection& section_of(const CommandTree& info) {
  return *std::ranges::find_if(help_sections, [&](const HelpSection& section) {
    return section.names.empty() || std::ranges::count(split(section.names, ' '), info.path) > 0;
  });
}

// The main commands in full, and then a line for each other command or group of them.
std::string program_commands(const CommandTree& program) {
  const std::vector<const CommandTree*> leaves = leaves_of(program);
  std::string out =
      "\nMain commands:\n" + with_examples(std::span{leaves}.first(main_commands.size()));
  for (const HelpSection& section : help_sections) {
    out += fmt::format("\n{}:\n", section.heading);
    for (const CommandTree& child : program.children) {
      if (&section_of(child) != &section || std::ranges::count(main_commands, child.path) > 0)
        continue;
      const auto names = vector_of(child.children, &CommandTree::name);
      out +=
          hanging(fmt::format("  {}{}{}", child.path, names.empty() ? "" : " ", joined(names, "|")),
                  family_column, child.summary);
    }
  }
  return out;
}

}  // namespace

std::string invocation_of(const CommandEntry& entry) {
  return entry.path.empty() ? "omnigraph" : fmt::format("omnigraph {}", entry.path);
}

std::string hanging(const std::string& lead, std::size_t margin, std::string_view text,
                    std::size_t width) {
  std::string out;
  std::string line = lead;
  if (!lead.empty() && lead.size() + 2 > margin) out = std::exchange(line, "") + "\n";
  line.resize(margin, ' ');
  for (const std::string& word : split(text, ' ')) {
    if (line.size() > margin && line.size() + 1 + word.size() > width)
      out += std::exchange(line, std::string(margin, ' ')) + "\n";
    line += (line.size() > margin ? " " : "") + word;
  }
  return out + line + "\n";
}

std::vector<const CommandTree*> leaves_of(const CommandTree& info) {
  if (info.children.empty()) return {&info};
  std::vector<const CommandTree*> leaves;
  for (const CommandTree& child : info.children)
    std::ranges::copy(leaves_of(child), std::back_inserter(leaves));
  std::ranges::stable_sort(leaves, {}, [](const CommandTree* leaf) {
    return std::ranges::find(main_commands, leaf->path);
  });
  return leaves;
}

std::vector<OptionGroup> option_groups(const CommandTree& info) {
  std::vector<OptionGroup> groups{{info.path.empty() ? "Global flags" : "Arguments and flags", {}}};
  for (const Option& option : info.options) {
    auto group = option.heading.empty()
                     ? groups.begin()
                     : std::ranges::find(groups, option.heading, &OptionGroup::heading);
    if (group == groups.end()) group = groups.insert(group, {option.heading, {}});
    group->options.push_back(&option);
  }
  std::erase_if(groups, [](const OptionGroup& group) { return group.options.empty(); });
  return groups;
}

std::string spelling_of(const Option& option) {
  if (option.is_positional()) return option.value;
  return joined(option.names, ", ") + (option.value.empty() ? "" : " ") + option.value;
}

std::string description_of(const Option& option) {
  const bool repeats = option.destination.takes_many && !option.is_positional();
  return option.help + (repeats ? " (repeatable)" : "");
}

std::string synopsis_of(const CommandTree& info) {
  if (!info.children.empty()) return invocation_of(info) + " COMMAND [flags]";
  std::string arguments;
  std::string flags;
  for (const Option& option : info.options) {
    if (option.is_positional()) {
      const std::string name = option.value + (option.destination.takes_many ? "..." : "");
      arguments += option.is_required ? " " + name : " [" + name + "]";
    } else if (option.is_required) {
      flags += fmt::format(" {} {}", option.names.back(), option.value);
    }
  }
  return invocation_of(info) + arguments + flags + " [flags]";
}

std::vector<std::pair<int, std::string_view>> exit_codes_of(const CommandTree& info) {
  const std::vector<const CommandTree*> leaves = leaves_of(info);
  std::vector<std::pair<int, std::string_view>> codes;
  std::ranges::copy_if(exit_meanings, std::back_inserter(codes), [&](const auto& entry) {
    return entry.first <= 2 || std::ranges::any_of(leaves, [&](const CommandTree* leaf) {
             return std::ranges::count(leaf->notes.exit_codes, entry.first) > 0;
           });
  });
  return codes;
}

std::string help_for(const CommandTree& info) {
  std::string out = fmt::format("{}\n\nUsage: {}\n", info.summary, synopsis_of(info));
  if (info.path.empty()) {
    return out + program_commands(info) + option_lists(info) +
           "\nThe examples use ./graph.omni. For more: omnigraph COMMAND --help\n";
  }
  if (info.children.empty()) {
    out += "\n" + hanging("", 0, info.notes.about) + "\nExamples:\n";
    for (const std::string& example : info.notes.examples) out += "  $ omnigraph " + example + "\n";
    out += option_lists(info) + "\nExit codes:\n";
    for (const auto& [code, meaning] : exit_codes_of(info))
      out += fmt::format("  {:<4}{}\n", code, meaning);
  } else {
    out += "\nCommands:\n" + with_examples(leaves_of(info));
  }
  return out + "\nFor --store, --json and the other global flags: omnigraph --help\n";
}

}  // namespace omnigraph::cli
