#pragma once

#include <string>
#include <vector>

#include "lib/import/read/child_process.hpp"
#include "lib/io/stored_text.hpp"

namespace omnigraph::importing {

/// A run of git, whose output is read as it comes. The variables by which a hook is told of its
/// repository do not reach it, so only `arguments` say which one it reads.
class GitProcess {
 public:
  explicit GitProcess(std::vector<std::string> arguments, const File& input = File::scratch());

  /// The next `count` bytes. Throws at the end of the output.
  [[nodiscard]] std::string take(std::size_t count);
  [[nodiscard]] std::string take_line();

  /// All the output. These throw unless git succeeds.
  [[nodiscard]] std::string finish();
  [[nodiscard]] StoredText finish_long();
  /// Waits for the end, and drops the output.
  [[nodiscard]] bool succeeds();

 private:
  [[nodiscard]] Error failure();

  File complaints_ = File::scratch();
  ChildProcess git_;
};

}  // namespace omnigraph::importing
