#include <fmt/format.h>

#include "lib/journal/chain.hpp"
#include "lib/refs/ref_names.hpp"
#include "lib/state/boundary.hpp"
#include "lib/state/commit_names.hpp"
#include "lib/text/strings.hpp"
#include "lib/text/suggestions.hpp"
#include "lib/text/time.hpp"
#include "omnigraph/write.hpp"
#include "store/base/vector_of.hpp"

namespace omnigraph {
namespace {

Tag tag_of(Reading& tx, const store::TagRow& row) {
  return {row.name, tx.commit_at(row.seq).id, row.actor, row.created_at};
}

void record_tag(Writing& tx, const store::TagRow& row, std::string tool,
                const std::optional<std::string>& actor) {
  const store::CommitRow commit = tx.commit_at(row.seq);
  // With its commit's branch, the event is hidden from whoever may not see that.
  append_event(tx.db(), {.kind = std::string{tag_kind},
                         .tool = std::move(tool),
                         .branch = commit.branch,
                         .actor = checked_label(actor, "actor"),
                         .witness = tag_witness(row.name, commit.id)});
}

}  // namespace

std::vector<Tag> list_tags(Graph& graph) {
  Reading tx{graph};
  return vector_of(tx.all_tags(), [&](const store::TagRow& row) { return tag_of(tx, row); });
}

Tag create_tag(Graph& graph, std::string_view name, std::string_view commit,
               std::string_view branch, const std::optional<std::string>& actor) {
  Writing tx{graph};
  const store::CommitRow named = resolve_commit(tx, commit, branch);
  const store::TagRow row{std::string{trimmed(name)}, named.seq, now_micros(),
                          checked_label(actor, "actor")};
  require_free_name(tx, row.name, "tag");
  require_state(named);
  store::insert_tag(tx.db(), row);
  record_tag(tx, row, "tag create", actor);
  Tag tag = tag_of(tx, row);
  tx.commit();
  return tag;
}

Tag delete_tag(Graph& graph, std::string_view name, const std::optional<std::string>& actor) {
  Writing tx{graph};
  const auto row = tx.find_tag(trimmed(name));
  if (!row) {
    const auto names = vector_of(tx.all_tags(), &store::TagRow::name);
    throw Error{ErrorKind::not_found,
                fmt::format("tag '{}' not found{}", name, did_you_mean(name, names)),
                "'omnigraph tag list' shows them all"};
  }
  store::erase_tag(tx.db(), row->name);
  record_tag(tx, *row, "tag delete", actor);
  Tag tag = tag_of(tx, *row);
  tx.commit();
  return tag;
}

}  // namespace omnigraph
