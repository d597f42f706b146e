#pragma once

#include <functional>
#include <optional>
#include <string>

#include "store/commits.hpp"
#include "store/index/batch_insert.hpp"

/// The index of ends and `@unique` values. What has ended is out of the way of what has not, so a
/// value costs the same however many have held it.
namespace omnigraph::store {

/// Says that an entity held an indexed value with this 47-bit `hash` on one lane, from commit
/// `since` up to commit `until`, which no longer had it.
struct Holding {
  std::int64_t hash = 0;
  TypeNumber type{};
  std::string id;
  Lane lane{};
  Seq since{};
  std::optional<Seq> until;  ///< Absent while it is held.
};

/// Records what one commit begins and ends. That is fastest in hash order.
class HolderWriter {
 public:
  HolderWriter(Database& db, Lane lane, Seq seq);

  /// Each does nothing where the lane's own rows say so already.
  void begin(std::int64_t hash, TypeNumber type, std::string_view id) { rows_.add(type, id, hash); }
  void end(std::int64_t hash, TypeNumber type, std::string_view id);
  void flush() { rows_.flush(); }

 private:
  Database& db_;
  Lane lane_;
  Seq seq_;
  BatchInsert rows_;
};

/// Visits the ids that may hold a value in `view`, until `visit` returns false, and returns whether
/// it never did. They are only candidates: the hash may be another value's, and a lane does not
/// end what it inherited, so an id may also come once for each lane.
bool scan_holders(Database& db, const View& view, TypeNumber type, std::int64_t hash,
                  const std::function<bool(std::string_view id)>& visit);

[[nodiscard]] bool has_holder(Database& db, const View& view, TypeNumber type, std::int64_t hash,
                              std::string_view id);

/// One that is there already begins at the earlier of the two commits.
void insert_holding(Database& db, const Holding& holding);
void erase_holding(Database& db, const Holding& holding);
/// Erases those for which `is_needless` returns true.
void erase_holdings(Database& db, const std::function<bool(const Holding&)>& is_needless);

/// The saved count of the edges that leave `source` at a lane's head, if it is from this catalog.
[[nodiscard]] std::optional<std::uint64_t> saved_degree(Database& db, const CommitRow& commit,
                                                        TypeNumber type, std::string_view source);
void save_degree(Database& db, const CommitRow& commit, TypeNumber type, std::string_view source,
                 std::uint64_t edges);
void erase_degrees(Database& db);

}  // namespace omnigraph::store
