#include "lib/import/backfill/git_process.hpp"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <tuple>
#include <utility>

#include "lib/text/escapes.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph::importing {
namespace {

constexpr std::size_t git_read_bytes = std::size_t{128} << 10;

std::vector<char*> environment_for_git() {
  static constexpr std::array<std::string_view, 9> withheld{"GIT_DIR=",
                                                            "GIT_WORK_TREE=",
                                                            "GIT_INDEX_FILE=",
                                                            "GIT_PREFIX=",
                                                            "GIT_COMMON_DIR=",
                                                            "GIT_IMPLICIT_WORK_TREE=",
                                                            "GIT_GLOB_PATHSPECS=",
                                                            "GIT_ICASE_PATHSPECS=",
                                                            "GIT_LFS_SKIP_SMUDGE="};
  std::vector<char*> kept;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const auto is_it = [&](auto name) { return std::string_view{*entry}.starts_with(name); };
    if (std::ranges::none_of(withheld, is_it)) kept.push_back(*entry);
  }
  kept.push_back(nullptr);
  return kept;
}

}  // namespace

GitProcess::GitProcess(std::vector<std::string> arguments, std::optional<std::string_view> input)
    : buffer_(git_read_bytes, '\0') {
  const File given = File::scratch();
  given.write(input.value_or(""));
  given.rewind();
  // Unlike a pipe, a socket can be written to without a signal if git has died.
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw io_error("run", "git");
  socket_ = std::make_unique<File>(File::duplicate(ends[0], "the output of git"));
  ::close(ends[0]);

  arguments.insert(arguments.begin(), {"git", "--literal-pathspecs"});
  std::vector<char*> pointers(arguments.size() + 1);
  for (std::size_t at = 0; at < arguments.size(); ++at) pointers[at] = arguments[at].data();
  posix_spawn_file_actions_t streams;
  ::posix_spawn_file_actions_init(&streams);
  ::posix_spawn_file_actions_adddup2(&streams, input ? given.descriptor() : ends[1], STDIN_FILENO);
  ::posix_spawn_file_actions_adddup2(&streams, ends[1], STDOUT_FILENO);
  ::posix_spawn_file_actions_adddup2(&streams, complaints_.descriptor(), STDERR_FILENO);
  const int failure = ::posix_spawnp(&pid_, "git", &streams, nullptr, pointers.data(),
                                     environment_for_git().data());
  ::posix_spawn_file_actions_destroy(&streams);
  ::close(ends[1]);
  if (failure == 0) return;
  errno = failure;
  Error error = io_error("run", "git");
  error.hint = "--git needs git on the PATH";
  throw Error{error};
}

GitProcess::~GitProcess() {
  if (pid_ == 0) return;
  ::kill(pid_, SIGKILL);
  while (::waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

void GitProcess::send(std::string_view line) {
  while (!line.empty()) {
    const ssize_t sent = ::send(socket_->descriptor(), line.data(), line.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) throw failure();
    line.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(sent, 0)));
  }
}

bool GitProcess::has_more() {
  while (unread_.empty()) {
    activity::throw_if_interrupted();
    const ssize_t size = ::read(socket_->descriptor(), buffer_.data(), buffer_.size());
    if (size == 0 || (size < 0 && errno != EINTR)) return false;
    if (size > 0) unread_ = {buffer_.data(), static_cast<std::size_t>(size)};
  }
  return true;
}

std::string_view GitProcess::take(std::size_t most) {
  if (!has_more()) throw failure();
  const std::string_view part = unread_.substr(0, most);
  unread_.remove_prefix(part.size());
  return part;
}

std::string GitProcess::take_line() {
  std::string line;
  for (std::string_view byte = take(1); byte != "\n"; byte = take(1)) line += byte;
  return line;
}

std::string GitProcess::finish() {
  std::string output;
  while (has_more()) output += take(git_read_bytes);
  if (!succeeds()) throw failure();
  return output;
}

StoredText GitProcess::finish_long() {
  StoredText output;
  while (has_more()) output.append(take(git_read_bytes));
  if (!succeeds()) throw failure();
  return output;
}

bool GitProcess::succeeds() {
  while (has_more()) unread_ = {};
  int status = 0;
  while (::waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
  }
  pid_ = 0;
  return WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

Error GitProcess::failure() {
  if (pid_ != 0) std::ignore = succeeds();
  activity::throw_if_interrupted();
  std::string text(4096, '\0');
  text.resize(complaints_.read(text, 0));
  // Progress and warnings may come before the reason.
  const std::size_t fatal = text.find("fatal: ");
  std::string_view rest = std::string_view{text}.substr(fatal == std::string::npos ? 0 : fatal);
  return {ErrorKind::bad_request, fmt::format("git failed: {}", printable(take_until(rest, '\n'))),
          "--git takes paths that are committed in a git repository"};
}

std::string_view take_until(std::string_view& text, char end) {
  const std::string_view part = text.substr(0, text.find(end));
  text.remove_prefix(std::min(part.size() + 1, text.size()));
  return part;
}

}  // namespace omnigraph::importing
