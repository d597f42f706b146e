#pragma once

#include <map>
#include <string>
#include <vector>

#include "lib/import/survey.hpp"

namespace omnigraph::importing {

/// Finds the keys of new types from pairs of adjacent versions: of the candidates that are unique
/// in the most versions, the one that gives the fewest inserts and deletes.
class KeyChooser {
 public:
  /// `request` must outlive it.
  explicit KeyChooser(const ImportRequest& request) : request_{request} {}

  /// Takes two surveyed versions of one table, of which it reads only the pieces.
  void add_pair(const SurveyedTable& older, const SurveyedTable& newer);
  /// Fills in `request.guessed_keys`.
  void apply(ImportRequest& request) const;

 private:
  struct Score {
    std::uint64_t unique_versions = 0;
    std::uint64_t inserts_and_deletes = 0;
    std::uint64_t repeats = 0;
    std::size_t place = 0;
  };
  struct TypeScores {
    std::uint64_t versions = 0;
    std::map<std::vector<std::string>, Score> scores;
  };

  const ImportRequest& request_;
  std::map<std::string, TypeScores> types_;  ///< By type.
};

}  // namespace omnigraph::importing
