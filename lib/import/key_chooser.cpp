#include "lib/import/key_chooser.hpp"

#include <algorithm>
#include <iterator>
#include <tuple>

#include "lib/import/plan/keys.hpp"
#include "lib/import/plan/planning_steps.hpp"
#include "store/base/bytes.hpp"

namespace omnigraph::importing {
namespace {

constexpr std::size_t most_keys_tried = 64;
constexpr std::uint64_t most_sampled_hashes = 4'000'000;

struct KeySample {
  std::size_t place = 0;
  std::vector<std::uint64_t> hashes;  ///< Sorted, one for each row: of its key, or else its text.
  std::uint64_t repeats = 0;          ///< Rows that lack it or repeat it.
};
using KeySamples = std::map<std::vector<std::string>, KeySample>;

// Keeps one hash in `stride`, chosen by its value, so that two versions keep the same ones.
KeySamples key_samples_of(const SurveyedTable& table, const ImportRequest& request,
                          std::uint64_t stride) {
  const PlannedTable draft =
      assign_roles({table}, {.edge = request.edge, .lenient = true}, Catalog{}).front();
  const Key candidates = key_candidates(draft);
  std::vector<Key> keys = composite_keys(draft, candidates);
  for (const std::size_t at : candidates) {
    const bool has_room =
        keys.size() < (is_named_like_id(draft.columns[at].name) ? 2 : 1) * most_keys_tried;
    if (has_room) keys.push_back({at});
  }
  std::vector<KeySample> found(keys.size());
  std::vector<std::vector<std::uint64_t>> keyless(keys.size());
  std::uint64_t rows = 0;
  table.each_row([&](const Part& part, const Row& row) {
    for (std::size_t at = 0; at < keys.size(); ++at) {
      const auto hash = key_hash(part, row, keys[at]);
      const std::uint64_t own = hash ? *hash : hash64(row.text, 0);
      if (own % stride == 0) (hash ? found[at].hashes : keyless[at]).push_back(own);
    }
    ++rows;
    return true;
  });
  KeySamples samples;
  for (std::size_t at = 0; at < keys.size(); ++at) {
    auto& [place, hashes, repeats] = found[at];
    std::ranges::sort(hashes);
    std::uint64_t distinct = 0;
    for (std::size_t one = 0; one < hashes.size(); ++one)
      distinct += one == 0 || hashes[one] != hashes[one - 1] ? 1U : 0U;
    place = keys[at][0];
    repeats = rows - std::min<std::uint64_t>(rows, distinct * stride);
    if (repeats * 10 > rows) continue;
    // Rows without the key count as inserts and deletes too, or a key would gain by lacking them.
    hashes.insert(hashes.end(), keyless[at].begin(), keyless[at].end());
    std::ranges::sort(hashes);
    std::vector<std::string> names;
    for (const std::size_t column : keys[at]) names.push_back(draft.columns[column].name);
    samples.emplace(std::move(names), std::move(found[at]));
  }
  return samples;
}

}  // namespace

void KeyChooser::add_pair(const SurveyedTable& older, const SurveyedTable& newer) {
  const std::uint64_t rows = std::max(older.sound_rows(), newer.sound_rows());
  if (newer.kind == Kind::edge || older.sound_rows() == 0 || newer.sound_rows() == 0) return;
  const std::uint64_t stride =
      1 + rows * std::min(newer.columns.size(), most_keys_tried) / most_sampled_hashes;
  const KeySamples before = key_samples_of(older, request_, stride);
  const KeySamples after = key_samples_of(newer, request_, stride);

  TypeScores& tally = types_[newer.name];
  tally.versions += 2;
  for (const KeySamples* version : {&before, &after}) {
    for (const auto& [names, sample] : *version) {
      Score& score = tally.scores[names];
      ++score.unique_versions;
      score.repeats += sample.repeats;
      score.place = sample.place;
      const KeySamples& others = version == &before ? after : before;
      const auto other = others.find(names);
      std::vector<std::uint64_t> shared;
      if (other != others.end()) {
        std::ranges::set_intersection(sample.hashes, other->second.hashes,
                                      std::back_inserter(shared));
      }
      score.inserts_and_deletes += (sample.hashes.size() - shared.size()) * stride;
    }
  }
}

void KeyChooser::apply(ImportRequest& request) const {
  const auto rank = [](const auto& entry) {
    const auto& [names, score] = entry;
    return std::tuple{~score.unique_versions, score.inserts_and_deletes,
                      names.size(),           !is_named_like_id(names[0]),
                      score.repeats,          score.place};
  };
  for (const auto& [type, tally] : types_) {
    const auto best = std::ranges::min_element(tally.scores, {}, rank);
    const bool holds =
        best != tally.scores.end() && best->second.unique_versions * 2 > tally.versions;
    request.guessed_keys[type] = holds ? best->first : std::vector<std::string>{};
  }
}

}  // namespace omnigraph::importing
