#include "lib/import/read/child_process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <utility>

#include "omnigraph/error.hpp"

namespace omnigraph::importing {

Pipe open_pipe(const std::string& name) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw io_error("open", name);
  return {File::adopt(ends[0], name), File::adopt(ends[1], name)};
}

ChildProcess::ChildProcess(std::vector<std::string> words, const File& input, int errors,
                           char* const* environment)
    : output_{open_pipe("the output of " + words.at(0))} {
  // The output ends once the child alone has this end, and closes it.
  const File writing = std::move(output_.writing);
  std::vector<char*> pointers(words.size() + 1);
  for (std::size_t at = 0; at < words.size(); ++at) pointers[at] = words[at].data();
  posix_spawn_file_actions_t streams;
  ::posix_spawn_file_actions_init(&streams);
  ::posix_spawn_file_actions_adddup2(&streams, input.descriptor(), STDIN_FILENO);
  ::posix_spawn_file_actions_adddup2(&streams, writing.descriptor(), STDOUT_FILENO);
  ::posix_spawn_file_actions_adddup2(&streams, errors, STDERR_FILENO);
  const int failure =
      ::posix_spawnp(&pid_, pointers[0], &streams, nullptr, pointers.data(), environment);
  ::posix_spawn_file_actions_destroy(&streams);
  errno = failure;
  if (failure != 0) throw io_error("run", words[0]);
}

ChildProcess::~ChildProcess() {
  if (pid_ != 0) ::kill(pid_, SIGKILL);
  wait();
}

int ChildProcess::wait() {
  while (pid_ != 0 && ::waitpid(pid_, &status_, 0) < 0 && errno == EINTR) {
  }
  pid_ = 0;
  return status_;
}

}  // namespace omnigraph::importing
