#include "lib/state/schema_line.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "lib/state/boundary.hpp"

namespace omnigraph {

std::optional<std::vector<store::CommitRow>> schema_commits_between(Reading& tx, store::Seq older,
                                                                    store::Seq newer) {
  std::vector<store::CommitRow> commits;
  for (; newer > older; newer = commits.back().parent_catalog)
    commits.push_back(tx.commit_at(newer));
  if (newer != older) return std::nullopt;
  std::ranges::reverse(commits);
  return commits;
}

store::Seq newer_catalog(Reading& tx, const store::CommitRow& a, const store::CommitRow& b) {
  const auto [older, newer] = std::minmax(a.catalog, b.catalog);
  if (descends(tx, newer, older)) return newer;
  throw diff_refusal(
      b, "schemas_diverged",
      fmt::format(
          "the schemas of commits '{}' and '{}' have parted: neither descends from the other", a.id,
          b.id),
      "export the one with --at, and load what you need of it", std::nullopt);
}

std::shared_ptr<const Catalog> naming_catalog(Reading& tx, store::Seq catalog) {
  if (catalog == tx.last_catalog()) return tx.catalog(catalog);
  std::set<store::Seq, std::greater<>> live{catalog};
  for (const store::Branch& branch : tx.live_branches())
    live.insert(tx.commit_at(branch.head).catalog);
  return tx.catalog(
      *std::ranges::find_if(live, [&](store::Seq other) { return descends(tx, other, catalog); }));
}

}  // namespace omnigraph
