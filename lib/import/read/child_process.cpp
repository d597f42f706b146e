#include "lib/import/read/child_process.hpp"

#include <spawn.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <utility>

#include "omnigraph/error.hpp"

namespace omnigraph::importing {

ChildProcess::ChildProcess(std::vector<std::string> words, const File& input, int errors,
                           char* const* environment)
    : output_{open_pipe("the output of " + words.at(0))} {
  // The output ends once the child alone has this end, and closes it.
  const File writing = std::move(output_.writing);
  const std::vector<char*> pointers = c_strings(words);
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
