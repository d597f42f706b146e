#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/io/exit_status.hpp"
#include "lib/io/stored_text.hpp"

namespace omnigraph::importing {

/// A run of git, whose output is read as it comes. The variables by which a hook is told of its
/// repository do not reach it, so only `arguments` say which one it reads.
class GitProcess {
 public:
  /// Without `input`, it reads what `send` gives it.
  explicit GitProcess(std::vector<std::string> arguments,
                      std::optional<std::string_view> input = "");
  GitProcess(const GitProcess&) = delete;
  GitProcess& operator=(const GitProcess&) = delete;
  ~GitProcess();

  void send(std::string_view line);
  /// The next bytes: at least one, and at most `most`. Throws at the end of the output.
  [[nodiscard]] std::string_view take(std::size_t most);
  [[nodiscard]] std::string take_line();

  /// All the output. These throw unless git succeeds.
  [[nodiscard]] std::string finish();
  [[nodiscard]] StoredText finish_long();
  /// Waits for the end, and drops the output.
  [[nodiscard]] bool succeeds();

 private:
  bool has_more();
  [[nodiscard]] Error failure();

  ExitStatusKept status_kept_;
  File complaints_ = File::scratch();
  std::unique_ptr<File> socket_;
  pid_t pid_ = 0;
  std::string buffer_;
  std::string_view unread_;
};

/// Takes what stands before the first `end` off `text`, and that too.
std::string_view take_until(std::string_view& text, char end);

}  // namespace omnigraph::importing
