#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <optional>
#include <string>
#include <vector>

#include "lib/io/at_exit.hpp"
#include "omnigraph/error.hpp"
#include "omnigraph/file.hpp"

/// The environment of this program, and what it takes to start another.
namespace omnigraph {

/// A variable's value, unless it is unset or empty.
[[nodiscard]] inline std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr || *value == '\0' ? std::nullopt : std::optional<std::string>{value};
}

struct Pipe {
  File reading;
  File writing;
};

[[nodiscard]] inline Pipe open_pipe(const std::string& name) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw io_error("open", name);
  return {File::adopt(ends[0], name), File::adopt(ends[1], name)};
}

/// `words` as `exec` takes them: pointers into them, and then a null one.
[[nodiscard]] inline std::vector<char*> c_strings(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (std::size_t at = 0; at < words.size(); ++at) pointers[at] = words[at].data();
  return pointers;
}

/// While SIGCHLD is ignored, the kernel discards the exit status of every child. It is not ignored
/// for as long as the result lives.
inline AtExit keep_exit_status() {
  struct sigaction before{};
  ::sigaction(SIGCHLD, nullptr, &before);
  if (before.sa_handler == SIG_IGN) std::signal(SIGCHLD, SIG_DFL);
  return AtExit{[before] {
    if (before.sa_handler == SIG_IGN) ::sigaction(SIGCHLD, &before, nullptr);
  }};
}

}  // namespace omnigraph
