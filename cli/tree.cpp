#include "cli/tree.hpp"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <array>
#include <map>

#include "cli/context.hpp"
#include "cli/help.hpp"
#include "lib/text/strings.hpp"
#include "lib/text/suggestions.hpp"

namespace omnigraph::cli {
namespace {

// Omnigraph's commands that have no counterpart here.
constexpr std::array<std::string_view, 18> absent_commands{
    "query", "read",    "queries", "alias",  "lint",   "check",  "search", "embed",  "blob",
    "login", "cluster", "profile", "config", "policy", "graphs", "ingest", "repair", "logout"};

// CLI11 would give `--flag=` the next argument as its value.
std::vector<std::string> reversed_for_cli11(const std::vector<std::string>& arguments) {
  std::vector<std::string> words;
  for (const std::string& word : arguments) {
    const bool empty_value = word.starts_with("--") && word.find('=') == word.size() - 1;
    words.push_back(empty_value ? word.substr(0, word.size() - 1) : shielded(word));
    if (empty_value) words.emplace_back();
  }
  std::ranges::reverse(words);
  return words;
}

OptionInfo describe_option(const CLI::Option& option) {
  OptionInfo info{{},
                  option.get_expected_max() > 0 ? option.get_type_name() : "",
                  option.get_description(),
                  option.get_required(),
                  option.get_multi_option_policy() == CLI::MultiOptionPolicy::TakeAll,
                  option.get_group() == leading_heading ? "" : option.get_group()};
  for (const std::string& name : option.get_snames()) info.names.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) info.names.push_back("--" + name);
  return info;
}

// CLI11 tells a repeated flag from other faults in words alone.
std::string plainly(const std::string& complaint) {
  const std::size_t end = lowered(complaint).find(": at most 1 required");
  return end == std::string::npos ? complaint
                                  : complaint.substr(0, end) + " may be given only once";
}

}  // namespace

class Tree::Impl {
 public:
  Impl(Context& context, std::string_view first_word) : context_{context} {
    root_.set_help_flag();
    // Inherited by every command: global flags stand anywhere, and leftovers get our own messages.
    root_.fallthrough()->allow_extras()->require_subcommand(0, 1);
    Command& program =
        nodes_.try_emplace(&root_, CommandEntry{"", program_summary}, root_).first->second.command;
    context.declare_global_flags(program);
    program.flag("-h,--help", "Show help for the command", help_);
    program.flag("-v,--version", "Show the release", version_);
    const bool named = std::ranges::count(command_table(), first_word, &CommandEntry::path) > 0 &&
                       first_word.find(' ') == std::string_view::npos;
    for (const CommandEntry& entry : command_table()) {
      const std::vector<std::string> words = split(entry.path, ' ');
      if (named && words[0] != first_word) continue;
      CLI::App* app = (words.size() > 1 ? root_.get_subcommand(words[0]) : &root_)
                          ->add_subcommand(words.back(), entry.summary);
      if (entry.alias != nullptr) app->alias(entry.alias);
      nodes_.try_emplace(app, entry, *app);
      app->preparse_callback([this, app](std::size_t) { declare(*app); });
    }
  }

  std::function<void()> parse(const std::vector<std::string>& arguments) {
    std::string complaint;
    try {
      root_.parse(reversed_for_cli11(arguments));
    } catch (const CLI::ParseError& error) {
      complaint = error.what();
    } catch (Error& error) {
      if (error.kind == ErrorKind::usage && error.hint.empty()) error.hint = help_hint(chosen());
      throw;
    }
    CLI::App& app = chosen();
    const Node& node = nodes_.at(&app);
    reject_leftovers(app);
    if (root_.count("--help") > 0)
      return [this, &app] { context_.out() << help_for(describe(app)); };
    if (!complaint.empty()) throw Error{ErrorKind::usage, plainly(complaint), help_hint(app)};
    if (version_) return [this] { context_.out() << "omnigraph " << release_version() << '\n'; };
    if (!node.command.action) {
      throw Error{ErrorKind::usage, "name a command: " + joined(child_names(app), ", "),
                  help_hint(app)};
    }
    context_.take_role(role_of(node.entry.path));
    context_.allow_pager(context_.role() == Role::report);
    return node.command.action;
  }

  CommandInfo describe(CLI::App& app) {
    const Node& node = declare(app);
    CommandInfo info{node.entry.path, node.entry.summary, node.command.notes, {}, {}};
    for (const CLI::Option* option : app.get_options())
      info.options.push_back(describe_option(*option));
    for (CLI::App* child : children(app)) info.children.push_back(describe(*child));
    return info;
  }

  CLI::App& root() { return root_; }

 private:
  struct Node {
    Node(CommandEntry row, CLI::App& app) : entry{row}, command{app} {}
    CommandEntry entry;
    Command command;
  };

  static std::vector<CLI::App*> children(CLI::App& app) {
    return app.get_subcommands([](CLI::App*) { return true; });
  }

  static std::vector<std::string> child_names(CLI::App& app) {
    std::vector<std::string> names;
    for (const CLI::App* child : children(app)) names.push_back(child->get_name());
    return names;
  }

  Node& declare(CLI::App& app) {
    Node& node = nodes_.at(&app);
    if (node.entry.declare != nullptr && !node.command.action)
      node.entry.declare(node.command, context_);
    return node;
  }

  CLI::App& chosen() {
    CLI::App* app = &root_;
    while (!app->get_subcommands().empty()) app = app->get_subcommands().front();
    return *app;
  }

  std::string help_hint(CLI::App& app) {
    const std::string path = nodes_.at(&app).entry.path;
    return fmt::format("see 'omnigraph {}--help'", path.empty() ? "" : path + " ");
  }

  void reject_leftovers(CLI::App& app) {
    std::vector<std::string> leftovers = root_.remaining(true);
    std::erase(leftovers, "--");
    if (leftovers.empty()) return;
    const std::string word = unshielded(leftovers.front());
    const std::string name = word.substr(0, word.find('='));
    if (name == "--profile" || name == "--cluster" || name == "--config" ||
        (&app == &root_ && std::ranges::count(absent_commands, word) > 0)) {
      throw Error{ErrorKind::usage,
                  fmt::format("'{}' is a part of Omnigraph that this tool does not have; it keeps "
                              "a local graph, its history and its feed only",
                              name)};
    }
    if (word.starts_with('-')) {
      std::vector<std::string> flags;
      for (CLI::App* owner : {&app, &root_}) {
        for (const CLI::Option* option : owner->get_options())
          std::ranges::copy(describe_option(*option).names, std::back_inserter(flags));
      }
      throw Error{ErrorKind::usage,
                  fmt::format("unknown flag '{}'{}", name, did_you_mean(name, flags)),
                  help_hint(app)};
    }
    if (children(app).empty())
      throw Error{ErrorKind::usage, fmt::format("unexpected argument '{}'", word), help_hint(app)};
    const std::string meant = nearest_command(app, word);
    throw Error{ErrorKind::usage,
                fmt::format("unknown command '{}'{}", word,
                            meant.empty() ? "" : "; did you mean '" + meant + "'?"),
                help_hint(app)};
  }

  // At the top, a command that was typed without its group is found too.
  std::string nearest_command(CLI::App& app, const std::string& word) {
    std::vector<std::string> names = child_names(app);
    for (CLI::App* group : children(app))
      std::ranges::copy(child_names(*group), std::back_inserter(names));
    std::string best = nearest(word, names);
    if (best.empty()) return best;
    if (&app != &root_) return app.get_name() + " " + best;
    if (std::ranges::count(child_names(app), best) > 0) return best;
    return std::ranges::find_if(command_table(),
                                [&](const CommandEntry& entry) {
                                  return std::string_view{entry.path}.ends_with(" " + best);
                                })
        ->path;
  }

  Context& context_;
  CLI::App root_{"", "omnigraph"};
  std::map<const CLI::App*, Node> nodes_;
  bool help_ = false;
  bool version_ = false;
};

Tree::Tree(Context& context, std::string_view first_word)
    : impl_{std::make_unique<Impl>(context, first_word)} {}

Tree::~Tree() = default;

std::function<void()> Tree::parse(const std::vector<std::string>& arguments) {
  return impl_->parse(arguments);
}

CommandInfo Tree::describe() {
  return impl_->describe(impl_->root());
}

}  // namespace omnigraph::cli
