#include "cli/help.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "lib/text/strings.hpp"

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

std::string option_lists(const CommandInfo& info) {
  std::string out;
  for (const auto& [heading, options] : option_groups(info)) {
    if (heading == unlisted_heading) continue;
    out += fmt::format("\n{}:\n", heading);
    for (const OptionInfo* option : options)
      out += hanging("  " + label_of(*option), flag_column, description_of(*option));
  }
  return out;
}

std::string with_examples(std::span<const CommandInfo* const> leaves) {
  std::string out;
  for (const CommandInfo* leaf : leaves) {
    out += hanging("  " + leaf->path, command_column, leaf->summary);
    out += fmt::format("{:{}}$ omnigraph {}\n", "", command_column, leaf->notes.examples.at(0));
  }
  return out;
}

const HelpSection& section_of(const CommandInfo& info) {
  return *std::ranges::find_if(help_sections, [&](const HelpSection& section) {
    return section.names.empty() || std::ranges::count(split(section.names, ' '), info.path) > 0;
  });
}

// The main commands in full, and then a line for each other command or group of them.
std::string program_commands(const CommandInfo& program) {
  const std::vector<const CommandInfo*> leaves = leaves_of(program);
  std::string out =
      "\nMain commands:\n" + with_examples(std::span{leaves}.first(main_commands.size()));
  for (const HelpSection& section : help_sections) {
    out += fmt::format("\n{}:\n", section.heading);
    for (const CommandInfo& child : program.children) {
      if (&section_of(child) != &section || std::ranges::count(main_commands, child.path) > 0)
        continue;
      std::vector<std::string> names;
      names.reserve(child.children.size());
      for (const CommandInfo& leaf : child.children) names.push_back(leaf.name());
      out +=
          hanging(fmt::format("  {}{}{}", child.path, names.empty() ? "" : " ", joined(names, "|")),
                  family_column, child.summary);
    }
  }
  return out;
}

}  // namespace

std::string hanging(const std::string& lead, std::size_t margin, const std::string& text,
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

std::vector<const CommandInfo*> leaves_of(const CommandInfo& info) {
  if (info.children.empty()) return {&info};
  std::vector<const CommandInfo*> leaves;
  for (const CommandInfo& child : info.children)
    std::ranges::copy(leaves_of(child), std::back_inserter(leaves));
  std::ranges::stable_sort(leaves, {}, [](const CommandInfo* leaf) {
    return std::ranges::find(main_commands, leaf->path);
  });
  return leaves;
}

std::vector<OptionGroup> option_groups(const CommandInfo& info) {
  std::vector<OptionGroup> groups{{info.path.empty() ? "Global flags" : leading_heading, {}}};
  for (const OptionInfo& option : info.options) {
    auto group = option.heading.empty()
                     ? groups.begin()
                     : std::ranges::find(groups, option.heading, &OptionGroup::heading);
    if (group == groups.end()) group = groups.insert(group, {option.heading, {}});
    group->options.push_back(&option);
  }
  std::erase_if(groups, [](const OptionGroup& group) { return group.options.empty(); });
  return groups;
}

std::string label_of(const OptionInfo& option) {
  return joined(option.names, ", ") + (option.names.empty() || option.value.empty() ? "" : " ") +
         option.value;
}

std::string description_of(const OptionInfo& option) {
  return option.help + (option.repeatable && !option.names.empty() ? " (repeatable)" : "");
}

std::string synopsis_of(const CommandInfo& info) {
  std::string line = info.path.empty() ? "omnigraph" : "omnigraph " + info.path;
  if (!info.children.empty()) return line + " COMMAND [flags]";
  for (const OptionInfo& option : info.options) {
    if (!option.names.empty()) continue;
    const std::string name = option.value + (option.repeatable ? "..." : "");
    line += option.required ? " " + name : " [" + name + "]";
  }
  for (const OptionInfo& option : info.options) {
    if (option.required && !option.names.empty())
      line += fmt::format(" {} {}", option.names.back(), option.value);
  }
  return line + " [flags]";
}

std::vector<std::pair<int, std::string_view>> exit_codes_of(const CommandInfo& info) {
  const std::vector<const CommandInfo*> leaves = leaves_of(info);
  std::vector<std::pair<int, std::string_view>> codes;
  std::ranges::copy_if(exit_meanings, std::back_inserter(codes), [&](const auto& entry) {
    return entry.first <= 2 || std::ranges::any_of(leaves, [&](const CommandInfo* leaf) {
             return std::ranges::count(leaf->notes.exit_codes, entry.first) > 0;
           });
  });
  return codes;
}

std::string help_for(const CommandInfo& info) {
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
