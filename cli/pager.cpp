#include "cli/pager.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <tuple>
#include <vector>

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

// Returns the child, or 0 if there is no such program.
pid_t spawn_reading(int input, std::vector<const char*> words) {
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  sigset_t ignored_here;
  ::sigemptyset(&ignored_here);
  ::sigaddset(&ignored_here, SIGPIPE);
  ::posix_spawnattr_setsigdefault(&attributes, &ignored_here);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
  words.push_back(nullptr);
  pid_t child = 0;
  const int failure = ::posix_spawnp(&child, words[0], &actions, &attributes,
                                     const_cast<char* const*>(words.data()), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  return failure == 0 ? child : 0;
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
  const std::string script =
      command == nullptr ? "" : std::string{"export LESS=\"${LESS-FRX}\"; "} + command;

  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw io_error("make a pipe to", "the pager");
  File input = File::duplicate(ends[1], "the pager");
  ::close(ends[1]);
  const pid_t child = command == nullptr
                          ? spawn_reading(ends[0], {"less", "-FRX"})
                          : spawn_reading(ends[0], {"/bin/sh", "-c", script.c_str()});
  ::close(ends[0]);
  return child == 0 ? nullptr : std::make_unique<Pager>(child, std::move(input));
}

bool Pager::finish() {
  std::ignore = File{std::move(input_)};
  // Ctrl-C is the pager's now. Dying before it would leave it fighting the shell for the terminal.
  std::signal(SIGINT, SIG_IGN);
  ::alarm(0);
  int status = 0;
  while (::waitpid(child_, &status, 0) < 0 && errno == EINTR) {
  }
  return !WIFEXITED(status) || (WEXITSTATUS(status) != 126 && WEXITSTATUS(status) != 127);
}

}  // namespace omnigraph::cli
