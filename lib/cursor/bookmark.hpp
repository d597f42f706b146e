#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "lib/state/transaction.hpp"
#include "omnigraph/change.hpp"
#include "omnigraph/error.hpp"
#include "store/branches.hpp"
#include "store/commits.hpp"

namespace omnigraph {

/// How every message about a refused cursor or page token begins.
inline constexpr std::string_view rejection_prefix = "change cursor rejected: ";

[[nodiscard]] Error rejected(std::string_view cause, std::string hint = {});

/// The rejection of a start after a commit that the branch does not have.
[[nodiscard]] Error not_on_branch(std::string_view commit, std::string_view branch,
                                  std::string hint = {});

/// What a cursor or a page token holds. docs/store-format.md has the encoding.
struct Bookmark {
  enum class Use : std::uint8_t { cursor, feed_page, commit_page, diff_page, list_page };

  Use use = Use::cursor;
  std::uint64_t graph = 0;  ///< A digest, as are `branch`, `types` and `principal`.
  std::uint64_t branch = 0;
  std::string lifetime;
  std::uint8_t kinds = 0;
  std::uint8_t ops = 0;
  std::uint64_t types = 0;  ///< With every filter that looks at single entities.
  std::uint64_t principal = 0;
  std::string commit;  ///< The last one that a feed has covered whole, or the one being paged.
  std::string head;    ///< The fixed head of a feed or a list, or the newer side of a diff.
  std::uint32_t ordinal = 0;
  /// For a diff, the entity key of its next change; for a list, its range's A; for a feed, the
  /// numbers of the types that its baseline left out.
  std::string rest;
  bool narrowed = false;  ///< Not encoded: `types` covers more than `--type`.

  [[nodiscard]] static Bookmark bound_to(Use use, std::string_view graph_identity,
                                         const Filter& filter, const store::Branch& branch = {});
  /// Throws unless `text` is a whole bookmark for this use.
  [[nodiscard]] static Bookmark decode(std::string_view text, Use use);
  [[nodiscard]] std::string encode() const;

  /// Whether its principal leaves out what `actor` did.
  [[nodiscard]] bool hides(const std::optional<std::string>& actor) const;
  /// Throws, naming the difference, unless this has the graph, branch and filters of `wanted`.
  void require_scope_of(const Bookmark& wanted) const;
};

/// Absent if `cursor` is not of our making, as that of Omnigraph's server is not.
[[nodiscard]] std::optional<Bookmark> decode_if_ours(std::string_view cursor);

/// The cursor just after a commit, in the scope of a feed's cursor or page token. Absent if
/// `position` is not of our making.
[[nodiscard]] std::optional<std::string> cursor_in_scope_of(std::string_view position,
                                                            const std::string& commit_id);

/// Throws unless `mark` is of this graph. One from before a rewrite is told so.
void require_own_graph(Reading& tx, const Bookmark& mark);
/// Whether `error` is that rejection, from a store or from a server.
[[nodiscard]] bool is_from_before_rewrite(const Error& error);

/// The commit that a bookmark names. Throws unless the store has it and `view`, if any, sees it.
[[nodiscard]] store::CommitRow marked_commit(Reading& tx, const std::string& id,
                                             const store::View* view = nullptr);

/// Where a cursor of any scope stands.
struct CursorPlace {
  Bookmark mark;
  store::Branch branch;
  store::View view;  ///< Of the branch's head.
  store::CommitRow commit;
};
[[nodiscard]] CursorPlace locate_cursor(Reading& tx, std::string_view cursor);

}  // namespace omnigraph
