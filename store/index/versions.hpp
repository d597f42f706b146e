#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "store/commits.hpp"
#include "store/index/batch_insert.hpp"
#include "store/index/signposts.hpp"
#include "store/log.hpp"

/// The version index, which knows where each entity's changes are. It has a row for every change
/// but those of a type's first commit, for which signposts.hpp answers.
namespace omnigraph::store {

/// Indexes the records of one commit, given in the order of the log. No later commit may be indexed
/// before it.
class VersionWriter {
 public:
  VersionWriter(Database& db, Lane lane) : db_{db}, lane_{lane} {}
  void add(const LogRecord& record);
  void flush();

 private:
  void begin_type(const LogRecord& first);

  Database& db_;
  Lane lane_;
  std::optional<TypeNumber> type_;
  std::unique_ptr<BatchInsert> rows_;
  bool sets_signposts_ = false;  ///< This is the type's first commit.
  std::size_t bytes_since_signpost_ = 0;
};

/// Finds, for the entities of one type, the newest version that a view sees.
class VersionCursor {
 public:
  /// `view` must outlive the cursor, and the log of its commits must be written.
  VersionCursor(Database& db, const View& view, TypeNumber type);

  /// The version of `id`, which may be a delete. Calls in id order cost a scan at most.
  [[nodiscard]] std::optional<Version> newest(std::string_view id);
  /// The same, unless the entity is deleted.
  [[nodiscard]] std::optional<Version> find(std::string_view id) {
    const auto version = newest(id);
    return version && !version->deleted ? version : std::nullopt;
  }
  /// The change at `position`, if the last search had to read it.
  [[nodiscard]] const LogRecord* held_at(Position position) const {
    return oldest_ ? oldest_->held_at(position) : nullptr;
  }
  /// Visits every entity that exists from the id `from` on, until `visit` returns false. Gives up,
  /// and returns false, once that has taken more than `most_steps` through the index.
  [[nodiscard]] bool scan(std::string_view from, std::uint64_t most_steps,
                          const std::function<bool(std::string_view id, Position)>& visit);

 private:
  void seek(std::string_view id);
  void step();
  void skip_to(std::string_view id, bool inclusive);
  std::optional<Version> newest_row();

  Database& db_;
  Statement select_;
  const View& view_;
  TypeNumber type_;
  std::optional<SignpostedChanges> oldest_;  ///< Set if the view sees them.
  std::string bound_;
  std::string id_;
  bool started_ = false;
  std::uint64_t steps_ = 0;
  std::optional<std::string_view> row_id_;  ///< Empty past the last row.
};

using VersionVisitor = std::function<void(TypeNumber, std::string_view id, const Version&)>;

/// Visits every version: by type, then id, then newest first.
void scan_all_versions(Database& db, const VersionVisitor& visit);
/// The caller takes `record` out of the log too.
void erase_version(Database& db, const LogRecord& record);

}  // namespace omnigraph::store
