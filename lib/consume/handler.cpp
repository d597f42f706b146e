#include "lib/consume/handler.hpp"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <thread>
#include <vector>

#include "store/base/activity.hpp"
#include "store/base/error.hpp"

namespace omnigraph {
namespace {

using namespace std::chrono_literals;

std::vector<std::string> environment_for(const HandlerCall& call) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (!call.environment.contains(std::string{text.substr(0, text.find('='))}))
      entries.emplace_back(text);
  }
  for (const auto& [name, value] : call.environment)
    entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

pid_t start(const HandlerCall& call) {
  std::vector<std::string> entries = environment_for(call);
  std::vector<char*> pointers(entries.size() + 1);
  std::ranges::transform(entries, pointers.begin(),
                         [](std::string& entry) { return entry.data(); });
  const pid_t parent = ::getpid();
  const pid_t child = ::fork();
  if (child < 0) throw io_error("start", "the handler");
  // Both sides set the group, so that it exists whichever runs first.
  ::setpgid(child, child);
  if (child > 0) return child;

  // A handler that outlived a killed consumer would race the next run's.
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::signal(SIGPIPE, SIG_DFL);
  std::signal(SIGXFSZ, SIG_DFL);
  if (::getppid() == parent && ::dup2(call.input.descriptor(), STDIN_FILENO) >= 0 &&
      (!call.stdout_to_stderr || ::dup2(STDERR_FILENO, STDOUT_FILENO) >= 0)) {
    ::execle("/bin/sh", "sh", "-c", call.command.c_str(), nullptr, pointers.data());
  }
  ::_exit(127);
}

}  // namespace

std::optional<std::string> run_handler(const HandlerCall& call) {
  call.input.rewind();
  const auto started = std::chrono::steady_clock::now();
  const pid_t child = start(call);
  int status = 0;
  while (true) {
    const pid_t ended = ::waitpid(child, &status, WNOHANG);
    if (ended == child) break;
    if (ended < 0 && errno != EINTR) throw io_error("wait for", "the handler");
    const auto elapsed = std::chrono::duration_cast<std::chrono::microseconds>(
        std::chrono::steady_clock::now() - started);
    if (activity::interrupt_requested() || (call.timeout && elapsed >= *call.timeout)) {
      ::kill(-child, SIGKILL);
      while (::waitpid(child, &status, 0) < 0 && errno == EINTR) {
      }
      activity::throw_if_interrupted();
      return fmt::format("was killed after its timeout of {}s", call.timeout.value_or(0s).count());
    }
    std::this_thread::sleep_for(std::clamp<std::chrono::microseconds>(elapsed / 8, 100us, 20ms));
  }
  if (WIFSIGNALED(status)) return fmt::format("was killed by signal {}", WTERMSIG(status));
  if (WEXITSTATUS(status) != 0) return fmt::format("exited with status {}", WEXITSTATUS(status));
  return std::nullopt;
}

}  // namespace omnigraph
