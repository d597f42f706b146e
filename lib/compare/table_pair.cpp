#include "lib/compare/table_pair.hpp"

#include <algorithm>
#include <atomic>
#include <tuple>

#include "lib/compare/equal_rows.hpp"
#include "lib/compare/renamed_columns.hpp"
#include "lib/import/key_chooser.hpp"
#include "lib/import/plan/keys.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph::comparing {
namespace {

using importing::Key;
using importing::Row;
using importing::Survey;
using importing::SurveyedTable;

// Up to this size, all of both files goes into the choice of a key. Of larger ones, only so much
// of the equal rows does, and the choice is then tested on the rest.
constexpr std::uint64_t key_sample_bytes = std::uint64_t{1} << 20;

/// A set of hashes that several threads fill.
class SeenKeys {
 public:
  explicit SeenKeys(std::uint64_t most) : slots_(most + most / 2 + 1) {}

  /// Returns how many of `hashes` it had already.
  std::uint64_t add(const std::vector<std::uint64_t>& hashes) { return look_up(hashes, true); }
  [[nodiscard]] std::uint64_t count(const std::vector<std::uint64_t>& hashes) {
    return look_up(hashes, false);
  }

 private:
  std::uint64_t look_up(const std::vector<std::uint64_t>& hashes, bool adds) {
    const auto home_of = [&](std::uint64_t hash) { return (hash >> 32) * slots_.size() >> 32; };
    for (const std::uint64_t hash : hashes) __builtin_prefetch(&slots_[home_of(hash)]);
    std::uint64_t found = 0;
    for (const std::uint64_t hash : hashes) {
      for (std::size_t at = home_of(hash);; at = at + 1 == slots_.size() ? 0 : at + 1) {
        std::uint64_t held = slots_[at].load(std::memory_order_relaxed);
        if (held == 0 && (!adds || slots_[at].compare_exchange_strong(held, hash | 1U))) break;
        if (held != (hash | 1U)) continue;
        ++found;
        break;
      }
    }
    return found;
  }

  std::vector<std::atomic<std::uint64_t>> slots_;
};

struct KeyedCensus {
  Survey census;
  std::uint64_t repeats = 0;
  std::uint64_t keyless = 0;
  std::vector<std::uint64_t> hashes;
};

// Surveys `pieces` of `part`, and looks their keys up in `seen`.
KeyedCensus survey_with_keys(Part part, const std::vector<Piece>& pieces, const Key& key,
                             SeenKeys& seen, bool adds) {
  part.pieces = pieces;
  const auto survey = [&](auto& cursor, const Piece&, KeyedCensus& own) {
    own.hashes.clear();
    while (const Row* row = cursor.next()) {
      own.census.add(*row);
      if (key.empty() || !row->is_sound()) continue;
      // A JSON key that only these rows have is not yet among the part's columns.
      const bool is_mapped = std::ranges::all_of(
          row->cells, [&](const auto& cell) { return cell.column < part.columns.size(); });
      Row known;
      if (!is_mapped) {
        std::ranges::copy_if(row->cells, std::back_inserter(known.cells),
                             [&](const auto& cell) { return cell.column < part.columns.size(); });
      }
      const auto hash = key_hash(part, is_mapped ? *row : known, key);
      hash ? own.hashes.push_back(*hash) : void(++own.keyless);
    }
    own.repeats += adds ? seen.add(own.hashes) : seen.count(own.hashes);
    activity::advance(own.hashes.size());
  };
  KeyedCensus all;
  for (const KeyedCensus& some : importing::over_pieces<KeyedCensus>(part, survey)) {
    all.census.add(some.census);
    all.repeats += some.repeats;
    all.keyless += some.keyless;
  }
  return all;
}

std::uint64_t bytes_in(const std::vector<Piece>& pieces) {
  std::uint64_t bytes = 0;
  for (const Piece& piece : pieces) bytes += piece.end - piece.begin;
  return bytes;
}

// Evenly spread pieces, of about `key_sample_bytes` together.
std::vector<Piece> key_sample_of(const std::vector<Piece>& pieces) {
  const std::uint64_t all = bytes_in(pieces);
  std::vector<Piece> sample;
  std::uint64_t passed = 0;
  std::uint64_t taken = 0;
  for (const Piece& piece : pieces) {
    if (taken * (1 + all / key_sample_bytes) <= passed) {
      sample.push_back(piece);
      taken += piece.end - piece.begin;
    }
    passed += piece.end - piece.begin;
  }
  return sample;
}

class Pairing {
 public:
  Pairing(const SurveyedTable& older, const SurveyedTable& newer, ImportRequest& request)
      : request_{request}, table_{newer} {
    table_.parts = {older.parts.at(0), newer.parts.at(0)};
    table_.parts[0].renamed = request.renames;
  }

  TablePair run() && {
    TablePair pair{{}, {0, 1}, {table_.parts[0].pieces, table_.parts[1].pieces}};
    // Which of two rows with one key is taken depends on rows that may be equal.
    const bool may_set_aside =
        request_.on_duplicate == OnDuplicate::reject && request_.renames.empty();
    if (const auto matched =
            may_set_aside ? match_equal_rows(table_.parts[0], table_.parts[1]) : std::nullopt;
        matched && matched->equal_count > 0) {
      pair.differing = {matched->only_older, matched->only_newer};
      pair.repeats = survey_matched(*matched);
    } else {
      survey_whole();
    }
    pair.table = std::move(table_);
    return pair;
  }

 private:
  [[nodiscard]] bool guesses_the_key() const {
    return !request_.no_key && given_key().empty() && table_.parts[0].source->facts().key.empty();
  }

  [[nodiscard]] std::vector<std::string> given_key() const {
    std::vector<std::string> names;
    for (const std::string& name : request_.key) {
      const bool is_prefixed = name.starts_with(table_.name + ".") && !table_.find(name);
      const std::string own = name.substr(is_prefixed ? table_.name.size() + 1 : 0);
      if (table_.find(own)) names.push_back(own);
    }
    return names;
  }

  [[nodiscard]] std::vector<std::string> key_names() const {
    if (std::vector<std::string> given = given_key(); !given.empty() || request_.no_key)
      return given;
    const auto guessed = request_.guessed_keys.find(table_.name);
    return guessed != request_.guessed_keys.end() ? guessed->second
                                                  : table_.parts[0].source->facts().key;
  }

  // Each list of parts is one version.
  void choose_key(const std::vector<Part>& older, const std::vector<Part>& newer,
                  bool are_surveyed) {
    if (!guesses_the_key()) return;
    const auto version = [&](const std::vector<Part>& parts) {
      SurveyedTable table = table_;
      table.parts = parts;
      table.shapes_set_aside.clear();
      if (are_surveyed) table = with_columns(std::move(table));
      if (!are_surveyed) table = surveyed(std::move(table));
      // A name that differs only in case is one column, and so one key.
      for (importing::Column& column : table.columns) {
        if (const auto place = table_.find(column.name)) column.name = table_.columns[*place].name;
      }
      return table;
    };
    importing::KeyChooser chooser{request_};
    chooser.add_pair(version(older), version(newer));
    chooser.apply(request_);
  }

  void survey_whole() {
    table_ = surveyed(std::move(table_));
    choose_key({table_.parts[0]}, {table_.parts[1]}, true);
    const std::map<std::string, std::string> renames = renamed_columns(table_, key_names());
    if (renames.empty()) return;
    table_.parts[0].renamed.insert(renames.begin(), renames.end());
    table_ = with_columns(std::move(table_));
    choose_key({table_.parts[0]}, {table_.parts[1]}, true);
  }

  // Only the older file's copy of the equal rows is read. Returns `TablePair::repeats`.
  std::uint64_t survey_matched(const MatchedRows& matched) {
    const std::vector<Part> whole = table_.parts;
    const auto with_pieces = [&](std::size_t side, const std::vector<Piece>& pieces) {
      Part part = whole[side];
      part.pieces = pieces;
      return part;
    };
    const Part sample = with_pieces(0, key_sample_of(matched.equal));
    const std::array<Part, 2> differing{with_pieces(0, matched.only_older),
                                        with_pieces(1, matched.only_newer)};
    table_.parts = {differing[0], differing[1], sample};
    table_ = surveyed(std::move(table_));
    if (sample.pieces.size() == matched.equal.size()) {
      choose_key({whole[0]}, {whole[1]}, false);
    } else {
      choose_key({table_.parts[2], table_.parts[0]}, {table_.parts[2], table_.parts[1]}, true);
    }
    table_.parts.pop_back();

    KeyedCensus equal = test_key(matched);
    if (sample.pieces.size() < matched.equal.size() && guesses_the_key() &&
        (equal.repeats + equal.keyless) * 10 > equal.census.sound_rows) {
      choose_key({whole[0]}, {whole[1]}, false);
      equal = test_key(matched);
    }
    for (std::size_t at = 0; at < equal.census.columns.size(); ++at)
      table_.shapes_set_aside[whole[0].source->column(at).name] = equal.census.columns[at].shapes;
    table_.parts[0].census.add(equal.census);
    table_.parts[0].pieces = whole[0].pieces;
    table_ = with_columns(std::move(table_));
    return equal.repeats;
  }

  // Surveys the equal rows, and counts the rows of either file that repeat the key of one.
  KeyedCensus test_key(const MatchedRows& matched) {
    activity::begin("surveying rows");
    Key key;
    for (const std::string& name : key_names()) {
      if (const auto column = table_.find(name)) key.push_back(*column);
    }
    SeenKeys seen{key.empty() ? 0 : matched.equal_count};
    KeyedCensus equal = survey_with_keys(table_.parts[0], matched.equal, key, seen, true);
    for (const Part& part : table_.parts)
      equal.repeats += survey_with_keys(part, part.pieces, key, seen, false).repeats;
    return equal;
  }

  ImportRequest& request_;
  SurveyedTable table_;
};

std::optional<std::size_t> own_column(const Part& part, std::size_t column) {
  const auto found = std::ranges::find(part.columns, column);
  if (found == part.columns.end()) return std::nullopt;
  return static_cast<std::size_t>(found - part.columns.begin());
}

}  // namespace

std::optional<std::string> TablePair::older_name(std::size_t column) const {
  const std::string& name = table.columns[column].name;
  if (table.parts.size() < 2) return name;
  const Part& older = table.parts[0];
  const std::optional<std::size_t> own = own_column(older, column);
  // JSON with no rows says nothing of its columns.
  if (!own) return older.columns.empty() ? std::optional{name} : std::nullopt;
  const std::string written = older.source->column(*own).name;
  return older.renamed.contains(written) ? written : name;
}

bool TablePair::is_dropped(std::size_t column) const {
  if (table.parts.size() < 2 || own_column(table.parts[1], column)) return false;
  if (table.parts[1].source->facts().has_header) return true;
  // A JSON key that only some rows had may just be null in all of them now.
  return table.shapes_set_aside.empty() && table.parts[1].census.sound_rows > 0 &&
         table.columns[column].filled == table.parts[0].census.sound_rows;
}

TablePair pair_tables(const SurveyedTable* older, const SurveyedTable* newer,
                      ImportRequest& request) {
  if (older != nullptr && newer != nullptr) return Pairing{*older, *newer, request}.run();
  const std::size_t side = older != nullptr ? 0 : 1;
  TablePair pair{surveyed(older != nullptr ? *older : *newer), {}, {}};
  pair.parts.at(side) = 0;
  pair.differing.at(side) = pair.table.parts.at(0).pieces;
  return pair;
}

}  // namespace omnigraph::comparing
