#include "lib/import/backfill/git_process.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include "lib/text/escapes.hpp"
#include "lib/text/strings.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph::importing {
namespace {

std::vector<std::string> git_command(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"git", "--literal-pathspecs"});
  return arguments;
}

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

GitProcess::GitProcess(std::vector<std::string> arguments, const File& input) try
    : git_{git_command(std::move(arguments)), input, complaints_.descriptor(),
           environment_for_git().data()} {
} catch (Error& error) {
  if (error.hint.empty()) error.hint = "--git needs git on the PATH";
}

std::string GitProcess::take(std::size_t count) {
  std::string bytes(count, '\0');
  if (git_.output().read(bytes) < count) throw failure();
  return bytes;
}

std::string GitProcess::take_line() {
  std::string line;
  for (std::string byte = take(1); byte != "\n"; byte = take(1)) line += byte;
  return line;
}

std::string GitProcess::finish() {
  const StoredText output = finish_long();
  std::string scratch;
  return std::string{output.read(0, output.size(), scratch)};
}

StoredText GitProcess::finish_long() {
  StoredText output = StoredText::of(git_.output(), "the output of git");
  if (git_.wait() != 0) throw failure();
  return output;
}

bool GitProcess::succeeds() {
  std::ignore = StoredText::of(git_.output(), "the output of git");
  return git_.wait() == 0;
}

Error GitProcess::failure() {
  git_.wait();
  activity::throw_if_interrupted();
  std::string text(4096, '\0');
  text.resize(complaints_.read(text, 0));
  // Progress and warnings may come before the reason.
  const std::size_t fatal = text.find("fatal: ");
  std::string_view rest = std::string_view{text}.substr(fatal == std::string::npos ? 0 : fatal);
  return {ErrorKind::bad_request, fmt::format("git failed: {}", printable(take_until(rest, '\n'))),
          "--git takes paths that are committed in a git repository"};
}

}  // namespace omnigraph::importing
