#include "lib/state/former_graphs.hpp"

#include "lib/text/strings.hpp"
#include "lib/text/ulid.hpp"

namespace omnigraph {
namespace {

constexpr std::string_view roots_memo = "rewrite/roots";
constexpr std::string_view replayed_memo = "rewrite/replayed";

}  // namespace

std::vector<std::string> former_roots(Reading& tx) {
  const std::string ids = tx.recall(roots_memo).value_or("");
  std::vector<std::string> roots;
  for (std::size_t at = 0; at < ids.size(); at += ulid_length)
    roots.push_back(ids.substr(at, ulid_length));
  return roots;
}

store::Seq last_replayed(Reading& tx) {
  return static_cast<store::Seq>(parse_count(tx.recall(replayed_memo).value_or("")).value_or(0));
}

void remember_former_graph(Writing& tx, Reading& source) {
  tx.remember(roots_memo, source.recall(roots_memo).value_or("") + source.identity());
  tx.remember(replayed_memo, std::to_string(static_cast<std::int64_t>(tx.last_seq())));
}

}  // namespace omnigraph
