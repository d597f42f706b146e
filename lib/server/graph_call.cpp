#include "lib/server/graph_call.hpp"

#include <algorithm>
#include <tuple>

#include "lib/cursor/bookmark.hpp"
#include "lib/history/select.hpp"
#include "lib/state/commit_names.hpp"

namespace omnigraph {
namespace {

struct NewestCatalogs {
  store::Seq granted = store::Seq::none;
  store::Seq hidden = store::Seq::none;
};

NewestCatalogs newest_catalogs(Reading& tx, const Access& access) {
  NewestCatalogs newest;
  for (const store::Branch& branch : tx.live_branches()) {
    store::Seq& own = access.sees_branch(branch.name) ? newest.granted : newest.hidden;
    own = std::max(own, tx.commit_at(branch.head).catalog);
  }
  return newest;
}

}  // namespace

std::optional<Commit> GraphCall::resolve_granted(const std::string& name,
                                                 const std::string& branch) const {
  Reading tx{*graph};
  if (!access.restricted()) return resolve_commit(tx, name, branch);
  try {
    const std::string base = CommitName::parse(name).base;
    const std::string base_branch = base == "HEAD" ? branch : base;
    const bool hidden_branch = tx.find_live_branch(base_branch) && !access.sees_branch(base_branch);
    if (!hidden_branch && on_granted_branch(resolve_commit(tx, base, branch).id))
      return resolve_commit(tx, name, branch);
  } catch (const Error& error) {
    if (error.kind == ErrorKind::internal || error.kind == ErrorKind::busy) throw;
  }
  return std::nullopt;
}

Commit GraphCall::visible_commit(const std::string& name, const std::string& branch) const {
  const auto found = resolve_granted(name, branch);
  if (!found || !access.sees(*graph, *found)) throw commit_not_found(name);
  return *found;
}

bool GraphCall::on_granted_branch(const std::string& id) const {
  Reading tx{*graph};
  return access.sees(tx, id, std::nullopt);
}

void GraphCall::require_granted_mark(const std::string& id) const {
  if (!on_granted_branch(id))
    throw rejected("it names a commit that cannot be read", "start at the first page");
}

store::Seq GraphCall::schema_in_force() const {
  Reading tx{*graph};
  if (access.sees_branch(std::string{main_branch}))
    return resolve_commit(tx, "HEAD", main_branch).catalog;
  const store::Seq granted = newest_catalogs(tx, access).granted;
  if (granted == store::Seq::none)
    throw Error{ErrorKind::forbidden, "none of the branches that the actor may read exists"};
  return granted;
}

void GraphCall::require_granted_names(const Filter& filter) const {
  if (!access.restricted() || (filter.types.empty() && !filter.narrows())) return;
  Reading tx{*graph};
  const auto [granted, hidden] = newest_catalogs(tx, access);
  if (granted != store::Seq::none && granted < hidden)
    std::ignore = select(filter, *tx.catalog(granted));
}

Reply page_reply(WriterOptions options, const std::function<Trailer(ChangeSink&)>& read) {
  options.format = Format::json;
  options.compact = true;
  options.catalog_ids = true;
  return written_reply([&](Output& out) {
    const auto writer = make_writer(out, options);
    writer->finish(read(*writer));
  });
}

}  // namespace omnigraph
