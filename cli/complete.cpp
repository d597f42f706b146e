#include "cli/complete.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "omnigraph/write.hpp"

namespace omnigraph::cli {
namespace {

class Completer {
 public:
  Completer(Context& context, const CommandTree& program, std::string partial)
      : context_{context}, program_{program}, command_{&program}, partial_{std::move(partial)} {}

  void take(const std::string& word) {
    const std::size_t equals = word.find('=');
    if (pending_ != nullptr) {
      note_value(*std::exchange(pending_, nullptr), word);
    } else if (const Option* option = flag_named(word.substr(0, equals))) {
      if (equals != std::string::npos) note_value(*option, word.substr(equals + 1));
      if (equals == std::string::npos && !option->value.empty()) pending_ = option;
    } else if (const auto child = std::ranges::find(command_->children, word, &CommandEntry::name);
               child != command_->children.end()) {
      command_ = &*child;
    } else if (const Option* positional = next_positional()) {
      note_value(*positional, word);
      if (!positional->destination.takes_many) ++positionals_;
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
      offer_flags(program_);
      if (command_ != &program_) offer_flags(*command_);
    } else if (const Option* positional = next_positional()) {
      offer_values(positional->value);
    } else {
      for (const CommandTree& child : command_->children) offer(child.name(), child.summary);
    }
  }

 private:
  [[nodiscard]] const Option* flag_named(const std::string& name) const {
    if (!name.starts_with('-')) return nullptr;
    const Option* global = program_.find(name);
    return global != nullptr ? global : command_->find(name);
  }

  [[nodiscard]] const Option* next_positional() const {
    std::size_t seen = 0;
    for (const Option& option : command_->options) {
      if (option.is_positional() && seen++ == positionals_) return &option;
    }
    return nullptr;
  }

  void note_value(const Option& option, std::string value) {
    if (option.value != "STORE" && option.value != "PATH|URL") return;
    // The shell has not expanded the word yet.
    if (const auto home = environment("HOME"); home && value.starts_with("~/"))
      value.replace(0, 1, *home);
    context_.set_address(value);
  }

  void offer(const std::string& word, std::string_view description = {}) {
    const std::string candidate = prefix_ + word;
    if (!candidate.starts_with(partial_)) return;
    context_.out() << candidate << (description.empty() ? "" : "\t") << description << '\n';
    offered_ = true;
  }

  void offer_flags(const Command& command) {
    for (const Option& option : command.options) {
      if (option.is_positional()) continue;
      for (const std::string& name : option.names) offer(name, option.help);
    }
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
    if (value == "STORE" || value == "FILE" || value.starts_with("PATH") || value == "DIR") {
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
  const CommandTree& program_;
  const CommandTree* command_;
  std::string partial_;
  std::string prefix_;
  const Option* pending_ = nullptr;
  bool offered_ = false;
  std::size_t positionals_ = 0;
};

}  // namespace

void print_completions(Context& context, std::vector<std::string> words) {
  const CommandTree program{command_table().front(), context};
  if (words.empty()) words.emplace_back();
  context.role = Role::reader;
  Completer completer{context, program, words.back()};
  words.pop_back();
  try {
    for (const std::string& word : words) completer.take(word);
    completer.finish();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): with no store, there is no offer.
  }
}

}  // namespace omnigraph::cli
