#include "lib/consume/manifest.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <tuple>
#include <utility>

#include "lib/consume/cursor_file.hpp"
#include "lib/consume/file_identity.hpp"
#include "lib/text/json.hpp"
#include "lib/text/strings.hpp"

// A long manifest is laid out so that a delivery changes only its end:
//
//   {OTHER MEMBERS,"superseded":[
//   ENTRY,
//   ENTRY
//   ],"files":[
//   ENTRY
//   ],"cursor":CURSOR,"layout":{…}}
//
// It is still replaced by a rename, so that readers and crashes see it whole. The manifest that was
// replaced stays as the spare. The next save brings the spare's end up to date, and the two change
// places.
namespace omnigraph {
namespace {

constexpr std::size_t long_manifest_bytes = std::size_t{64} << 10;
constexpr std::string_view files_line = "\n],\"files\":[\n";
constexpr std::string_view trailer_start = "\n],\"cursor\":";

// 0 for a name that is not one of ours.
std::uint64_t export_number(const std::string& name) {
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

std::string bytes_between(const File& file, std::uint64_t begin, std::uint64_t end) {
  std::string bytes(end - begin, '\0');
  bytes.resize(file.read(bytes, begin));
  return bytes;
}

void copy_between(const File& file, std::uint64_t begin, std::uint64_t end, Output& out) {
  for (constexpr std::uint64_t step = 1 << 16; begin < end; begin += step)
    out << bytes_between(file, begin, std::min(begin + step, end));
}

Path spare_in(const Path& folder) {
  return folder / ".manifest.json.spare";
}

// The spare, ready to be written from `shared` on; absent if it may not be.
std::optional<File> open_spare(const Path& folder, const File& manifest, std::uint64_t shared) {
  const Path path = spare_in(folder);
  const struct stat ours = status_of_file(path);
  const struct stat live = status_of_file(manifest_in(folder));
  if (shared == 0 || ours.st_nlink != 1 || ours.st_mode != live.st_mode ||
      ours.st_gid != live.st_gid || ::access(path.c_str(), W_OK) != 0) {
    return std::nullopt;
  }
  File spare{path, O_RDWR};
  const int descriptor = spare.descriptor();
  // A lease is refused while a slow reader still has the file open from when it was the manifest.
  // The signal for a broken lease is set to one that is ignored.
  if (::fcntl(descriptor, F_SETSIG, SIGURG) != 0 || ::fcntl(descriptor, F_SETLEASE, F_WRLCK) != 0 ||
      ::fcntl(descriptor, F_SETLEASE, F_UNLCK) != 0) {
    return std::nullopt;
  }
  // The last shared entry ends in its file's hash, which tells a spare of some other manifest.
  const std::uint64_t sample = shared - std::min<std::uint64_t>(shared, 1024);
  if (bytes_between(spare, sample, shared) != bytes_between(manifest, sample, shared))
    return std::nullopt;
  // A run that was killed may have left the last change of places short of the disk.
  File{folder, O_RDONLY | O_DIRECTORY}.sync();
  if (::ftruncate(descriptor, static_cast<off_t>(shared)) != 0 ||
      ::lseek(descriptor, 0, SEEK_END) < 0) {
    throw io_error("write", "'" + path.string() + "'");
  }
  return spare;
}

// Without a spare the next save is slower, and nothing else. So only one step here can fail.
void change_places(const Path& manifest, const Path& spare) {
  const Path old = DurableFile::temporary_for(manifest);
  ::unlink(old.c_str());
  const bool kept = ::link(manifest.c_str(), old.c_str()) == 0;
  if (::rename(spare.c_str(), manifest.c_str()) != 0)
    throw io_error("replace", "'" + manifest.string() + "'");
  if (kept) ::rename(old.c_str(), spare.c_str());
  File{manifest.parent_path(), O_RDONLY | O_DIRECTORY}.sync();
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
    highest = std::max(highest, export_number(entry.path().filename()));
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
  const File file{path, O_RDONLY};
  if (!manifest.read_end(file)) manifest.read_whole(file);
  return manifest;
}

bool Manifest::is_long() const {
  return !files_.empty() && files_.size() + superseded_.size() > long_manifest_bytes;
}

// False unless it is a long manifest that nothing else has rewritten.
bool Manifest::read_end(const File& file) {
  const std::uint64_t size = file.size();
  const std::uint64_t begin = size - std::min<std::uint64_t>(size, 8192);
  const std::string tail = bytes_between(file, begin, size);
  const std::size_t at = tail.rfind(trailer_start);
  if (at == std::string::npos) return false;
  try {
    const Json end = parse_strictly("{" + tail.substr(at + trailer_start.find('"')));
    const Json& offsets = end.at("layout");
    const Layout layout{offsets.at("files"), offsets.at("end"), offsets.at("spare")};
    if (layout.end != begin + at || layout.spare > layout.end || layout.files > layout.end ||
        bytes_between(file, layout.files, layout.files + files_line.size()) != files_line) {
      return false;
    }
    cursor_ = end.at("cursor");
    last_number_ = offsets.at("last");
    rows_ = end.value("format", Json{}) == "rows";
    layout_ = layout;
    return true;
  } catch (const Json::exception&) {
    return false;
  }
}

void Manifest::read_whole(const File& file) {
  const std::string text = bytes_between(file, 0, file.size());
  if (!is_strict_json(text)) throw not_a_manifest(folder_);
  // Each entry leaves the document as soon as it is parsed, since it is far smaller as text.
  std::string* list = nullptr;
  const auto keep = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    if (depth == 1 && event == Json::parse_event_t::key)
      list = parsed == "files" ? &files_ : parsed == "superseded" ? &superseded_ : nullptr;
    if (list == nullptr || depth != 2 || event != Json::parse_event_t::object_end) return true;
    const Json name = parsed.value("name", Json{});
    const std::uint64_t number = name.is_string() ? export_number(name) : 0;
    if (number == 0) throw not_a_manifest(folder_);
    if (list == &files_) last_number_ = number;
    append_entries(*list, compact(parsed));
    return false;
  };
  Json rest = Json::parse(text, keep);
  const Json emptied = Json::array();
  if (!rest.contains("cursor") || !rest["cursor"].is_string() || rest["files"] != emptied ||
      rest.value("superseded", emptied) != emptied) {
    throw not_a_manifest(folder_);
  }
  cursor_ = rest["cursor"];
  rows_ = rest.value("format", Json{}) == "rows";
  rest.erase("layout");
  other_members_ = compact(rest);
}

void Manifest::save(const std::string& cursor, bool rows, const std::optional<Entry>& entry) {
  cursor_ = cursor;
  rows_ = rows;
  if (entry) ++last_number_;
  layout_ ? save_end(*layout_, entry) : save_whole(entry);
}

std::string Manifest::trailer(Layout layout) const {
  return fmt::format(R"({}{},{}"layout":{{"files":{},"end":{},"spare":{},"last":{}}}}})"
                     "\n",
                     trailer_start, compact(cursor_), rows_ ? R"("format":"rows",)" : "",
                     layout.files, layout.end, layout.spare, last_number_);
}

void Manifest::save_whole(const std::optional<Entry>& entry) {
  if (entry && entry->supersedes) append_entries(superseded_, std::exchange(files_, {}));
  if (entry) append_entries(files_, entry->json);
  Json manifest = Json::parse(other_members_);
  manifest.erase("format");
  if (!is_long()) {
    manifest["cursor"] = cursor_;
    manifest["files"] = Json::parse("[" + files_ + "]");
    if (!superseded_.empty()) manifest["superseded"] = Json::parse("[" + superseded_ + "]");
    if (rows_) manifest["format"] = "rows";
    install_file(manifest_in(folder_), indented(manifest) + "\n");
    return;
  }
  for (const char* key : {"cursor", "files", "superseded"}) manifest.erase(key);
  std::string head = compact(manifest);
  head.pop_back();
  head += manifest.empty() ? "\"superseded\":[\n" : ",\"superseded\":[\n";
  Layout layout{.files = head.size() + superseded_.size()};
  layout.end = layout.files + files_line.size() + files_.size();
  DurableFile file{manifest_in(folder_)};
  file.out() << head << std::exchange(superseded_, {}) << files_line << std::exchange(files_, {})
             << trailer(layout);
  file.install();
  layout_ = layout;
}

void Manifest::save_end(Layout old, const std::optional<Entry>& entry) {
  const Path path = manifest_in(folder_);
  const File live{path, O_RDONLY};
  const bool supersedes = entry && entry->supersedes;
  Layout layout = old;
  layout.spare = supersedes ? 0 : old.end;
  const auto write_from = [&](std::uint64_t begin, Output& out) {
    std::string added = entry ? ",\n" + entry->json : "";
    if (supersedes) {
      // The line between the lists gives way to a comma, and comes again before the new entry.
      const std::string_view comma =
          bytes_between(live, old.files - 1, old.files) == "}" ? "," : "";
      copy_between(live, 0, old.files, out);
      out << comma << '\n';
      begin = old.files + files_line.size();
      layout.files = layout.end = old.end - files_line.size() + comma.size() + 1;
      added = std::string{files_line} + entry->json;
    }
    copy_between(live, begin, old.end, out);
    layout.end += added.size();
    out << added << trailer(layout);
    out.flush();
  };

  const Path spare_path = spare_in(folder_);
  if (const auto spare = open_spare(folder_, live, supersedes ? 0 : old.spare)) {
    Output out{*spare};
    write_from(old.spare, out);
    spare->sync();
    change_places(path, spare_path);
  } else {
    DurableFile file{path};
    write_from(0, file.out());
    ::unlink(spare_path.c_str());
    std::ignore = ::link(path.c_str(), spare_path.c_str());
    file.install();
  }
  layout_ = layout;
}

}  // namespace omnigraph
