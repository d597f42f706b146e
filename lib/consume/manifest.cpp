#include "lib/consume/manifest.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <simdjson.h>
#include <unistd.h>

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "lib/consume/file_identity.hpp"
#include "lib/io/durable_file.hpp"
#include "lib/text/json_text.hpp"
#include "lib/text/strings.hpp"
#include "omnigraph/consume.hpp"

namespace omnigraph {
namespace {

// 0 for a name that is not one of ours.
std::uint64_t export_number(std::string_view name) {
  const std::uint64_t number = parse_count(name.substr(0, name.find('-'))).value_or(0);
  const bool ours =
      name == export_name(number, "baseline") || name == export_name(number, "changes");
  return ours ? number : 0;
}

Error not_a_manifest(const Path& folder) {
  return damaged_position(manifest_in(folder), "is not a whole manifest");
}

void append_entries(std::string& list, std::string_view entries) {
  if (!list.empty() && !entries.empty()) list += ",\n";
  list += entries;
}

}  // namespace

Path manifest_in(const Path& folder) {
  return folder / "manifest.json";
}

std::string export_name(std::uint64_t number, std::string_view kind) {
  return fmt::format("{:08}-{}.jsonl", number, kind);
}

std::uint64_t highest_export_in(const Path& folder) {
  std::uint64_t highest = 0;
  for (const auto& entry : std::filesystem::directory_iterator{folder})
    highest = std::max(highest, export_number(entry.path().filename().string()));
  return highest;
}

std::optional<Manifest> Manifest::read(const Path& folder) {
  const Path path = manifest_in(folder);
  if (!std::filesystem::exists(path)) {
    // A first run that was killed leaves file 1 at most.
    if (highest_export_in(folder) > 1)
      throw damaged_position(path, "is missing, though the folder has exports");
    return std::nullopt;
  }
  Manifest manifest{folder, 0};
  manifest.on_disk_ = status_of_file(path);
  try {
    manifest.parse(File{path, O_RDONLY});
  } catch (const simdjson::simdjson_error&) {
    throw not_a_manifest(folder);
  }
  return manifest;
}

void Manifest::parse(const File& file) {
  simdjson::padded_string text(file.size());
  if (file.read({text.data(), text.size()}) != text.size()) throw not_a_manifest(folder_);
  simdjson::dom::parser parser;
  const simdjson::dom::object members = parser.parse(text).get_object();
  std::set<std::string_view> keys;
  for (const auto [key, value] : members) {
    if (!keys.insert(key).second) throw not_a_manifest(folder_);
    if (key == "cursor") {
      cursor_ = value.get_string().value();
    } else if (key == "format") {
      rows_ = value.is_string() && value.get_string().value() == "rows";
    } else if (key == "files" || key == "superseded") {
      const simdjson::dom::array entries = value.get_array();
      for (const simdjson::dom::element entry : entries) {
        const std::uint64_t number = export_number(entry["name"].get_string().value());
        if (number == 0) throw not_a_manifest(folder_);
        last_number_ = std::max(last_number_, number);
        append_entries(key == "files" ? files_ : superseded_, simdjson::minify(entry));
      }
    } else if (key != "layout") {  // Offsets into an older manifest, which would be wrong in ours.
      other_members_ += fmt::format(",\n{}:{}", json_string(key), simdjson::minify(value));
    }
  }
  if (!keys.contains("cursor") || !keys.contains("files")) throw not_a_manifest(folder_);
}

bool Manifest::is_current() const {
  const auto version = [](const struct stat& status) {
    return std::tuple{status.st_dev, status.st_ino, status.st_size, status.st_ctim.tv_sec,
                      status.st_ctim.tv_nsec};
  };
  return on_disk_ && version(*on_disk_) == version(status_of_file(manifest_in(folder_)));
}

void Manifest::save(const std::string& cursor, bool rows, const std::optional<Entry>& entry,
                    mode_t mode) {
  on_disk_.reset();
  cursor_ = cursor;
  rows_ = rows;
  if (entry) {
    ++last_number_;
    if (entry->supersedes) append_entries(superseded_, std::exchange(files_, {}));
    append_entries(files_, entry->json);
  }
  DurableFile file{manifest_in(folder_), mode};
  Output& out = file.out();
  out << R"({"cursor":)" << json_string(cursor_) << ",\n\"files\":[\n" << files_ << "\n]";
  if (!superseded_.empty()) out << ",\n\"superseded\":[\n" << superseded_ << "\n]";
  if (rows_) out << ",\n\"format\":\"rows\"";
  out << other_members_ << "}\n";
  file.install();
  // An older folder may have this second copy of its manifest.
  ::unlink((folder_ / ".manifest.json.spare").c_str());
  on_disk_ = status_of_file(manifest_in(folder_));
}

}  // namespace omnigraph
