#include "lib/consume/handler.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <thread>
#include <vector>

#include "lib/io/process.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph {
namespace {

using namespace std::chrono_literals;

constexpr const char* handler_shell = "/bin/bash";

/// Keeps a handler from working beside the next run's if this process is killed, in two ways:
///
/// - The handler inherits the reading end of a pipe. When the writing end closes, as it does at
///   any death of this process, the kernel sends SIGKILL to the handler's process group.
/// - It inherits a lock, which whatever has left that group holds until it ends.
///
/// The destructor undoes both, so a daemon that a finished handler leaves behind is free.
class Tether {
 public:
  explicit Tether(const Path& cursor_file) : lock_{take_lock(cursor_file)} {}
  Tether(const Tether&) = delete;
  Tether& operator=(const Tether&) = delete;
  ~Tether() {
    ::fcntl(pipe_.reading.descriptor(), F_SETFL, 0);
    ::flock(lock_.descriptor(), LOCK_UN);
  }

  /// In the child, once it leads its group.
  [[nodiscard]] bool attach() const {
    constexpr int above_a_scripts_own = 10;
    const int end = pipe_.reading.descriptor();
    return ::fcntl(end, F_SETOWN, -::getpid()) == 0 && ::fcntl(end, F_SETSIG, SIGKILL) == 0 &&
           ::fcntl(end, F_SETFL, O_ASYNC) == 0 && ::fcntl(end, F_DUPFD, above_a_scripts_own) >= 0 &&
           ::fcntl(lock_.descriptor(), F_DUPFD, above_a_scripts_own) >= 0;
  }

 private:
  static File take_lock(const Path& cursor_file) {
    // Processes that were just killed take a moment to go.
    auto lock = lock_beside(with_suffix(cursor_file, ".handler"), 1s);
    if (lock) return std::move(*lock);
    throw Error{ErrorKind::busy, "the handler of a run that was killed is still at work",
                fmt::format("try again when it has ended; it has '{}.handler.lock' open",
                            cursor_file.string())};
  }

  File lock_;
  Pipe pipe_ = open_pipe("a pipe to the handler");
};

std::vector<std::string> environment_with(const HandlerVariables& variables) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (!variables.contains(std::string{text.substr(0, text.find('='))}))
      entries.emplace_back(text);
  }
  for (const auto& [name, value] : variables) {
    if (value) entries.push_back(fmt::format("{}={}", name, *value));
  }
  return entries;
}

pid_t start_handler(const ExecOptions& options, const File& input, std::vector<std::string> entries,
                    const Tether& tether) {
  const std::vector<char*> pointers = c_strings(entries);
  const pid_t child = ::fork();
  if (child < 0) throw io_error("start", "the handler");
  // Both sides set the group, so that it exists whichever runs first.
  ::setpgid(child, child);
  if (child > 0) return child;

  // For a command such as `exec ssh`, which closes the tether's descriptors.
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, SIG_DFL);
  if (tether.attach() && ::dup2(input.descriptor(), STDIN_FILENO) >= 0 &&
      (!options.stdout_to_stderr || ::dup2(STDERR_FILENO, STDOUT_FILENO) >= 0)) {
    // As near to Debian's sh as bash comes, and with the pipefail that sh lacks.
    ::execle(handler_shell, "bash", "--posix", "-O", "xpg_echo", "-o", "pipefail", "-c",
             options.command.c_str(), nullptr, pointers.data());
  }
  ::_exit(127);
}

void kill_handler(pid_t child) {
  ::kill(-child, SIGKILL);
  while (::waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
  activity::throw_if_interrupted();
}

}  // namespace

std::optional<std::string> run_handler(const ExecOptions& options, const File& input,
                                       const HandlerVariables& variables) {
  if (::access(handler_shell, X_OK) != 0) throw io_error("run handlers with", handler_shell);
  input.rewind();
  const AtExit kept = keep_exit_status();
  const Tether tether{options.cursor_file};
  const auto started = std::chrono::steady_clock::now();
  const pid_t child = start_handler(options, input, environment_with(variables), tether);
  int status = 0;
  while (true) {
    const pid_t changed = ::waitpid(child, &status, WNOHANG | WUNTRACED);
    if (changed < 0 && errno != EINTR) throw io_error("wait for", "the handler");
    if (changed == child && !WIFSTOPPED(status)) break;
    // Its group is in the background, so the terminal would keep it stopped for ever.
    if (changed == child && (WSTOPSIG(status) == SIGTTIN || WSTOPSIG(status) == SIGTTOU)) {
      kill_handler(child);
      return "was killed for using the terminal, as a password prompt does,";
    }
    const auto elapsed = std::chrono::duration_cast<std::chrono::microseconds>(
        std::chrono::steady_clock::now() - started);
    if (activity::interrupt_requested() || (options.timeout && elapsed >= *options.timeout)) {
      kill_handler(child);
      return fmt::format("was killed after its timeout of {}s",
                         options.timeout.value_or(0s).count());
    }
    std::this_thread::sleep_for(std::clamp<std::chrono::microseconds>(elapsed / 8, 100us, 20ms));
  }
  if (WIFSIGNALED(status)) return fmt::format("was killed by signal {}", WTERMSIG(status));
  if (WEXITSTATUS(status) != 0) return fmt::format("exited with status {}", WEXITSTATUS(status));
  return std::nullopt;
}

}  // namespace omnigraph
