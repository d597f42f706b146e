#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <memory>
#include <tuple>

#include "lib/io/durable_file.hpp"
#include "lib/io/scratch_folder.hpp"
#include "lib/rewrite/history_replay.hpp"
#include "lib/state/hash_folder.hpp"
#include "lib/state/state.hpp"
#include "lib/upkeep/consumer_records.hpp"
#include "lib/write/create.hpp"
#include "omnigraph/history.hpp"
#include "omnigraph/upkeep.hpp"

namespace omnigraph {
namespace {

HistorySize size_of_history(Reading& tx) {
  HistorySize size;
  tx.scan_all_commits([&](const store::CommitRow& commit) {
    ++size.commits;
    size.changes += commit.counts;
  });
  const store::CommitRow head = tx.main_head();
  auto counts = count_entities(tx, head);
  for (const auto catalog = tx.catalog(head.catalog); const Type* type : catalog->change_order())
    size.entities[type->name] += counts[type->number];
  return size;
}

// Throws if --out may not be written.
bool names_the_source(const RewriteRequest& request, const Path& source) {
  const Path& out = request.out;
  if (!std::filesystem::exists(out)) {
    if (std::filesystem::exists(std::filesystem::absolute(out).parent_path()))
      refuse_overlap(out, source, "the store");
    return false;
  }
  if (!std::filesystem::equivalent(out, source)) {
    throw Error{ErrorKind::bad_request, fmt::format("'{}' already exists", out.string()),
                "choose another path for --out"};
  }
  if (request.confirm || request.dry_run) return true;
  throw Error{
      ErrorKind::bad_request,
      fmt::format("'{}' is the store itself, whose history would be gone for good", out.string()),
      "add --confirm to replace it, or choose another path for --out"};
}

RewriteResult rewrite_into(Graph& target, Graph& source, const RewriteRequest& request) {
  Reading from{source};
  // The new journal would vouch for whatever it is given.
  if (const Verdict verdict = verify_journal(source); verdict.problem && !verdict.only_checksums)
    throw damaged_store(*verdict.problem);
  Writing to{target};
  rewriting::replay_history(from, to, request);
  RewriteResult result{size_of_history(from), size_of_history(to)};
  if (!request.forgotten.empty()) {
    for (const ConsumerRecord& record : consumer_records(source))
      result.consumers.push_back(record.place.name);
  }
  from.confirm();
  if (request.dry_run) return result;
  result.graph_id = to.identity();
  to.commit();
  return result;
}

// Only root may give a file away, and the owner's next import must still be able to write.
void keep_owner(const Path& store, const Path& file) {
  struct stat status{};
  if (::stat(store.c_str(), &status) != 0) throw io_error("read", "the store");
  if (::chown(file.c_str(), status.st_uid, status.st_gid) != 0)
    std::ignore = ::chown(file.c_str(), static_cast<uid_t>(-1), status.st_gid);
}

RewriteResult rewrite_in_place(std::unique_ptr<Graph> source, const RewriteRequest& request) {
  const Path path = source->store().path();
  // Refuses what a write would, such as a read-only store or one with a second name.
  Writing{*source}.rollback();
  const LockedPath turn{path, request.patience};
  source->refresh();
  source->store().empty_log();
  DurableFile file{path, mode_like(path), DurableFile::Replaces::anything};
  keep_owner(path, file.temporary_path());
  RewriteResult result;
  {
    Graph target{store::Store::create(file.temporary_path())};
    result = rewrite_into(target, *source, request);
    target.store().ready_for_sharing();
  }
  // Another SQLite program takes no turn, and its frames would be replayed into the new file.
  source->store().empty_log();
  // These go first, so that no kill leaves them beside the new store.
  remove_row_hashes(path);
  if (!request.forgotten.empty()) scrub_consumer_records(*source);
  source.reset();
  // The old -shm has the old file's size for as long as any process keeps it open.
  for (const char* suffix : {"-wal", "-shm"}) std::filesystem::remove(with_suffix(path, suffix));
  file.install();
  // Opening makes the side files that a read-only user needs.
  const Graph opened{path, request.patience};
  return result;
}

}  // namespace

RewriteResult rewrite_store(const Path& store, const RewriteRequest& request) {
  if (request.keys.empty() && request.no_keys.empty() && request.columns.empty() &&
      request.omitted.empty() && request.dropped_commits.empty() && request.forgotten.empty()) {
    throw Error{ErrorKind::usage, "there is nothing to mend",
                "add --key, --no-key, --column, --omit, --drop-commit or --forget"};
  }
  if (request.out.empty() && !request.dry_run) {
    throw Error{ErrorKind::usage, "--out is required",
                "name the new store, or add --dry-run to see the counts alone"};
  }
  auto source = std::make_unique<Graph>(store, request.patience);
  const Path path = source->store().path();
  const bool in_place = !request.out.empty() && names_the_source(request, path);
  if (request.dry_run) {
    // The file loses its name as soon as it is open, and so goes however the process ends.
    Graph nowhere{store::Store::create(ScratchFolder{}.path() / "dry.omni")};
    return rewrite_into(nowhere, *source, request);
  }
  if (in_place) return rewrite_in_place(std::move(source), request);
  RewriteResult result;
  build_store(request.out, mode_like(path),
              [&](Graph& target) { result = rewrite_into(target, *source, request); });
  return result;
}

}  // namespace omnigraph
