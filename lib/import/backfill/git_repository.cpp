#include "lib/import/backfill/git_repository.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <set>
#include <tuple>

#include "lib/text/escapes.hpp"
#include "lib/text/json_text.hpp"
#include "lib/text/strings.hpp"

namespace omnigraph::importing {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t longest_git_label = 1000;
constexpr std::uint64_t blob_step = std::uint64_t{128} << 10;

std::string as_git_label(std::string_view bytes) {
  const std::string text = is_utf8(bytes) ? std::string{bytes} : printable(bytes);
  return std::string{first_bytes(text, longest_git_label)};
}

Path real_path_of(const Path& path) {
  const Path real = fs::weakly_canonical(fs::absolute(path));
  return real.has_filename() ? real : real.parent_path();
}

// Symbolic links and submodules have other modes.
bool is_file_mode(std::string_view mode) {
  return mode.starts_with("100");
}

bool may_alter_files(std::string_view attributes) {
  return std::ranges::any_of(std::array{"filter", "encoding", "crlf", "ident"}, [&](auto word) {
    return attributes.find(word) != std::string_view::npos;
  });
}

}  // namespace

GitRepository::GitRepository(const Path& path) {
  Path folder = real_path_of(path);
  while (!fs::is_directory(folder)) folder = folder.parent_path();
  std::vector<std::string> words{"-C", folder.string()};
  // Only a repository that stands apart from its files needs GIT_DIR to be found.
  if (const char* apart = std::getenv("GIT_DIR");
      apart != nullptr && !GitProcess{{"-C", folder.string(), "rev-parse"}}.succeeds()) {
    const char* tree = std::getenv("GIT_WORK_TREE");
    folder = real_path_of(tree != nullptr ? tree : ".");
    words = {"-C", folder.string(), "--git-dir=" + fs::absolute(apart).string(), "--work-tree=."};
  }
  words.insert(words.end(), {"rev-parse", "--is-shallow-repository", "--is-inside-work-tree",
                             "--absolute-git-dir", "--show-cdup"});
  const std::string facts = GitProcess{words}.finish();
  std::string_view rest = facts;
  shallow_ = take_until(rest, '\n') == "true";
  const bool has_work_tree = take_until(rest, '\n') == "true";
  git_dir_ = take_until(rest, '\n');
  top_ = real_path_of(has_work_tree ? folder / take_until(rest, '\n') : git_dir_);
}

std::vector<std::string> GitRepository::command(std::vector<std::string> words,
                                                const std::vector<std::string>& paths) const {
  words.insert(words.begin(), {"-C", top_.string(), "--git-dir=" + git_dir_.string()});
  if (paths.empty() || std::ranges::count(paths, "") > 0) return words;
  words.emplace_back("--");
  words.insert(words.end(), paths.begin(), paths.end());
  return words;
}

std::optional<std::string> GitRepository::path_of(const Path& path) const {
  const Path inner = real_path_of(path).lexically_relative(top_);
  if (inner.empty() || *inner.begin() == "..") return std::nullopt;
  return inner == "." ? "" : inner.string();
}

bool GitRepository::has_ancestor(const std::string& hash) const {
  return GitProcess{command({"merge-base", "--is-ancestor", hash, "HEAD"})}.succeeds();
}

bool GitRepository::has_touched(const std::string& commit,
                                const std::vector<std::string>& paths) const {
  return !GitProcess{command({"rev-list", "-1", "--ignore-missing", commit}, paths)}
              .finish()
              .empty();
}

std::vector<GitCommit> GitRepository::line_after(const std::string& last) const {
  const std::string range = last.empty() ? "HEAD" : last + "..HEAD";
  const std::string listing =
      GitProcess{command({"rev-list", "--first-parent", "--reverse", "--ignore-missing",
                          "--encoding=UTF-8", "--format=%ct%x00%an%x00%s", range, "--"})}
          .finish();
  std::vector<GitCommit> line;
  for (std::string_view rest = listing; !rest.empty();) {
    GitCommit& commit = line.emplace_back();
    take_until(rest, ' ');
    commit.hash = take_until(rest, '\n');
    constexpr std::uint64_t latest_second = INT64_MAX / 1'000'000;
    const std::uint64_t seconds = parse_count(take_until(rest, '\0')).value_or(0);
    commit.time = static_cast<std::int64_t>(std::min(seconds, latest_second)) * 1'000'000;
    commit.author = as_git_label(take_until(rest, '\0'));
    commit.subject = as_git_label(take_until(rest, '\n'));
  }
  if (last.empty() || line.empty()) return line;
  // After a pull `last` may be behind a second parent, and the line before that merge lacks it.
  const std::string heirs =
      GitProcess{command({"rev-list", "--ancestry-path", range, "--"})}.finish();
  std::set<std::string_view> descendants;
  for (std::string_view rest = heirs; !rest.empty();) descendants.insert(take_until(rest, '\n'));
  std::erase_if(line, [&](const GitCommit& commit) { return !descendants.contains(commit.hash); });
  return line;
}

GitFiles GitRepository::files_at(const std::string& commit,
                                 const std::vector<std::string>& paths) const {
  const std::string listing =
      GitProcess{command({"ls-tree", "-r", "-z", "--full-tree", commit}, paths)}.finish();
  GitFiles files;
  for (std::string_view rest = listing; !rest.empty();) {
    const std::string_view mode = take_until(rest, ' ');
    take_until(rest, ' ');
    const std::string_view blob = take_until(rest, '\t');
    const std::string_view path = take_until(rest, '\0');
    if (is_file_mode(mode)) files.emplace(path, blob);
  }
  return files;
}

std::map<std::size_t, GitFiles> GitRepository::changes_along(
    const std::string& start, std::span<const GitCommit> line,
    const std::vector<std::string>& paths) const {
  std::string pairs;
  for (std::size_t at = 0; at < line.size(); ++at)
    pairs += fmt::format("{} {}\n", line[at].hash, at == 0 ? start : line[at - 1].hash);
  const File input = File::scratch();
  input.write(pairs);
  input.rewind();
  const std::string listing =
      GitProcess{command({"diff-tree", "--stdin", "-r", "-z", "--no-renames"}, paths), input}
          .finish();
  std::map<std::size_t, GitFiles> changes;
  std::size_t at = 0;
  for (std::string_view rest = listing; !rest.empty();) {
    // Either a commit's hash, or `:MODE MODE BLOB BLOB STATUS` and then a path.
    std::string_view entry = take_until(rest, '\0');
    if (!entry.starts_with(':')) {
      while (at + 1 < line.size() && line[at].hash != entry) ++at;
      continue;
    }
    take_until(entry, ' ');
    const bool is_file = is_file_mode(take_until(entry, ' '));
    take_until(entry, ' ');
    changes[at].emplace(take_until(rest, '\0'), is_file ? take_until(entry, ' ') : "");
  }
  return changes;
}

std::map<std::string, std::string> GitRepository::renames(const std::string& from,
                                                          const std::string& to) const {
  const std::string listing = GitProcess{command({"diff-tree", "-r", "-z", "-M", "--diff-filter=R",
                                                  "--name-status", from, to})}
                                  .finish();
  std::map<std::string, std::string> found;
  for (std::string_view rest = listing; !rest.empty();) {
    take_until(rest, '\0');
    const std::string_view before = take_until(rest, '\0');
    found.emplace(take_until(rest, '\0'), before);
  }
  return found;
}

StoredText GitRepository::raw_blob(const std::string& blob) {
  if (!blobs_)
    blobs_ = std::make_unique<GitProcess>(command({"cat-file", "--batch=%(objectsize)"}),
                                          blob_requests_.reading);
  blob_requests_.writing.write(blob + "\n");
  const std::optional<std::uint64_t> size = parse_count(blobs_->take_line());
  if (!size) {
    throw Error{ErrorKind::bad_request, fmt::format("git lacks the object {}", blob),
                "check the repository with 'git fsck', or clone it again"};
  }
  StoredText text;
  while (text.size() < *size) text.append(blobs_->take(std::min(*size - text.size(), blob_step)));
  std::ignore = blobs_->take(1);
  return text;
}

// git applies the attributes of its working tree, and not those of the commit that is read.
void GitRepository::use_attributes(const GitFiles& attributes, const std::string& path) {
  if (attributes_ == attributes) return;
  attributes_ = attributes;
  attribute_tree_ = std::make_unique<ScratchFolder>();
  const Path& tree = attribute_tree_->path();
  bool alters = false;
  std::string scratch;
  for (const auto& [name, blob] : attributes) {
    const Path inner = Path{name}.lexically_normal();
    if (inner.is_absolute() || *inner.begin() == "..") continue;
    const StoredText text = raw_blob(blob);
    const std::string_view rules = text.read(0, text.size(), scratch);
    alters = alters || may_alter_files(rules);
    fs::create_directories((tree / inner).parent_path());
    File{tree / inner, O_WRONLY | O_CREAT}.write(rules);
  }
  // Attributes may also come from the user's configuration.
  if (!alters && !may_alter_files(GitProcess{
                     command({"-C", tree.string(), "--work-tree=.", "check-attr", "--all"}, {path})}
                                      .finish())) {
    attribute_tree_.reset();
  }
}

StoredText GitRepository::checked_out(const std::string& blob, const std::string& path,
                                      const GitFiles& attributes) {
  use_attributes(attributes, path);
  // Each takes a run of its own, since in a batch git gives the size from before the filters.
  StoredText text =
      !attribute_tree_
          ? raw_blob(blob)
          : GitProcess{command({"-C", attribute_tree_->path().string(), "--work-tree=.", "cat-file",
                                "--filters", "--path=" + path, blob})}
                .finish_long();
  constexpr std::string_view pointer = "version https://git-lfs.github.com/spec/";
  std::string scratch;
  if (text.read(0, pointer.size(), scratch) != pointer) return text;
  throw Error{ErrorKind::bad_request,
              fmt::format("'{}' is kept in Git LFS, and git gave only its pointer", path),
              "install git-lfs, run 'git lfs install' and 'git lfs fetch --all', and try again"};
}

}  // namespace omnigraph::importing
