#include "cli/signals.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>

#include "omnigraph/error.hpp"

namespace omnigraph::cli {
namespace {

constexpr unsigned seconds_to_unwind = 3;

std::atomic<int> fatal_signal{SIGPIPE};
std::atomic<bool> gentle{false};

// Without SA_RESTART, so that a blocked read or write returns.
void handle(int signal, void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  ::sigaction(signal, &action, nullptr);
}

void on_signal(int signal) {
  if (gentle.exchange(false)) {
    activity::request_stop();
    return;
  }
  fatal_signal = signal;
  activity::request_interrupt();
  // A thread that is blocked elsewhere may never see the request. Dying is always safe.
  handle(SIGALRM, [](int) { die_of_signal(); });
  ::alarm(seconds_to_unwind);
}

}  // namespace

void catch_signals() {
  // Caught and not ignored, so that the programs that we start have the default again.
  handle(SIGPIPE, [](int) {});
  handle(SIGXFSZ, SIG_IGN);
  // A parent that ignores it would have our children reaped unseen, with their exit status.
  handle(SIGCHLD, SIG_DFL);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction inherited{};
    ::sigaction(signal, nullptr, &inherited);
    // nohup's choice stands.
    if (signal != SIGHUP || inherited.sa_handler != SIG_IGN) handle(signal, on_signal);
  }
}

void stop_gently_on_signal() {
  gentle = true;
}

void die_of_signal() {
  const int signal = fatal_signal;
  handle(signal, SIG_DFL);
  ::raise(signal);
  ::_exit(128 + signal);
}

}  // namespace omnigraph::cli
