#pragma once

#include <cstdio>
#include <memory>
#include <string_view>

#include "omnigraph/file.hpp"

namespace omnigraph::cli {

/// The columns of the terminal that standard output is.
[[nodiscard]] std::size_t terminal_width();

/// A running $OMNIGRAPH_PAGER, $PAGER or `less -FRX`, on this process's terminal.
class Pager {
 public:
  /// Null if `text` fits on the terminal, or if the variable is empty.
  [[nodiscard]] static std::unique_ptr<Pager> for_text(std::string_view text);

  explicit Pager(std::FILE* pipe)
      : pipe_{pipe}, input_{File::duplicate(::fileno(pipe), "the pager")} {}

  /// Throws ClosedPipe once the user has left it.
  void write(std::string_view bytes) const { input_.write(bytes); }
  /// Ends the input, and waits for the user. Returns false if the shell could not run the pager.
  [[nodiscard]] bool finish();

 private:
  std::FILE* pipe_;  ///< From `popen`. Nothing goes through its buffer.
  File input_;
};

}  // namespace omnigraph::cli
