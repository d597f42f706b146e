#pragma once

#include <sys/types.h>

#include <memory>
#include <string>
#include <string_view>

#include "omnigraph/file.hpp"

namespace omnigraph::cli {

/// The columns of the terminal that standard output is.
[[nodiscard]] std::size_t terminal_width();

/// A running $OMNIGRAPH_PAGER, $PAGER or `less -FRX`, on this process's terminal.
class Pager {
 public:
  /// Null if `text` fits on the terminal, if the variable is empty, or if there is no `less`.
  [[nodiscard]] static std::unique_ptr<Pager> for_text(std::string_view text);

  Pager(pid_t child, File input) : child_{child}, input_{std::move(input)} {}

  /// Throws ClosedPipe once the user has left it.
  void write(std::string_view bytes) const { input_.write(bytes); }
  /// Ends the input, and waits for the user. Returns false if the shell could not run the pager.
  [[nodiscard]] bool finish();

 private:
  pid_t child_;
  File input_;
};

}  // namespace omnigraph::cli
