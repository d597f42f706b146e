#include "lib/compare/equal_rows.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <atomic>
#include <random>
#include <tuple>

#include "omnigraph/error.hpp"

namespace omnigraph::comparing {
namespace {

using importing::over_pieces;
using importing::RowSource;

// Each takes 36 bytes.
constexpr std::uint64_t most_hashed_rows = 11'000'000;
// How far ahead of its use a slot is asked for, since the table is far larger than any cache.
constexpr std::size_t slots_ahead = 16;

/// 96 bits of a row's hash, and where the row begins in its piece.
struct HashedRow {
  std::uint64_t low = 0;  ///< Never 0.
  std::uint32_t high = 0;
  std::uint32_t begin = 0;
};
using HashedRows = std::vector<HashedRow>;

void hash_piece(RowSource::Cursor& cursor, const Piece& piece, std::uint64_t seed,
                HashedRows& rows) {
  rows.clear();
  for (std::string_view text = cursor.skim(); !text.empty(); text = cursor.skim()) {
    const XXH128_hash_t hash = XXH3_128bits_withSeed(text.data(), text.size(), seed);
    rows.push_back({hash.low64 | 1U, static_cast<std::uint32_t>(hash.high64),
                    static_cast<std::uint32_t>(cursor.offset() - piece.begin)});
  }
  activity::advance(rows.size());
}

// Adds row `at` of `piece` to the last of `runs`, if it follows that within the piece.
void add_to_runs(std::vector<Piece>& runs, const Piece& piece, const HashedRows& rows,
                 std::size_t at) {
  const std::uint64_t begin = piece.begin + rows[at].begin;
  const std::uint64_t end = at + 1 < rows.size() ? piece.begin + rows[at + 1].begin : piece.end;
  if (at > 0 && !runs.empty() && runs.back().end == begin) {
    runs.back().end = end;
  } else {
    runs.push_back({begin, end});
  }
}

/// How many rows of the older file have each hash, and no match yet.
class UnmatchedRows {
 public:
  explicit UnmatchedRows(std::uint64_t rows) : slots_(rows + rows / 4 + 1) {}

  /// For one thread, before any `take`.
  void add(const HashedRows& rows) {
    each(rows, [&](std::size_t at, Slot& slot) {
      slot.low = rows[at].low;
      slot.high = rows[at].high;
      slot.count.store(slot.count.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
    });
  }

  /// Takes a match for each of `rows`, and tells `visit` whether there was one. For any thread.
  template <class Visit>
  void take(const HashedRows& rows, const Visit& visit) {
    each(rows, [&](std::size_t at, Slot& slot) {
      std::uint32_t count = slot.count.load(std::memory_order_relaxed);
      while (count > 0 &&
             !slot.count.compare_exchange_weak(count, count - 1, std::memory_order_relaxed)) {
      }
      visit(at, count > 0);
    });
  }

 private:
  struct Slot {
    std::uint64_t low = 0;
    std::uint32_t high = 0;
    std::atomic<std::uint32_t> count = 0;
  };

  [[nodiscard]] std::size_t home_of(const HashedRow& row) const {
    return (row.low >> 32) * slots_.size() >> 32;
  }

  // Visits each row with its slot, or with the free one where it would be.
  template <class Visit>
  void each(const HashedRows& rows, const Visit& visit) {
    for (std::size_t at = 0; at < rows.size(); ++at) {
      if (at + slots_ahead < rows.size())
        __builtin_prefetch(&slots_[home_of(rows[at + slots_ahead])]);
      const HashedRow& row = rows[at];
      std::size_t place = home_of(row);
      while (slots_[place].low != 0 &&
             (slots_[place].low != row.low || slots_[place].high != row.high))
        place = place + 1 == slots_.size() ? 0 : place + 1;
      visit(at, slots_[place]);
    }
  }

  std::vector<Slot> slots_;
};

struct NewerRuns {
  HashedRows rows;
  std::vector<Piece> unmatched;
};

}  // namespace

std::optional<MatchedRows> match_equal_rows(const Part& older, const Part& newer) {
  if (older.source->facts().reading != newer.source->facts().reading) return std::nullopt;
  activity::begin("matching rows");
  // With a seed that nobody knows, nobody can make two rows with one hash.
  std::random_device random;
  const std::uint64_t seed = std::uint64_t{random()} << 32 | random();

  std::vector<HashedRows> hashes(older.pieces.size());
  std::atomic<std::uint64_t> count = 0;
  std::ignore =
      over_pieces<HashedRows>(older, [&](auto& cursor, const Piece& piece, HashedRows& rows) {
        if (count > most_hashed_rows) return;
        hash_piece(cursor, piece, seed, rows);
        count += rows.size();
        hashes[static_cast<std::size_t>(&piece - older.pieces.data())] = rows;
      });
  if (count > most_hashed_rows) return std::nullopt;
  UnmatchedRows unmatched{count};
  for (const HashedRows& rows : hashes) unmatched.add(rows);

  MatchedRows matched;
  const auto match = [&](auto& cursor, const Piece& piece, NewerRuns& own) {
    hash_piece(cursor, piece, seed, own.rows);
    unmatched.take(own.rows, [&](std::size_t at, bool has_match) {
      if (!has_match) add_to_runs(own.unmatched, piece, own.rows, at);
    });
  };
  for (const NewerRuns& some : over_pieces<NewerRuns>(newer, match))
    matched.only_newer.insert(matched.only_newer.end(), some.unmatched.begin(),
                              some.unmatched.end());
  std::ranges::sort(matched.only_newer, {}, &Piece::begin);

  for (std::size_t piece = 0; piece < hashes.size(); ++piece) {
    unmatched.take(hashes[piece], [&](std::size_t at, bool is_left) {
      add_to_runs(is_left ? matched.only_older : matched.equal, older.pieces[piece], hashes[piece],
                  at);
      if (!is_left) ++matched.equal_count;
    });
  }
  return matched;
}

}  // namespace omnigraph::comparing
