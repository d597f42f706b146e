#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "store/connection/sqlite.hpp"
#include "store/log.hpp"

/// The part of the version index that stands for each type's first commit, which is mostly the
/// largest. That commit's changes are in id order in the log, so a signpost every few kilobytes
/// finds any of them. They are the oldest versions of their entities.
namespace omnigraph::store {

/// Where one change of an entity is.
struct Version {
  Position position{};
  Lane lane{};
  bool deleted = false;
  bool operator==(const Version&) const = default;
};

/// Reads a row that begins with `id, seq, lane, ordinal`.
[[nodiscard]] Version read_version(const Statement& row);

/// Where the signposts of `type` begin, if it has any.
[[nodiscard]] std::optional<Version> first_signpost(Database& db, TypeNumber type);
/// The id on a signpost that points at another change than it should.
[[nodiscard]] std::optional<std::string> misleading_signpost(Database& db);

/// Reads the changes that the signposts of one type stand for. Their log must be written.
class SignpostedChanges {
 public:
  /// `first` is from `first_signpost`.
  SignpostedChanges(Database& db, TypeNumber type, const Version& first)
      : db_{db}, type_{type}, first_{first}, log_{db} {}

  /// The version of `id`. Calls in id order cost a scan at most.
  [[nodiscard]] std::optional<Version> find(std::string_view id);
  /// The change at `position`, if it is the one in hand.
  [[nodiscard]] const LogRecord* held_at(Position position) const {
    return holds_ && record_.position == position ? &record_ : nullptr;
  }

  /// For a scan: `start` takes in hand the first change from that id on, and `step` the next.
  void start(std::string_view id);
  void step();
  [[nodiscard]] bool holds() const { return holds_; }
  [[nodiscard]] std::string_view id() const { return record_.id; }
  [[nodiscard]] Version version() const {
    return {record_.position, first_.lane, record_.op == Op::remove};
  }

 private:
  /// The last signpost up to `id`, and whether it is that of `id` itself.
  std::pair<Version, bool> signpost_for(std::string_view id);
  void read_up_to(std::string_view id);

  Database& db_;
  TypeNumber type_;
  Version first_;
  LogScan log_;
  LogRecord record_;
  bool holds_ = false;
  /// No change has an id from this one up to that in hand, or up to the end if none is in hand.
  std::optional<std::string> clear_from_;
};

}  // namespace omnigraph::store
