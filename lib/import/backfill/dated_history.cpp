#include <fmt/format.h>
#include <glob.h>

#include <algorithm>
#include <map>

#include "lib/import/backfill/version_history.hpp"
#include "lib/import/kept_flags.hpp"
#include "lib/import/read/name_dates.hpp"
#include "lib/import/targets.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/strings.hpp"
#include "lib/text/time.hpp"

namespace omnigraph::importing {
namespace {

// A shell leaves the pattern in `TYPE=dumps/*.csv` as it is. A folder with no date in its name
// stands for what it holds.
std::vector<std::string> paths_meant_by(const std::string& typed, const InputOptions& options) {
  namespace fs = std::filesystem;
  std::vector<std::string> paths;
  if (fs::is_directory(typed) && undated(stem_of(typed)) == stem_of(typed)) {
    for (const fs::directory_entry& entry : fs::directory_iterator{typed}) {
      const std::string name = entry.path().filename();
      if (entry.is_directory() ? undated(name) != name : is_table_name(name, options))
        paths.push_back(entry.path());
    }
  } else if (fs::exists(typed)) {
    paths.push_back(typed);
  } else if (glob_t found{}; ::glob(typed.c_str(), 0, nullptr, &found) == 0) {
    paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    ::globfree(&found);
  }
  if (!paths.empty()) return paths;
  throw Error{ErrorKind::bad_request, fmt::format("'{}' names no dated file", typed),
              "check the path"};
}

// Passing over it would lose its changes, and taking it now would undo those of the newer ones.
Error came_late(const std::string& path, std::int64_t last_taken) {
  return unreadable(
      fmt::format("'{}' is new to this branch, but older than the version of {}, which it has",
                  path, readable_time(last_taken)),
      "history only grows at its end, so import all the files into a new --store",
      {"or leave that file out, to go on without it"});
}

class DatedHistory : public History {
 public:
  explicit DatedHistory(const ImportRequest& request) : options_{request.input} {
    std::vector<std::string> paths;
    std::vector<ImportFile> files;
    for (const ImportFile& typed : request.files) {
      for (const std::string& path : paths_meant_by(typed.path, options_))
        files.push_back({paths.emplace_back(path), typed.type});
    }
    const std::string order = value_of(request.settings, Setting::date_order).value_or("");
    const std::vector<std::int64_t> times =
        times_in_names(paths, order == "dmy"   ? DateOrder::day_first
                              : order == "mdy" ? DateOrder::month_first
                                               : DateOrder::unknown);
    paths_on_disk.assign(paths.begin(), paths.end());
    for (std::size_t at = 0; at < files.size(); ++at) add(files[at], times[at]);
  }

  std::vector<FileVersion> list(const std::vector<BackfillMark>& marks) override {
    std::vector<FileVersion> versions;
    for (const auto& [time, paths] : paths_) {
      FileVersion version{.id = instant_text(time / 1000), .time = time};
      std::vector<std::string> names;
      for (const auto& [at, path] : paths) {
        const std::optional<std::int64_t> last = parse_instant(marks[at].taken);
        if (last && time / 1000 <= *last) {
          if (!marks[at].tried.contains(version.id)) throw came_late(path, *last * 1000);
          continue;
        }
        version.series.push_back(at);
        names.push_back(
            printable(Path{path}.has_filename() ? Path{path}.filename().string() : path));
      }
      if (names.empty()) continue;
      version.label = version.subject = first_bytes(joined(names, ", "), longest_subject);
      versions.push_back(std::move(version));
    }
    return versions;
  }

  Opener fetch(const FileVersion& version) override {
    std::vector<ImportFile> files;
    files.reserve(version.series.size());
    for (const std::size_t at : version.series) {
      const std::string& path = paths_.at(version.time).at(at);
      // A file that cannot be opened is not thereby unsound.
      if (!std::filesystem::is_directory(path)) std::ignore = open_input(path);
      files.push_back({path, series[at].file.type});
    }
    return [this, all = std::move(files)] {
      std::vector<Input> inputs;
      for (const ImportFile& file : all) add_inputs(inputs, file, tables_at(file.path, options_));
      return inputs;
    };
  }

 private:
  static constexpr std::size_t longest_subject = 200;

  void add(const ImportFile& file, std::int64_t time) {
    const std::string name = type_name_for(undated(stem_of(file.path)));
    auto one = std::ranges::find_if(series, [&](const Series& other) {
      return other.name == name && other.file.type == file.type;
    });
    if (one == series.end()) one = series.insert(one, {file, name, {}});
    const auto [place, is_new] =
        paths_[time].emplace(static_cast<std::size_t>(one - series.begin()), file.path);
    if (is_new || place->second == file.path) return;
    throw unreadable(fmt::format("'{}' and '{}' are both the version of {}", place->second,
                                 file.path, readable_time(time)),
                     "leave one out, or put a time of day in their names");
  }

  InputOptions options_;
  std::map<std::int64_t, std::map<std::size_t, std::string>> paths_;  ///< By time, then by series.
};

}  // namespace

std::unique_ptr<History> dated_history(const ImportRequest& request) {
  return std::make_unique<DatedHistory>(request);
}

}  // namespace omnigraph::importing
