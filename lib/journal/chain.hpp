#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/text/digest.hpp"
#include "omnigraph/change.hpp"
#include "store/commits.hpp"

/// How events are made and hashed. docs/journal.md has the encodings.
namespace omnigraph {

inline constexpr std::string_view mutation_kind = "mutation";
inline constexpr std::string_view revocation_kind = "revocation";
inline constexpr std::string_view branch_kind = "branch";
inline constexpr std::string_view tag_kind = "tag";

/// The `prev_hash` of the first event.
[[nodiscard]] inline std::string genesis_hash() {
  return std::string(64, '0');
}

/// The digest of a commit's changes, in order.
class ChangeDigest : public ChangeSink {
 public:
  void change(const Change& change) override;
  [[nodiscard]] std::string finish() { return sha_.add(pending_).hex(); }

 private:
  Sha256 sha_;
  std::string pending_;
};

[[nodiscard]] inline std::string tag_witness(const std::string& name,
                                             const std::string& commit_id) {
  return name + "@" + commit_id;
}

/// A schema boundary that changes no entity has none.
[[nodiscard]] inline bool has_digest(const store::CommitRow& commit) {
  return !commit.boundary || commit.counts.total() > 0;
}

/// The types that `commit` changed, as `node:Shop`, sorted.
[[nodiscard]] std::vector<std::string> tags_of(const store::CommitRow& commit,
                                               const Catalog& catalog);

[[nodiscard]] JournalEvent mutation_event(std::string tool, const store::CommitRow& commit,
                                          std::vector<std::string> tags,
                                          std::string changes_sha256);

[[nodiscard]] std::string hash_of(const JournalEvent& event);

/// `text` if it may be stored as an actor or a message; absent if it is empty.
[[nodiscard]] std::optional<std::string> checked_label(const std::optional<std::string>& text,
                                                       std::string_view what);

/// Chains `event` to the last one and stores it. One without a commit or a time happens now.
void append_event(store::Database& db, JournalEvent event);

}  // namespace omnigraph
