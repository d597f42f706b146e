#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/format/spool.hpp"
#include "lib/io/stored_text.hpp"
#include "lib/state/transaction.hpp"
#include "store/base/bytes.hpp"

/// Most rows of a dump equal those of the last one. A keyed hash of each row, with the entity that
/// it made, lets the next input set those aside unread. Losing the hashes costs only time.
namespace omnigraph {

/// All zero for a row that must be read again next time.
struct RowHash {
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  void append_to(std::string& out) const {
    append_fixed(out, low);
    append_fixed(out, high);
  }
  [[nodiscard]] static RowHash read(ByteReader& reader) { return {reader.fixed(), reader.fixed()}; }
  bool operator==(const RowHash&) const = default;
};

/// The commit cannot be made without the rows that were set aside. Nothing is written, and the
/// caller reads the whole input.
struct NeedsAllRows {};

class RowHashCache;

/// The hashes of the last input, and those of this one. If they have an entity of a type, they
/// have all of them.
class RowHashes {
 public:
  /// It knows no row yet. `name` is its name on a cache.
  explicit RowHashes(std::string name);

  /// Takes the hashes that `cache` has, if they are whole and were made under the same `reading`
  /// and schema. Entities of `types` that commits up to `head` have changed since lose their hash.
  /// `reading` has all else that decides which entity a row's text makes.
  void recall(const RowHashCache& cache, std::string_view reading, Reading& tx,
              const store::CommitRow& head, const std::vector<const Type*>& types);
  [[nodiscard]] bool knows_rows() const { return !slots_.empty(); }

  /// Any thread may call these two. A claim is cheapest some rows after its `hash_of`.
  [[nodiscard]] RowHash hash_of(std::string_view row) const;
  /// True, once, for a row whose entity is stored as that row makes it.
  [[nodiscard]] bool claim(RowHash hash);
  /// Returns how many rows of each type were claimed. Of those types, it visits the entity keys
  /// that may be stored and were not claimed.
  std::map<TypeNumber, std::uint64_t> end_claims(
      const std::function<void(std::string_view)>& visit);
  /// Throws NeedsAllRows if rows were claimed at another head.
  void require_head(store::Seq head) const;

  /// An entity that the commit leaves in being, and that no claim stands for.
  void add(std::string_view key, RowHash hash);
  void forget_added();

  std::string memo;  ///< The caller's own bytes, which are kept and recalled with the hashes.

 private:
  friend class RowHashCache;

  struct Slot {
    RowHash hash;
    std::uint32_t entry = 0;  ///< From 1; 0 in a free slot.
    enum class State : std::uint8_t { open, claimed, ambiguous } state = State::open;
  };
  using Sink = std::function<void(std::string_view)>;

  [[nodiscard]] std::size_t home_of(RowHash hash) const;
  void prefetch(RowHash hash) const;
  [[nodiscard]] bool find_touched(Reading& tx, const store::CommitRow& base,
                                  const store::CommitRow& head,
                                  const std::vector<const Type*>& types);
  [[nodiscard]] bool fill_slots();
  template <class Visit>
  [[nodiscard]] bool each_old_block(Visit visit) const;
  template <class Visit>
  [[nodiscard]] bool each_old_entry(bool claimed, Visit visit) const;
  void write(const Sink& sink) const;

  std::string name_;
  std::string secret_;

  // The last input's.
  std::shared_ptr<const StoredText> old_;
  std::string old_commit_;
  std::uint64_t old_count_ = 0;
  store::Seq head_ = store::Seq::none;
  std::int64_t commits_behind_ = 0;
  std::uint64_t changes_ = 0;  ///< Since an input was last read whole.
  std::vector<std::string> touched_;
  std::vector<Slot> slots_;
  std::map<TypeNumber, std::uint64_t> counts_;
  std::vector<bool> claimed_;  ///< By entry.
  std::uint64_t claimed_count_ = 0;

  // This one's.
  Spool added_;  ///< Whole blocks.
  std::string open_block_;
  std::uint64_t added_count_ = 0;
  std::string fingerprint_;
  std::string commit_;
};

/// Where row hashes wait for the next input.
class RowHashCache {
 public:
  /// In memory, for the versions of a backfill.
  RowHashCache() = default;
  /// In the folder `STORE.hashes`, for inputs that are long enough to gain.
  explicit RowHashCache(const Path& store) : store_{store} {}

  /// Takes the hashes of `commit`, which `tx` has just been given.
  void keep(RowHashes&& hashes, std::string_view reading, Reading& tx, const Commit& commit);
  /// Saves what was kept, once the commit stands. It reports no failure.
  void write();

 private:
  friend class RowHashes;
  [[nodiscard]] std::shared_ptr<const StoredText> fetch(const std::string& name) const;

  std::optional<Path> store_;
  std::vector<RowHashes> unwritten_;
  std::map<std::string, std::shared_ptr<const StoredText>> held_;
};

}  // namespace omnigraph
