#include "lib/compare/equal_rows.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <atomic>
#include <random>
#include <tuple>

#include "lib/compare/hash_counts.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph::comparing {
namespace {

using importing::over_pieces;
using importing::RowSource;

// Each takes 36 bytes.
constexpr std::uint64_t most_hashed_rows = 11'000'000;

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
  HashCounts unmatched{count};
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
