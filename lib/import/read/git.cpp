#include "lib/import/read/git.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "lib/io/exit_status.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/json_text.hpp"
#include "lib/text/strings.hpp"

namespace omnigraph::importing {
namespace {

constexpr std::size_t git_read_bytes = std::size_t{64} << 10;

// Takes what stands before the first `end` off `text`, and that too.
std::string_view take_until(std::string_view& text, char end) {
  const std::string_view part = text.substr(0, text.find(end));
  text.remove_prefix(std::min(part.size() + 1, text.size()));
  return part;
}

std::string as_label(std::string_view bytes) {
  return is_utf8(bytes) ? std::string{bytes} : printable(bytes);
}

}  // namespace

/// A run of git, whose output is read as it comes.
class GitFile::Process {
 public:
  Process(const Path& folder, std::vector<std::string> arguments, std::string_view input = {}) {
    const File given = File::scratch();
    given.write(input);
    given.rewind();
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw io_error("run", "git");
    // With room for several versions, git unpacks the next while this one is imported.
    ::fcntl(ends[1], F_SETPIPE_SZ, 1 << 20);
    output_ = std::make_unique<File>(File::duplicate(ends[0], "the output of git"));
    ::close(ends[0]);

    arguments.insert(arguments.begin(), {"git", "--literal-pathspecs", "-C", folder.string()});
    std::vector<char*> pointers(arguments.size() + 1);
    for (std::size_t at = 0; at < arguments.size(); ++at) pointers[at] = arguments[at].data();
    posix_spawn_file_actions_t streams;
    ::posix_spawn_file_actions_init(&streams);
    ::posix_spawn_file_actions_adddup2(&streams, given.descriptor(), STDIN_FILENO);
    ::posix_spawn_file_actions_adddup2(&streams, ends[1], STDOUT_FILENO);
    ::posix_spawn_file_actions_adddup2(&streams, complaints_.descriptor(), STDERR_FILENO);
    const int failure = ::posix_spawnp(&pid_, "git", &streams, nullptr, pointers.data(), environ);
    ::posix_spawn_file_actions_destroy(&streams);
    ::close(ends[1]);
    if (failure == 0) return;
    errno = failure;
    Error error = io_error("run", "git");
    error.hint = "--git needs git on the PATH";
    throw Error{error};
  }
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() {
    if (pid_ == 0) return;
    ::kill(pid_, SIGKILL);
    std::ignore = succeeded();
  }

  /// The next bytes: at least one, and at most `most`. Throws at the end of the output.
  std::string_view take(std::size_t most) {
    if (!has_more()) throw failure();
    const std::string_view part = unread_.substr(0, most);
    unread_.remove_prefix(part.size());
    return part;
  }

  std::string take_line() {
    std::string line;
    for (std::string_view byte = take(1); byte != "\n"; byte = take(1)) line += byte;
    return line;
  }

  /// All the output. Throws unless git succeeds.
  std::string finish() {
    std::string output;
    while (has_more()) output += take(git_read_bytes);
    if (!succeeded()) throw failure();
    return output;
  }

  bool succeeded() {
    int status = 0;
    while (::waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
    }
    pid_ = 0;
    return WIFEXITED(status) && WEXITSTATUS(status) == 0;
  }

 private:
  bool has_more() {
    if (unread_.empty()) unread_ = {buffer_.data(), output_->read(buffer_)};
    return !unread_.empty();
  }

  Error failure() {
    if (pid_ != 0) std::ignore = succeeded();
    std::string text(512, '\0');
    text.resize(complaints_.read(text, 0));
    return {ErrorKind::bad_request, fmt::format("git failed: {}", text.substr(0, text.find('\n'))),
            "--git takes the path of a file that is committed in a git working tree"};
  }

  ExitStatusKept status_kept_;
  File complaints_ = File::scratch();
  std::unique_ptr<File> output_;
  pid_t pid_ = 0;
  std::string buffer_ = std::string(git_read_bytes, '\0');
  std::string_view unread_;
};

GitFile::GitFile(const Path& path) {
  const Path real = std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  folder_ = real.parent_path();
  name_ = real.filename().string();
  if (std::filesystem::is_directory(real) || name_.find('\n') != std::string::npos) {
    throw Error{ErrorKind::bad_request, fmt::format("--git cannot read '{}'", path.string()),
                "name a file, with no line break in its name"};
  }
  const std::string facts =
      Process{folder_, {"rev-parse", "--is-shallow-repository", "--show-prefix"}}.finish();
  std::string_view rest = facts;
  shallow_ = take_until(rest, '\n') == "true";
  prefix_ = take_until(rest, '\n');
}

GitFile::~GitFile() = default;

bool GitFile::has_ancestor(const std::string& hash) const {
  return Process{folder_, {"merge-base", "--is-ancestor", hash, "HEAD"}}.succeeded();
}

std::optional<std::string> GitFile::name_before(const GitVersion& version) const {
  const std::string renames = Process{
      folder_,
      {"diff-tree", "-r", "-z", "-M", "--diff-filter=R", "--name-status", "--no-commit-id",
       version.hash}}.finish();
  for (std::string_view rest = renames; !rest.empty();) {
    take_until(rest, '\0');
    const std::string_view before = take_until(rest, '\0');
    if (take_until(rest, '\0') == path()) return std::string{before};
  }
  return std::nullopt;
}

std::vector<GitVersion> GitFile::versions(const std::string& last) const {
  const std::string listing = Process{
      folder_,
      {"rev-list", "--first-parent", "--reverse", "--encoding=UTF-8", "--format=%ct%x00%an%x00%s",
       last.empty() ? "HEAD" : last + "..HEAD", "--",
       name_}}.finish();
  std::vector<GitVersion> versions;
  for (std::string_view rest = listing; !rest.empty();) {
    GitVersion& version = versions.emplace_back();
    take_until(rest, ' ');
    version.hash = take_until(rest, '\n');
    constexpr std::uint64_t latest_second = INT64_MAX / 1'000'000;
    const std::uint64_t seconds = parse_count(take_until(rest, '\0')).value_or(0);
    version.time = static_cast<std::int64_t>(std::min(seconds, latest_second)) * 1'000'000;
    version.author = as_label(take_until(rest, '\0'));
    version.subject = as_label(take_until(rest, '\n'));
  }
  return versions;
}

void GitFile::fetch(const std::vector<GitVersion>& versions) {
  std::string wanted;
  for (const GitVersion& version : versions)
    wanted += fmt::format("{}:./{}\n", version.hash, name_);
  contents_ = std::make_unique<Process>(
      folder_, std::vector<std::string>{"cat-file", "--batch=%(objectsize) %(objecttype)"}, wanted);
}

std::optional<StoredText> GitFile::next_content() {
  const std::string header = contents_->take_line();
  std::string_view kind = header;
  const std::optional<std::uint64_t> size = parse_count(take_until(kind, ' '));
  if (!size) return std::nullopt;
  StoredText text;
  while (text.size() < *size) text.append(contents_->take(*size - text.size()));
  contents_->take(1);
  if (kind != "blob") return std::nullopt;
  return text;
}

}  // namespace omnigraph::importing
