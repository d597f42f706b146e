#include "cli/complete.hpp"

#include <algorithm>
#include <cstdlib>
#include <tuple>
#include <utility>

#include "omnigraph/schema.hpp"
#include "omnigraph/write.hpp"

namespace omnigraph::cli {
namespace {

class Completer {
 public:
  Completer(Context& context, const CommandInfo& program, std::string partial)
      : context_{context}, program_{program}, command_{&program}, partial_{std::move(partial)} {}

  void take(const std::string& word) {
    const std::size_t equals = word.find('=');
    if (pending_ != nullptr) {
      note_value(*std::exchange(pending_, nullptr), word);
    } else if (const OptionInfo* option = flag_named(word.substr(0, equals))) {
      if (equals != std::string::npos) note_value(*option, word.substr(equals + 1));
      if (equals == std::string::npos && !option->value.empty()) pending_ = option;
    } else if (const auto child = std::ranges::find(command_->children, word, &CommandInfo::name);
               child != command_->children.end()) {
      command_ = &*child;
    } else if (const OptionInfo* positional = next_positional()) {
      note_value(*positional, word);
      if (!positional->repeatable) ++positionals_;
    }
  }

  void finish() {
    if (const std::size_t equals = partial_.find('=');
        pending_ == nullptr && equals != std::string::npos) {
      pending_ = flag_named(partial_.substr(0, equals));
      prefix_ = partial_.substr(0, equals + 1);
    }
    if (pending_ != nullptr) {
      offer_values(pending_->value);
    } else if (partial_.starts_with('-') ||
               (command_->children.empty() && next_positional() == nullptr)) {
      for (const OptionInfo* option : all_options()) {
        for (const std::string& name : option->names) offer(name, option->help);
      }
    } else if (const OptionInfo* positional = next_positional()) {
      offer_values(positional->value);
    } else {
      for (const CommandInfo& child : command_->children) offer(child.name(), child.summary);
    }
  }

 private:
  [[nodiscard]] std::vector<const OptionInfo*> all_options() const {
    std::vector<const OptionInfo*> options;
    options.reserve(program_.options.size() + command_->options.size());
    for (const OptionInfo& option : program_.options) options.push_back(&option);
    if (command_ == &program_) return options;
    for (const OptionInfo& option : command_->options) options.push_back(&option);
    return options;
  }

  [[nodiscard]] const OptionInfo* flag_named(const std::string& name) const {
    for (const OptionInfo* option : all_options()) {
      if (std::ranges::count(option->names, name) > 0) return option;
    }
    return nullptr;
  }

  [[nodiscard]] const OptionInfo* next_positional() const {
    std::size_t seen = 0;
    for (const OptionInfo& option : command_->options) {
      if (option.names.empty() && seen++ == positionals_) return &option;
    }
    return nullptr;
  }

  void note_value(const OptionInfo& option, std::string value) {
    if (option.value != "STORE" && option.value != "PATH|URL") return;
    // The shell has not expanded the word yet.
    if (const auto home = environment("HOME"); home && value.starts_with("~/"))
      value.replace(0, 1, *home);
    context_.set_address(value);
  }

  void offer(const std::string& word, const std::string& description = {}) {
    const std::string candidate = prefix_ + word;
    if (!candidate.starts_with(partial_)) return;
    context_.out() << candidate << (description.empty() ? "" : "\t") << description << '\n';
    offered_ = true;
  }

  // A shell takes either our words or its own files.
  void offer_commits_or_files() {
    try {
      std::ignore = context_.graph();
      offer_values("COMMIT");
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): without a store, only files are left.
    }
    if (!offered_) offer_values("FILE");
  }

  void offer_values(const std::string& value) {
    if (value == "STORE" || value == "FILE" || value.starts_with("PATH") || value == "DIR" ||
        value.ends_with("]STORE")) {
      context_.out() << ":files\n";
    } else if (value == "COMMIT|FILE") {
      offer_commits_or_files();
    } else if (value.find('|') != std::string::npos) {
      for (const std::string& choice : split(value, '|')) {
        // Capitals stand for something that the user supplies.
        const std::string fixed =
            choice.substr(0, choice.find_first_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ"));
        if (choice == fixed + "COMMIT" && partial_.starts_with(prefix_ + fixed)) {
          prefix_ += fixed;
          offer_values("COMMIT");
        } else if (!fixed.empty()) {
          offer(fixed);
        }
      }
    } else if (value == "TYPE") {
      for (const std::string& name : context_.graph().catalog()->names()) offer(name);
    } else if (value == "BRANCH" || value == "COMMIT") {
      if (value == "COMMIT") offer("HEAD");
      for (const std::string& name : list_branches(context_.graph())) offer(name);
    }
  }

  Context& context_;
  const CommandInfo& program_;
  const CommandInfo* command_;
  std::string partial_;
  std::string prefix_;
  const OptionInfo* pending_ = nullptr;
  bool offered_ = false;
  std::size_t positionals_ = 0;
};

}  // namespace

void print_completions(Context& context, const CommandInfo& program,
                       std::vector<std::string> words) {
  if (words.empty()) words.emplace_back();
  context.take_role(Role::reader);
  Completer completer{context, program, words.back()};
  words.pop_back();
  try {
    for (const std::string& word : words) completer.take(word);
    completer.finish();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
                            // With no store there is nothing to offer.
  }
}

}  // namespace omnigraph::cli
