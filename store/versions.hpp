#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "store/commits.hpp"
#include "store/connection/sqlite.hpp"
#include "store/log.hpp"

namespace omnigraph::store {

/// Where one change of an entity is.
struct Version {
  Position position{};
  Lane lane{};
  bool deleted = false;
  bool operator==(const Version&) const = default;
};

/// Indexes the records of one commit, many to a statement.
class VersionWriter {
 public:
  VersionWriter(Database& db, Lane lane) : db_{db}, lane_{lane} {}
  void add(const LogRecord& record);
  void flush();

 private:
  struct Row {
    std::string id;
    std::int64_t ordinal = 0;
  };

  Database& db_;
  Lane lane_;
  TypeNumber type_{};
  Seq seq_{};
  std::array<Row, 128> rows_;
  std::size_t count_ = 0;
};

/// Finds, for the entities of one type, the newest version that a view sees.
class VersionCursor {
 public:
  /// `view` must outlive the cursor.
  VersionCursor(Database& db, const View& view, TypeNumber type);

  /// The version of `id`, unless it is absent or deleted. Calls in id order cost a scan at most.
  [[nodiscard]] std::optional<Version> find(std::string_view id);
  /// Visits the version of every entity that exists, unless that takes more than `most_steps`
  /// through the index. Returns whether it came to the end.
  [[nodiscard]] bool scan(std::uint64_t most_steps, const std::function<void(Position)>& visit);

 private:
  void seek(std::string_view id);
  void step();
  void skip_to(std::string_view id, bool inclusive);
  std::optional<Version> newest_visible();

  Statement select_;
  const View& view_;
  TypeNumber type_;
  std::string bound_;
  std::string id_;
  bool started_ = false;
  std::uint64_t steps_ = 0;
  std::optional<std::string_view> row_id_;  ///< Empty past the last row.
};

/// Visits the versions of one entity that `view` sees, newest first, until `visit` returns false.
void scan_versions_of(Database& db, const View& view, TypeNumber type, std::string_view id,
                      const std::function<bool(const Version&)>& visit);
/// Visits every version: by type, then id, then newest first.
void scan_all_versions(
    Database& db, const std::function<void(TypeNumber, std::string_view, const Version&)>& visit);
[[nodiscard]] std::optional<Version> find_version(Database& db, TypeNumber type,
                                                  std::string_view id, Seq seq);
[[nodiscard]] bool has_versions(Database& db, TypeNumber type, std::string_view id);
void erase_version(Database& db, const LogRecord& record);

}  // namespace omnigraph::store
