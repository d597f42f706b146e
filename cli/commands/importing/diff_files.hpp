#pragma once

#include <string>
#include <vector>

#include "cli/views.hpp"
#include "lib/compare/compare.hpp"

namespace omnigraph::cli {

/// The half of `diff` that compares two files.
class FileDiff {
 public:
  void declare(Command& command);
  [[nodiscard]] bool is_git_driver() const { return is_git_driver_; }
  /// Whether a flag was given that only files can take.
  [[nodiscard]] bool is_asked_for() const;

  /// Whether the two names mean files and not commits. Throws if they may mean either.
  [[nodiscard]] bool are_files(Context& context, const std::vector<std::string>& names,
                               const std::string& branch) const;
  /// `names` are two files, or what git passes to a diff driver.
  void print(Context& context, DiffView view, const Filter& filter,
             const std::vector<std::string>& names);

 private:
  void compare(Context& context, const DiffView& view);
  void drive(Context& context, const DiffView& view, const std::vector<std::string>& words);

  const Command* command_ = nullptr;
  CompareRequest request_;
  bool is_git_driver_ = false;
};

}  // namespace omnigraph::cli
