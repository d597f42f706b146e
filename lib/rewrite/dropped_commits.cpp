#include "lib/rewrite/dropped_commits.hpp"

#include <fmt/format.h>

#include "lib/state/ancestry.hpp"
#include "lib/state/commit_names.hpp"
#include "lib/text/escapes.hpp"

namespace omnigraph::rewriting {

std::set<store::Seq> dropped_commits(Reading& tx, const RewriteRequest& request) {
  std::set<store::Seq> dropped;
  for (const std::string& name : request.dropped_commits) {
    if (!is_range(name)) {
      dropped.insert(resolve_commit(tx, name, request.branch).seq);
      continue;
    }
    const Range range = resolve_range(tx, name, request.branch);
    const std::vector<store::Seq> commits = commits_between(tx, range.from.seq, range.to.seq);
    if (commits.empty()) {
      throw Error{ErrorKind::bad_request, fmt::format("there is no commit in {}", name),
                  "A..B means the commits after A, up to and including B"};
    }
    dropped.insert(commits.begin(), commits.end());
  }
  if (dropped.empty()) return dropped;

  const auto spare = [&](store::Seq seq, const std::string& reason,
                         const std::string& hint =
                             "'omnigraph commit revert' undoes a commit that must stay") {
    if (!dropped.contains(seq)) return;
    throw Error{ErrorKind::bad_request,
                fmt::format("cannot drop commit '{}': {}", tx.commit_at(seq).id, reason), hint};
  };
  const std::string choose_another = "'omnigraph commit list' shows the others";
  spare(store::Seq::root, "it is the root", choose_another);
  for (const store::Seq seq : dropped) {
    const store::CommitRow commit = tx.commit_at(seq);
    if (commit.merged_parent_id) spare(seq, "it is a merge");
    if (commit.reclaimed()) spare(seq, "cleanup has reclaimed it already", choose_another);
    if (tx.commit_at(commit.parent).retention == store::Retention::record)
      spare(seq, "it erased data, and with it the graph before it", choose_another);
  }
  for (const store::Branch& branch : tx.all_branches()) {
    spare(branch.fork, fmt::format("the {}branch '{}' starts from it",
                                   branch.live ? "" : "deleted ", branch.name));
  }
  tx.scan_all_commits([&](const store::CommitRow& commit) {
    if (!commit.merged_parent_id) return;
    for (const store::Seq parent : {commit.parent, commit.merged})
      spare(parent, fmt::format("the merge '{}' starts from it", commit.id));
  });
  for (const store::TagRow& tag : tx.all_tags()) {
    spare(tag.seq, fmt::format("it has the tag '{}'", tag.name),
          fmt::format("first run 'omnigraph tag delete {}'", shell_word(tag.name)));
  }
  return dropped;
}

}  // namespace omnigraph::rewriting
