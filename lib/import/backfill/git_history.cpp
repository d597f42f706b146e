#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "lib/import/backfill/git_repository.hpp"
#include "lib/import/backfill/version_history.hpp"
#include "lib/text/time.hpp"
#include "store/base/vector_of.hpp"

namespace omnigraph::importing {
namespace {

constexpr std::size_t short_hash_size = 10;
constexpr std::string_view attributes_name = ".gitattributes";

bool has_wildcard(const std::string& text) {
  return text.find_first_of("*?[") != std::string::npos;
}

// As in a shell, and `**/` stands for any folders.
bool fits_pattern(const std::string& pattern, const std::string& path) {
  const std::size_t stars = pattern.find("**/");
  if (stars == std::string::npos)
    return ::fnmatch(pattern.c_str(), path.c_str(), FNM_PATHNAME) == 0;
  const auto depth = std::count(pattern.begin(), pattern.end(), '/');
  std::string folders;
  for (auto left = std::ranges::count(path, '/') - depth + 1; left > 0; --left) folders += "*/";
  return fits_pattern(std::string{pattern}.replace(stars, 3, folders), path);
}

// `path` from `base`: empty for `base` itself, and absent for what lies outside it.
std::optional<std::string> inside(const std::string& base, const std::string& path) {
  if (base.empty()) return path;
  if (path == base) return "";
  if (path.starts_with(base) && path[base.size()] == '/') return path.substr(base.size() + 1);
  return std::nullopt;
}

// `base`, and the files of attributes in the folders above it.
std::vector<std::string> watched_paths(const std::string& base) {
  std::vector<std::string> paths{base, std::string{attributes_name}};
  for (std::size_t slash = base.find('/'); slash != std::string::npos;
       slash = base.find('/', slash + 1)) {
    paths.push_back(base.substr(0, slash + 1).append(attributes_name));
  }
  return paths;
}

/// The files of one series through time.
struct Track {
  struct Step {
    std::string base;  ///< What the file or folder is called at this commit.
    GitFiles changes;
    bool is_whole = false;  ///< `changes` is all that there is.
    bool is_news = false;   ///< It makes a version.
  };

  std::string base;     ///< A file or folder.
  std::string pattern;  ///< Within that folder; empty for all its tables.
  /// By the commit's distance from HEAD, and so oldest first.
  std::map<std::size_t, Step, std::greater<>> steps;

  // Its state at the commit that was last fetched.
  std::optional<std::size_t> distance;
  std::string base_now;
  GitFiles files;

  void move_to(std::size_t wanted) {
    auto step = distance && *distance >= wanted ? steps.upper_bound(*distance) : steps.begin();
    if (step == steps.begin()) files.clear();
    for (; step != steps.end() && step->first >= wanted; ++step) {
      if (step->second.is_whole) files.clear();
      base_now = step->second.base;
      for (const auto& [path, blob] : step->second.changes) {
        files[path] = blob;
        if (blob.empty()) files.erase(path);
      }
    }
    distance = wanted;
  }
};

/// What opens as one input: a file, or the files of a folder.
struct Bundle {
  ImportFile file;
  std::string folder;  ///< What messages call it; empty for a file.
  std::vector<NamedBytes> members;
  std::string blobs;  ///< Equal for equal bundles.
};

class GitHistory : public History {
 public:
  explicit GitHistory(const ImportRequest& request)
      : options_{request.input}, git_{request.files.at(0).path} {
    std::set<Path> folders;
    for (const ImportFile& file : request.files) {
      const std::optional<std::string> path = git_.path_of(file.path);
      const bool is_new = folders.insert(Path{file.path}.parent_path()).second;
      if (!path || (is_new && !series.empty() && !git_.is_same(GitRepository{file.path}))) {
        throw Error{
            ErrorKind::usage,
            fmt::format("'{}' is not in the repository of '{}'", file.path, request.files[0].path),
            "one run follows one repository"};
      }
      series.push_back({file, *path, {}});
      if (std::filesystem::exists(file.path)) paths_on_disk.emplace_back(file.path);
      tracks_.push_back(track_for(file.path, *path));
    }
  }

  std::vector<FileVersion> list(const std::vector<BackfillMark>& marks) override {
    std::map<std::string, std::vector<GitCommit>> lines;
    std::map<std::size_t, const GitCommit*, std::greater<>> news;
    for (std::size_t at = 0; at < tracks_.size(); ++at) {
      const std::string& last = marks[at].taken;
      if (!lines.contains(last)) lines[last] = line_after(last, series[at]);
      const std::vector<GitCommit>& line = lines[last];
      trace(tracks_[at], series[at], last, line);
      bool has_any = !last.empty();
      for (const auto& [distance, step] : tracks_[at].steps) {
        if (step.is_news) news[distance] = &line[line.size() - 1 - distance];
        has_any = has_any || step.is_news;
      }
      if (has_any) continue;
      throw Error{ErrorKind::bad_request,
                  fmt::format("git has no commit that touched '{}'", series[at].file.path),
                  "check the path, and the branch that is checked out"};
    }
    std::vector<FileVersion> versions;
    for (const auto& [distance, commit] : news) {
      FileVersion& version = versions.emplace_back(
          FileVersion{.id = commit->hash,
                      .label = fmt::format("{} of {}", commit->hash.substr(0, short_hash_size),
                                           readable_time(commit->time)),
                      .time = commit->time,
                      .author = commit->author.empty() ? "git" : commit->author,
                      .subject = commit->subject});
      for (std::size_t at = 0; at < tracks_.size(); ++at) {
        if (distance < lines[marks[at].taken].size()) version.series.push_back(at);
      }
      distances_[commit->hash] = distance;
    }
    return versions;
  }

  Opener fetch(const FileVersion& version) override {
    const std::string brief = version.id.substr(0, short_hash_size);
    std::vector<Bundle> bundles;
    const std::map<std::string, StoredText> held = std::exchange(bytes_, {});
    for (std::size_t at = 0; at < tracks_.size(); ++at) {
      tracks_[at].move_to(distances_.at(version.id));
      add_bundles(bundles, tracks_[at], series[at].file, brief, held);
    }
    return [this, all = std::move(bundles)] { return open(all); };
  }

  [[nodiscard]] bool is_shallow() const override { return git_.is_shallow(); }

  [[nodiscard]] bool has_older_than(const std::string& id) const override {
    return git_.has_touched(id + "^", vector_of(tracks_, &Track::base));
  }

 private:
  // A name that is or was a file's is no pattern, whatever its characters.
  [[nodiscard]] Track track_for(const Path& typed, const std::string& path) const {
    Track track{.base = path};
    Path on_disk = std::filesystem::absolute(typed);
    if (!has_wildcard(path) || git_.has_touched("HEAD", {path})) return track;
    while (has_wildcard(track.base) && !std::filesystem::exists(on_disk)) {
      track.base = Path{track.base}.parent_path();
      on_disk = on_disk.parent_path();
    }
    track.pattern = inside(track.base, path).value_or("");
    return track;
  }

  [[nodiscard]] std::vector<GitCommit> line_after(const std::string& last,
                                                  const Series& one) const {
    if (last.empty() || git_.has_ancestor(last)) return git_.line_after(last);
    if (git_.is_shallow()) {
      throw unreadable(
          fmt::format("the clone is shallow, and lacks {}, the last version taken", last),
          "run 'git fetch --unshallow', or in GitHub Actions give "
          "actions/checkout 'fetch-depth: 0'");
    }
    throw unreadable(
        fmt::format("the history of '{}' was rewritten: it no longer has {}, which was "
                    "the last version taken",
                    one.file.path, last),
        "check out that history, or import the new one into a new "
        "store, or go on without --git");
  }

  [[nodiscard]] bool takes(const Track& track, const std::string& base,
                           const std::string& path) const {
    const std::optional<std::string> inner = inside(base, path);
    if (!inner || Path{path}.filename() == attributes_name) return false;
    if (!track.pattern.empty()) return fits_pattern(track.pattern, *inner);
    return inner->empty() || is_table_name(*inner, options_);
  }

  // Fills in the steps, from the newest back, with one stretch for each name that the base has had.
  void trace(Track& track, Series& one, const std::string& last, std::span<const GitCommit> line) {
    const std::size_t length = line.size();
    track.steps.clear();
    track.distance.reset();
    one.former_names.clear();
    if (last.empty() && line.empty()) return;
    for (std::optional<std::string> base = track.base; base;) {
      const std::string name = *base;
      const std::vector<std::string> paths = watched_paths(name);
      const std::string& start = last.empty() ? line[0].hash : last;
      GitFiles first = git_.files_at(start, paths);
      std::map<std::size_t, GitFiles> changes = git_.changes_along(start, line, paths);
      if (last.empty()) changes[0] = std::exchange(first, {});

      const auto [moved_at, former] = last_move(track, name, first, changes, start, line);
      if (former) {
        changes.erase(changes.begin(), changes.find(moved_at));
        changes[moved_at] = git_.files_at(line[moved_at].hash, paths);
        one.former_names.push_back(track.pattern.empty() ? *former : *former + "/" + track.pattern);
      } else {
        track.steps[length] = {name, std::move(first), true, false};
      }
      for (auto& [at, files] : changes) {
        const bool is_news = std::ranges::any_of(
            files, [&](const auto& file) { return takes(track, name, file.first); });
        track.steps[length - 1 - at] = {name, std::move(files), former && at == moved_at, is_news};
      }
      line = line.first(moved_at);
      base = former;
    }
  }

  /// The place of the last commit that moved the files to `base`, and where they were before.
  [[nodiscard]] std::pair<std::size_t, std::optional<std::string>> last_move(
      const Track& track, const std::string& base, const GitFiles& first,
      const std::map<std::size_t, GitFiles>& changes, const std::string& start,
      std::span<const GitCommit> line) const {
    std::set<std::string> present;
    const auto apply = [&](const GitFiles& files) {
      for (const auto& [path, blob] : files) {
        if (takes(track, base, path)) present.insert(path);
        if (blob.empty()) present.erase(path);
      }
    };
    apply(first);
    std::map<std::size_t, std::set<std::string>, std::greater<>> arrivals;
    for (const auto& [at, files] : changes) {
      const bool was_empty = present.empty();
      apply(files);
      if (was_empty && !present.empty()) arrivals[at] = present;
    }
    for (const auto& [at, arrived] : arrivals) {
      for (const auto& [path, before] :
           git_.renames(at == 0 ? start : line[at - 1].hash, line[at].hash)) {
        if (!arrived.contains(path)) continue;
        const std::string inner = inside(base, path).value_or("");
        if (inner.empty()) return {at, before};
        // Files that move in from the top of the repository had no folder of their own.
        if (before.ends_with("/" + inner))
          return {at, before.substr(0, before.size() - inner.size() - 1)};
      }
    }
    return {0, std::nullopt};
  }

  void add_bundles(std::vector<Bundle>& bundles, const Track& track, const ImportFile& file,
                   const std::string& brief, const std::map<std::string, StoredText>& held) {
    GitFiles attributes;
    std::ranges::copy_if(
        track.files, std::inserter(attributes, attributes.end()),
        [](const auto& one) { return Path{one.first}.filename() == attributes_name; });
    const std::size_t first = bundles.size();
    for (const auto& [path, blob] : track.files) {
      if (!takes(track, track.base_now, path)) continue;
      const std::string key = fmt::format("{} {}\n", blob, path);
      const auto known = held.find(key);
      const StoredText& bytes = bytes_[key] =
          known != held.end() ? known->second : git_.checked_out(blob, path, attributes);
      const std::string inner = inside(track.base_now, path).value_or("");
      const std::string name = Path{path}.filename();
      if (inner.empty() || (!track.pattern.empty() && !options_.file_per_row)) {
        bundles.push_back({{inner.empty() ? file.path : path, file.type},
                           "",
                           {{name, bytes, fmt::format("{}:{}", brief, name)}},
                           key});
        continue;
      }
      if (bundles.size() == first) {
        const std::string folder = track.pattern.empty() ? file.path : track.base;
        bundles.push_back(
            {{folder, file.type}, fmt::format("{}:{}", brief, track.base_now), {}, ""});
      }
      bundles.back().members.push_back({inner, bytes});
      bundles.back().blobs += key;
    }
  }

  // What has not changed since the last version is not unpacked or converted again.
  std::vector<Input> open(const std::vector<Bundle>& bundles) {
    if (bundles.empty()) throw Error{ErrorKind::bad_request, "the file is deleted"};
    const std::map<std::string, std::vector<InputTable>> held = std::exchange(tables_, {});
    std::vector<Input> inputs;
    for (const Bundle& bundle : bundles) {
      const auto each_member = [&](const auto& take) {
        std::ranges::for_each(bundle.members, take);
      };
      const auto known = held.find(bundle.blobs);
      std::vector<InputTable> tables = known != held.end() ? known->second
                                       : bundle.folder.empty()
                                           ? tables_in(bundle.members[0], options_)
                                           : tables_among(bundle.folder, each_member, options_);
      add_inputs(inputs, bundle.file, tables_[bundle.blobs] = std::move(tables));
    }
    return inputs;
  }

  InputOptions options_;
  GitRepository git_;
  std::vector<Track> tracks_;                              ///< One for each series.
  std::map<std::string, std::size_t> distances_;           ///< From HEAD, by a listed version's id.
  std::map<std::string, StoredText> bytes_;                ///< Of the last `fetch`, which owns it.
  std::map<std::string, std::vector<InputTable>> tables_;  ///< Of the last `open`, which owns it.
};

}  // namespace

std::unique_ptr<History> git_history(const ImportRequest& request) {
  return std::make_unique<GitHistory>(request);
}

}  // namespace omnigraph::importing
