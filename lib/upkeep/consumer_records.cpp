#include "lib/upkeep/consumer_records.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <tuple>
#include <utility>

#include "lib/cursor/bookmark.hpp"
#include "lib/text/digest.hpp"
#include "lib/text/json.hpp"
#include "lib/text/passwords.hpp"
#include "lib/text/strings.hpp"
#include "omnigraph/error.hpp"
#include "store/store.hpp"

namespace omnigraph {
namespace {

constexpr std::array<std::string_view, 3> place_words{"file", "folder", "address"};
constexpr std::array<std::string_view, 3> schema_change_words{"none", "evolving", "all"};
// Whoever asks whether a consumer runs holds its lock for a moment.
constexpr std::chrono::seconds record_patience{2};

Path records_folder(Graph& graph) {
  return with_suffix(graph.store().path(), ".consumers");
}

Path record_file(Graph& graph, const std::string& name) {
  return records_folder(graph) / (Sha256{}.add(name).hex().substr(0, 24) + ".json");
}

template <class Enum>
Enum enum_named(const std::array<std::string_view, 3>& words, const std::string& word) {
  const auto found = std::ranges::find(words, word);
  if (found == words.end()) throw Error{ErrorKind::internal, "it has the unknown word " + word};
  return static_cast<Enum>(found - words.begin());
}

template <class Enum>
Json names_in(const std::set<Enum>& values) {
  Json names = Json::array();
  for (const Enum value : values) names.push_back(name_of(value));
  return names;
}

std::string record_text(const ConsumerRecord& record) {
  const Filter& filter = record.scope.filter;
  return indented({
             {"name", record.place.name},
             // A path may hold bytes that JSON cannot.
             {"name_base64", base64_encode(record.place.name, Base64::standard_padded)},
             {"place", place_words.at(static_cast<std::size_t>(record.place.kind))},
             {"cursor", or_null(record.cursor)},
             {"error", or_null(record.error)},
             {"branch", record.scope.branch},
             {"kinds", names_in(filter.kinds)},
             {"types", filter.types},
             {"ops", names_in(filter.ops)},
             {"principal", or_null(filter.principal)},
             {"ids", filter.ids},
             {"where", or_null(filter.where)},
             {"properties", filter.properties},
             {"ignored", filter.ignored},
             {"schema_changes",
              schema_change_words.at(static_cast<std::size_t>(filter.schema_changes))},
         }) +
         "\n";
}

ConsumerRecord parse_record(const std::string& text) {
  const Json json = Json::parse(text);
  ConsumerRecord record{.cursor = optional_string(json, "cursor"),
                        .error = optional_string(json, "error")};
  record.place = {enum_named<ConsumerPlace::Kind>(place_words, json.at("place")),
                  base64_decode(json.at("name_base64").get<std::string>(), Base64::standard_padded)
                      .value_or(json.at("name").get<std::string>())};
  record.scope.branch = json.at("branch");
  Filter& filter = record.scope.filter;
  for (const Json& kind : json.at("kinds")) filter.add_kind(kind.get<std::string>());
  for (const Json& op : json.at("ops")) filter.add_op(op.get<std::string>());
  json.at("types").get_to(filter.types);
  json.at("ids").get_to(filter.ids);
  json.at("properties").get_to(filter.properties);
  json.at("ignored").get_to(filter.ignored);
  filter.principal = optional_string(json, "principal");
  filter.where = optional_string(json, "where");
  filter.schema_changes = enum_named<SchemaChanges>(schema_change_words, json.at("schema_changes"));
  if (record.cursor) std::ignore = Bookmark::decode(*record.cursor, Bookmark::Use::cursor);
  return record;
}

// Not being allowed to look is no proof that a file is gone.
bool is_surely_missing(const Path& path) {
  std::error_code unknown;
  return std::filesystem::status(path, unknown).type() == std::filesystem::file_type::not_found;
}

std::optional<ConsumerRecord> read_record(const Path& path) {
  const auto damaged = [&](std::string_view why) -> std::optional<ConsumerRecord> {
    if (is_surely_missing(path)) return std::nullopt;
    return ConsumerRecord{.place = {.name = path},
                          .error = fmt::format("this record cannot be read: {}", why),
                          .damaged = true};
  };
  try {
    const File file{path, O_RDONLY};
    std::string text(file.size(), '\0');
    text.resize(file.read(text));
    return parse_record(text);
  } catch (const Json::exception&) {
    return damaged("it is damaged");
  } catch (const Error& error) {
    return damaged(error.what());
  }
}

bool is_being_kept(const Path& record) {
  const int lock = ::open(with_suffix(record, ".lock").c_str(), O_RDONLY | O_CLOEXEC);
  if (lock < 0) return false;
  const bool held = ::flock(lock, LOCK_SH | LOCK_NB) != 0;
  ::close(lock);
  return held;
}

// A missing folder proves nothing: it may be on a disk that is not mounted, or in a container.
bool sink_was_removed(const ConsumerRecord& record) {
  if (record.running || record.damaged || record.place.kind == ConsumerPlace::Kind::address)
    return false;
  const Path path = record.place.name;
  std::error_code unknown;
  return std::filesystem::is_directory(path.parent_path(), unknown) &&
         is_surely_missing(record.place.kind == ConsumerPlace::Kind::folder ? path / "manifest.json"
                                                                            : path);
}

std::vector<std::pair<Path, ConsumerRecord>> all_records(Graph& graph) {
  std::vector<std::pair<Path, ConsumerRecord>> records;
  const Path folder = records_folder(graph);
  if (!std::filesystem::is_directory(folder)) return records;
  for (const auto& entry : std::filesystem::directory_iterator{folder}) {
    if (entry.path().extension() != ".json") continue;
    auto record = read_record(entry.path());
    if (!record) continue;
    record->running = is_being_kept(entry.path());
    records.emplace_back(entry.path(), std::move(*record));
  }
  return records;
}

struct stat status_or_throw(const Path& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) throw io_error("examine", "'" + path.string() + "'");
  return status;
}

// Whoever may read the store and write beside it may leave a record, whatever the umask of the
// first to do so. Only root can give a file away, and nobody else needs to.
void make_records_folder(Graph& graph) {
  const Path folder = records_folder(graph);
  if (std::filesystem::is_directory(folder)) return;
  const struct stat store = status_or_throw(graph.store().path());
  const mode_t readers = store.st_mode & 0444U;
  const mode_t mode = status_or_throw(folder.parent_path()).st_mode &
                      (03000U | readers | readers >> 1U | readers >> 2U);
  make_directories(folder);
  std::ignore =
      ::chown(folder.c_str(), ::geteuid() == 0 ? store.st_uid : ::geteuid(), store.st_gid);
  ::chmod(folder.c_str(), mode | 0700U);
}

// Requires the record's lock. Its folder decides who may read it.
void write_record(const Path& path, const ConsumerRecord& record) {
  DurableFile file{path};
  ::chmod(file.temporary_path().c_str(), 0644);
  file.out() << record_text(record);
  file.install();
}

void remove_record(const Path& path) {
  if (::unlink(path.c_str()) != 0 && errno != ENOENT)
    throw io_error("remove", "'" + path.string() + "'");
  if (!is_being_kept(path)) ::unlink(with_suffix(path, ".lock").c_str());
}

}  // namespace

ConsumerPlace ConsumerPlace::of_path(const Path& path, Kind kind) {
  if (path.empty()) return {kind, {}};
  const Path canonical = real_path(path);
  return {kind, canonical.has_filename() ? canonical : canonical.parent_path()};
}

std::vector<ConsumerRecord> consumer_records(Graph& graph) {
  std::vector<ConsumerRecord> records;
  for (auto& [path, record] : all_records(graph)) {
    if (!sink_was_removed(record)) records.push_back(std::move(record));
  }
  std::ranges::sort(records, {}, [](const ConsumerRecord& record) { return record.place.name; });
  return records;
}

bool forget_consumer(Graph& graph, const std::string& name) {
  bool found = false;
  for (const auto& [path, record] : all_records(graph)) {
    if (record.place.name != name) continue;
    remove_record(path);
    found = true;
  }
  return found;
}

void forget_removed_consumers(Graph& graph) {
  for (const auto& [path, seen] : all_records(graph)) {
    if (!sink_was_removed(seen)) continue;
    try {
      // A new run may have begun since, and is then the only one to hold the lock.
      const LockedPath lock{path, {}};
      if (const auto record = read_record(path); !record || !sink_was_removed(*record)) continue;
      remove_record(path);
      ::unlink(with_suffix(path, ".lock").c_str());
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
      // Such a record counts for nothing, so it may as well stay.
    }
  }
}

void scrub_consumer_records(Graph& graph) {
  for (auto& [path, record] : all_records(graph)) {
    Filter& filter = record.scope.filter;
    if (record.damaged || sink_was_removed(record)) {
      remove_record(path);
    } else if (record.error || filter.where || !filter.ids.empty()) {
      const LockedPath lock{path, record_patience};
      record.error = filter.where = std::nullopt;
      filter.ids.clear();
      write_record(path, record);
    }
  }
}

RecordKeeper::RecordKeeper(Graph& graph, ConsumerPlace place, Scope scope)
    : graph_{graph},
      place_{std::move(place)},
      scope_{std::move(scope)},
      file_{record_file(graph, place_.name)} {
  scope_.branch = std::string{trimmed(scope_.branch)};
}

// `edit` changes the record as it is on disk, which may be absent.
template <class Edit>
void RecordKeeper::update(Edit edit) {
  const auto give_up = [&](std::string_view why) {
    if (std::exchange(warned_, true)) return;
    warn(
        fmt::format("the store cannot keep a record of this consumer ({}), so give cleanup "
                    "--protect '{}'",
                    why, place_.name));
  };
  try {
    if (!lock_ || !lock_->in_place()) {
      make_records_folder(graph_);
      lock_.emplace(file_, warned_ ? std::chrono::seconds{0} : record_patience);
      ::unlink(DurableFile::temporary_for(file_).c_str());
    }
    std::optional<ConsumerRecord> record = read_record(file_);
    if (record && record->damaged) record.reset();
    const std::string before = record ? record_text(*record) : "";
    edit(record);
    if (record && record_text(*record) != before) write_record(file_, *record);
    if (!record && !before.empty()) remove_record(file_);
  } catch (const Error& error) {
    give_up(error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    give_up(error.code().message());
  }
}

bool RecordKeeper::fits_scope(const std::string& cursor) {
  try {
    const Bookmark mark = Bookmark::decode(cursor, Bookmark::Use::cursor);
    mark.require_scope_of(Bookmark::bound_to(mark.use, Reading{graph_}.identity(), scope_.filter,
                                             {.name = scope_.branch, .lifetime = mark.lifetime}));
    return true;
  } catch (const Error& error) {
    if (error.kind != ErrorKind::rejected_position) throw;
    return false;
  }
}

void RecordKeeper::note_position(const std::optional<std::string>& cursor) {
  if (cursor && !fits_scope(*cursor)) return;
  update([&](std::optional<ConsumerRecord>& record) {
    record = {place_, scope_, cursor, record ? record->error : std::nullopt};
  });
}

void RecordKeeper::note_success(const std::string& cursor) {
  update([&](std::optional<ConsumerRecord>& record) { record = {place_, scope_, cursor}; });
}

void RecordKeeper::note_failure(const std::string& message) {
  if (is_surely_missing(file_) || (!lock_ && is_being_kept(file_))) return;
  update([&](std::optional<ConsumerRecord>& record) {
    if (record) record->error = without_passwords(message);
  });
}

void RecordKeeper::withdraw() {
  if (lock_) update([](std::optional<ConsumerRecord>& record) { record.reset(); });
}

}  // namespace omnigraph
