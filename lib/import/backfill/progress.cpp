#include "lib/import/backfill/progress.hpp"

#include <fmt/format.h>

#include <set>

#include "lib/load/load_commit.hpp"
#include "lib/state/commit_names.hpp"
#include "lib/text/strings.hpp"
#include "store/base/vector_of.hpp"

namespace omnigraph::importing {
namespace {

BackfillMark parsed_mark(std::string_view text) {
  BackfillMark mark;
  for (std::string* part : {&mark.taken, &mark.commit_id, &mark.seen, &mark.shallow_start})
    *part = take_until(text, ' ');
  while (!text.empty()) mark.tried.emplace(take_until(text, ' '));
  return mark;
}

// A branch that was made before its base went on has the versions up to its fork, and each commit's
// message ends with its version.
BackfillMark mark_in_messages(Reading& tx, const store::View& view,
                              const std::vector<FileVersion>& versions) {
  std::set<std::string_view> ids;
  for (const FileVersion& version : versions) ids.insert(version.id);
  BackfillMark mark;
  tx.scan_chain_backwards(view, [&](const store::CommitRow& commit) {
    const std::string message = commit.message.value_or("");
    const std::string id = message.substr(message.rfind('\n') + 1);
    if (ids.contains(id)) mark = {id, commit.id, id, {}};
    return mark.taken.empty();
  });
  return mark;
}

}  // namespace

const Type* BackfillProgress::type_of(Reading& tx, const ImportFile& file) const try {
  const auto catalog = tx.catalog_of(target_branch(tx, request_));
  return targets_of({{file, {file.path, "", {}}}}, request_, *catalog, &tx)[0].stored;
} catch (const Error& error) {
  // The name of a folder or an archive need not tell a type.
  if (error.kind != ErrorKind::bad_request) throw;
  return nullptr;
}

// One file may go to several types, in a run for each, so the first names the type. A series whose
// name tells no type has only the second.
std::vector<std::string> BackfillProgress::memos_of(Reading& tx, const store::Branch& owner,
                                                    const Series& one) const {
  const auto memo = [&](std::string_view type) {
    return fmt::format("import/{}/{}/{}/{}", request_.versions == Versions::git ? "git" : "dated",
                       owner.lifetime, type, one.name);
  };
  std::vector<std::string> memos;
  if (const Type* type = type_of(tx, one.file)) memos.push_back(memo(type->id));
  if (!one.file.type) memos.push_back(memo("*"));
  return memos;
}

BackfillMark BackfillProgress::nearest_mark(Reading& tx, const Series& one) const {
  for (store::Branch owner = target_branch(tx, request_);; owner = tx.branch_at(owner.base)) {
    for (const std::string& memo : memos_of(tx, owner, one)) {
      if (const auto text = tx.recall(memo)) return parsed_mark(*text);
    }
    if (owner.base == store::Lane::none) return {};
  }
}

std::vector<BackfillMark> BackfillProgress::nearest_marks(Reading& tx) const {
  return vector_of(history_.series, [&](const Series& one) { return nearest_mark(tx, one); });
}

// The rows go on in the type that they had under the former name.
BackfillMark BackfillProgress::mark_before_rename(Reading& tx, Series& one) const {
  for (const std::string& name : one.former_names) {
    const Series former{{name, one.file.type}, name, {}};
    BackfillMark mark = nearest_mark(tx, former);
    if (mark.taken.empty()) continue;
    if (const Type* type = type_of(tx, former.file)) one.file.type = type->name;
    return mark;
  }
  return {};
}

std::vector<FileVersion> BackfillProgress::resume(Reading* tx) {
  if (tx == nullptr) return history_.list(marks);
  const store::View view = tx->view_of(target_head(*tx, request_));
  const auto is_on_branch = [&](const BackfillMark& mark) {
    return !mark.taken.empty() && view.sees(resolve_commit(*tx, mark.commit_id, main_branch));
  };
  std::vector<BackfillMark> nearest = nearest_marks(*tx);
  for (std::size_t at = 0; at < marks.size(); ++at) {
    if (is_on_branch(nearest[at])) marks[at] = nearest[at];
  }
  // Only the whole history of a series tells its former names, and which commits are its versions.
  std::vector<FileVersion> versions = history_.list(marks);
  const std::vector<BackfillMark> listed_from = marks;
  for (std::size_t at = 0; at < marks.size(); ++at) {
    if (nearest[at].taken.empty()) nearest[at] = mark_before_rename(*tx, history_.series[at]);
    if (nearest[at].taken.empty()) continue;
    marks[at] = is_on_branch(nearest[at]) ? nearest[at] : mark_in_messages(*tx, view, versions);
    marks[at].tried = nearest[at].tried;
  }
  stored_ = nearest_marks(*tx);
  return marks == listed_from ? versions : history_.list(marks);
}

void BackfillProgress::note(const FileVersion& version, const std::string& commit_id) {
  for (const std::size_t at : version.series) {
    BackfillMark& mark = marks[at];
    if (!version.was_seen || mark.seen == mark.taken) mark.seen = version.id;
    if (request_.versions == Versions::dated) mark.tried.insert(version.id);
    if (commit_id.empty()) continue;
    if (mark.taken.empty() && history_.is_shallow()) mark.shallow_start = version.id;
    mark.taken = version.id;
    mark.commit_id = commit_id;
  }
}

void BackfillProgress::require_unmoved(Reading& tx) const {
  if (nearest_marks(tx) == stored_) return;
  throw Error{ErrorKind::busy, "another import is replaying the same history",
              "run the command again once it has ended"};
}

void BackfillProgress::save(Writing& tx) {
  const store::Branch owner = target_branch(tx, request_);
  // Until a version is taken, the branch that --from makes is not there.
  if (owner.name != trimmed(request_.branch)) return;
  for (std::size_t at = 0; at < marks.size(); ++at) {
    const auto& [taken, commit_id, seen, shallow_start, tried] = marks[at];
    if (taken.empty()) continue;
    const std::string text =
        fmt::format("{} {} {} {} {}", taken, commit_id, seen, shallow_start, fmt::join(tried, " "));
    const std::vector<std::string> memos = memos_of(tx, owner, history_.series[at]);
    for (const std::string& memo : memos) tx.remember(memo, trimmed(text));
  }
  stored_ = nearest_marks(tx);
}

}  // namespace omnigraph::importing
