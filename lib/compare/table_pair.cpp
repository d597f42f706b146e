#include "lib/compare/table_pair.hpp"

#include <algorithm>
#include <utility>

#include "lib/compare/equal_rows.hpp"
#include "lib/compare/hash_counts.hpp"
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

/// What the equal rows hold.
struct EqualRowsSurvey {
  Survey cells;
  std::uint64_t repeats = 0;  ///< Rows of either file that have the key of an equal row.
  std::uint64_t keyless = 0;
  HashedRows keys;  ///< Of the piece in hand.
};

// Evenly spread pieces, of about `key_sample_bytes` together.
std::vector<Piece> key_sample_of(const std::vector<Piece>& pieces) {
  std::uint64_t all = 0;
  for (const Piece& piece : pieces) all += piece.end - piece.begin;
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

class PairSurveyor {
 public:
  PairSurveyor(const SurveyedTable& older, const SurveyedTable& newer, ImportRequest& request)
      : request_{request}, table_{newer} {
    table_.parts = {older.parts.at(0), newer.parts.at(0)};
    table_.parts[0].renamed = request.renames;
  }

  TablePair run() && {
    TablePair pair{{}, {table_.parts[0].pieces, table_.parts[1].pieces}};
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
    for (const std::string& argument : request_.key) {
      if (const auto column = table_.find_key(argument))
        names.push_back(table_.columns[*column].name);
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
      table = are_surveyed ? with_columns(std::move(table)) : surveyed(std::move(table));
      // A name that differs only in case is one column, and so one key.
      for (importing::SurveyedColumn& column : table.columns) {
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

    EqualRowsSurvey equal = test_key(matched);
    if (sample.pieces.size() < matched.equal.size() && guesses_the_key() &&
        (equal.repeats + equal.keyless) * 10 > equal.cells.sound_rows) {
      choose_key({whole[0]}, {whole[1]}, false);
      equal = test_key(matched);
    }
    for (std::size_t at = 0; at < equal.cells.columns.size(); ++at)
      table_.shapes_set_aside[whole[0].source->column(at).name] = equal.cells.columns[at].shapes;
    table_.parts[0].survey.add(equal.cells);
    table_.parts[0].pieces = whole[0].pieces;
    table_ = with_columns(std::move(table_));
    return equal.repeats;
  }

  // Surveys the equal rows, and counts the rows of either file that repeat the key of one.
  EqualRowsSurvey test_key(const MatchedRows& matched) {
    activity::begin("surveying rows");
    Key key;
    for (const std::string& name : key_names()) {
      if (const auto column = table_.find(name)) key.push_back(*column);
    }
    Part older = table_.parts[0];
    older.pieces = matched.equal;
    // A JSON key that only these rows have is not yet among the table's columns.
    older.columns.resize(importing::max_columns, table_.columns.size());
    HashCounts seen{key.empty() ? 0 : matched.equal_count};
    const auto survey = [&](auto& cursor, const Piece&, EqualRowsSurvey& own) {
      own.keys.clear();
      while (const Row* row = cursor.next()) {
        own.cells.add(*row);
        if (key.empty() || !row->is_sound()) continue;
        const auto hash = key_hash(older, *row, key);
        hash ? own.keys.push_back({*hash | 1U}) : void(++own.keyless);
      }
      own.repeats += seen.add(own.keys);
      activity::advance(own.keys.size());
    };
    EqualRowsSurvey equal;
    for (const EqualRowsSurvey& some : importing::over_pieces<EqualRowsSurvey>(older, survey)) {
      equal.cells.add(some.cells);
      equal.repeats += some.repeats;
      equal.keyless += some.keyless;
    }
    if (key.empty()) return equal;
    table_.each_row([&](const Part& part, const Row& row) {
      if (const auto hash = key_hash(part, row, key); hash && seen.contains({*hash | 1U}))
        ++equal.repeats;
      return true;
    });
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
  return table.shapes_set_aside.empty() && table.parts[1].survey.sound_rows > 0 &&
         table.columns[column].filled == table.parts[0].survey.sound_rows;
}

TablePair pair_tables(const SurveyedTable* older, const SurveyedTable* newer,
                      ImportRequest& request) {
  if (older != nullptr && newer != nullptr) return PairSurveyor{*older, *newer, request}.run();
  const std::size_t side = older != nullptr ? 0 : 1;
  TablePair pair{surveyed(older != nullptr ? *older : *newer), {}};
  pair.differing.at(side) = pair.table.parts.at(0).pieces;
  return pair;
}

}  // namespace omnigraph::comparing
