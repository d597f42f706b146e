#pragma once

#include <csignal>

namespace omnigraph {

/// While SIGCHLD is ignored, the kernel discards the exit status of every child.
class ExitStatusKept {
 public:
  ExitStatusKept() {
    ::sigaction(SIGCHLD, nullptr, &before_);
    if (before_.sa_handler == SIG_IGN) std::signal(SIGCHLD, SIG_DFL);
  }
  ExitStatusKept(const ExitStatusKept&) = delete;
  ExitStatusKept& operator=(const ExitStatusKept&) = delete;
  ~ExitStatusKept() {
    if (before_.sa_handler == SIG_IGN) ::sigaction(SIGCHLD, &before_, nullptr);
  }

 private:
  struct sigaction before_{};
};

}  // namespace omnigraph
