#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <string>
#include <vector>

#include "lib/io/process.hpp"

namespace omnigraph::importing {

/// Another program, whose output is read as it comes. It is killed unless it is waited for.
class ChildProcess {
 public:
  /// The first of `words` is looked for on the PATH. `errors` is a descriptor.
  ChildProcess(std::vector<std::string> words, const File& input, int errors = STDERR_FILENO,
               char* const* environment = environ);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  [[nodiscard]] const File& output() const { return output_.reading; }
  /// Its status, as waitpid gives it. The output must have been read to its end.
  int wait();

 private:
  AtExit status_kept_ = keep_exit_status();
  Pipe output_;
  pid_t pid_ = 0;  ///< 0 once it has ended.
  int status_ = 0;
};

}  // namespace omnigraph::importing
