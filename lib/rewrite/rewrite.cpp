#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <memory>
#include <tuple>

#include "lib/io/durable_file.hpp"
#include "lib/rewrite/history_replay.hpp"
#include "lib/rewrite/scratch_path.hpp"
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

class Rewrite {
 public:
  Rewrite(const Path& store, const RewriteRequest& request)
      : request_{request},
        source_{std::make_unique<Graph>(store, request.patience)},
        path_{source().store().path()} {}

  RewriteResult run() {
    const bool in_place = !request_.out.empty() && names_the_source();
    if (request_.dry_run) {
      Graph nowhere{store::Store::format(rewriting::ScratchPath{}.path())};
      fill(nowhere);
    } else if (in_place) {
      replace_source();
    } else {
      build_store(request_.out, mode_like(path_), [&](Graph& target) { fill(target); });
    }
    return std::move(result_);
  }

 private:
  Graph& source() { return *source_; }

  // Throws if --out may not be written.
  [[nodiscard]] bool names_the_source() const {
    const Path& out = request_.out;
    if (!std::filesystem::exists(out)) {
      if (std::filesystem::exists(std::filesystem::absolute(out).parent_path()))
        refuse_overlap(out, path_, "the store");
      return false;
    }
    if (!std::filesystem::equivalent(out, path_)) {
      throw Error{ErrorKind::bad_request, fmt::format("'{}' already exists", out.string()),
                  "choose another path for --out"};
    }
    if (request_.confirm || request_.dry_run) return true;
    throw Error{
        ErrorKind::bad_request,
        fmt::format("'{}' is the store itself, whose history would be gone for good", out.string()),
        "add --confirm to replace it, or choose another path for --out"};
  }

  void fill(Graph& target) {
    Reading from{source()};
    // The new journal would vouch for whatever it is given.
    if (const Verdict verdict = verify_journal(source());
        verdict.problem && !verdict.only_checksums)
      throw damaged_store(*verdict.problem);
    Writing to{target};
    rewriting::replay_history(from, to, request_);
    result_.before = size_of_history(from);
    result_.after = size_of_history(to);
    if (!request_.forgotten.empty()) {
      for (const ConsumerRecord& record : consumer_records(source()))
        result_.consumers.push_back(record.place.name);
    }
    from.confirm();
    if (request_.dry_run) return;
    result_.graph_id = to.identity();
    to.commit();
  }

  void replace_source() {
    // Refuses what a write would, such as a read-only store or one with a second name.
    Writing{source()}.rollback();
    const LockedPath turn{path_, request_.patience};
    source().refresh();
    source().store().empty_log();
    DurableFile file{path_, mode_like(path_), DurableFile::Replaces::anything};
    keep_owner(file.temporary_path());
    {
      Graph target{store::Store::format(file.temporary_path())};
      fill(target);
      target.store().finish_formatting();
    }
    // Another SQLite program takes no turn, and its frames would be replayed into the new file.
    source().store().empty_log();
    // These go first, so that no kill leaves them beside the new store.
    remove_row_hashes(path_);
    if (!request_.forgotten.empty()) scrub_consumer_records(source());
    source_.reset();
    // The old -shm has the old file's size for as long as any process keeps it open.
    for (const char* suffix : {"-wal", "-shm"}) std::filesystem::remove(with_suffix(path_, suffix));
    file.install();
    // Opening makes the side files that a read-only user needs.
    source_ = std::make_unique<Graph>(path_, request_.patience);
  }

  // Only root may give a file away, and the owner's next import must still be able to write.
  void keep_owner(const Path& file) const {
    struct stat status{};
    if (::stat(path_.c_str(), &status) != 0) throw io_error("read", "the store");
    if (::chown(file.c_str(), status.st_uid, status.st_gid) != 0)
      std::ignore = ::chown(file.c_str(), static_cast<uid_t>(-1), status.st_gid);
  }

  const RewriteRequest& request_;
  std::unique_ptr<Graph> source_;
  Path path_;
  RewriteResult result_;
};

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
  return Rewrite{store, request}.run();
}

}  // namespace omnigraph
