#include "cli/pager.hpp"

#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <string>
#include <tuple>

#include "omnigraph/error.hpp"

namespace omnigraph::cli {
namespace {

winsize terminal_size() {
  winsize size{};
  if (::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_row == 0 || size.ws_col == 0)
    size = {.ws_row = 24, .ws_col = 80};
  return size;
}

bool fits_the_terminal(std::string_view text) {
  const winsize size = terminal_size();
  return std::ranges::count(text, '\n') < size.ws_row &&
         text.size() < std::size_t{size.ws_row} * size.ws_col;
}

}  // namespace

std::size_t terminal_width() {
  return terminal_size().ws_col;
}

std::unique_ptr<Pager> Pager::for_text(std::string_view text) {
  const char* command = std::getenv("OMNIGRAPH_PAGER");
  if (command == nullptr) command = std::getenv("PAGER");
  if ((command != nullptr && *command == '\0') || fits_the_terminal(text)) return nullptr;
  // A bare `less` in $PAGER would show the colours as escapes.
  const std::string script = command != nullptr
                                 ? std::string{"export LESS=\"${LESS-FRX}\"; "} + command
                                 : "command -v less >/dev/null && exec less -FRX; command -p cat";
  std::FILE* pipe = ::popen(script.c_str(), "we");
  if (pipe == nullptr) throw io_error("start", "the pager");
  return std::make_unique<Pager>(pipe);
}

bool Pager::finish() {
  std::ignore = File{std::move(input_)};
  // Ctrl-C is the pager's now. Dying before it would leave it fighting the shell for the terminal.
  std::signal(SIGINT, SIG_IGN);
  ::alarm(0);
  const int status = ::pclose(pipe_);
  return !WIFEXITED(status) || (WEXITSTATUS(status) != 126 && WEXITSTATUS(status) != 127);
}

}  // namespace omnigraph::cli
