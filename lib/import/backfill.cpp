#include "lib/import/backfill.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <map>

#include "lib/import/job.hpp"
#include "lib/import/plan/targets.hpp"
#include "lib/import/read/git.hpp"
#include "lib/state/names.hpp"
#include "lib/text/strings.hpp"
#include "lib/text/time.hpp"
#include "lib/write/create.hpp"
#include "lib/write/write.hpp"
#include "store/base/warning.hpp"

namespace omnigraph::importing {
namespace {

// A kill loses the open transaction, and other writers wait for it.
constexpr auto longest_transaction = std::chrono::milliseconds{500};
constexpr std::size_t most_skips_named = 10;
constexpr std::size_t short_hash_size = 10;

/// How far the backfill of one file, into one type on one branch, has got. It is saved with the
/// commits.
struct BackfillMark {
  std::string taken;      ///< The hash of the last version that became a commit.
  std::string commit_id;  ///< That commit.
  std::string seen;       ///< The hash of the last version that was taken or skipped.

  [[nodiscard]] std::string text() const { return fmt::format("{} {} {}", taken, commit_id, seen); }
  [[nodiscard]] static BackfillMark parse(const std::string& text) {
    const std::size_t first = text.find(' ');
    const std::size_t last = text.rfind(' ');
    return {text.substr(0, first), text.substr(first + 1, last - first - 1), text.substr(last + 1)};
  }
};

class Backfill {
 public:
  Backfill(const Path& store, const ImportRequest& request)
      : store_{store}, request_{request}, git_{request_.files.at(0).path} {
    if (std::filesystem::exists(store)) graph_ = std::make_unique<Graph>(store, request_.patience);
    if (request.rejects) rejects_.emplace(*request.rejects, store);
  }

  ImportResult run() {
    list_versions();
    git_.fetch(versions_);
    try {
      while (next_ < versions_.size()) graph_ ? take_some() : take_first();
    } catch (...) {
      if (kept_ > 0) {
        finish();
        warn(
            fmt::format("{} stand; the same command goes on from there", counted(kept_, "commit")));
      }
      throw;
    }
    if (result_.versions_taken == 0 && has_news_) throw none_taken();
    finish();
    return std::move(result_);
  }

 private:
  [[nodiscard]] const std::string& path() const { return request_.files[0].path; }

  [[nodiscard]] store::Branch branch(Reading& tx) const {
    return target_branch(tx, request_.branch, request_.from);
  }

  // Empty while the type is yet to be made.
  std::string memo(Reading& tx, const store::Branch& owner) const {
    const auto catalog = tx.catalog_of(branch(tx));
    const Type* type = targets_of({{request_.files[0]}}, request_, *catalog, &tx)[0].stored;
    return type == nullptr
               ? ""
               : fmt::format("import/git/{}/{}/{}", owner.lifetime, type->id, git_.path());
  }

  // A branch that has none inherits a mark that is no newer than its fork.
  BackfillMark saved_mark(Reading& tx) const {
    store::Branch owner = branch(tx);
    for (store::Seq last = owner.head;; owner = store::branch_at(tx.db(), owner.base)) {
      if (const auto text = tx.recall(memo(tx, owner))) {
        const BackfillMark mark = BackfillMark::parse(*text);
        return resolve_commit(tx, mark.commit_id, main_branch).seq <= last ? mark : BackfillMark{};
      }
      if (owner.base == store::Lane::none) return {};
      last = std::min(last, owner.fork);
    }
  }

  void list_versions() {
    std::optional<store::CommitRow> head;
    if (graph_) {
      Reading tx{*graph_};
      head = tx.commit_at(branch(tx).head);
      mark_ = saved_mark(tx);
    }
    if (!mark_.taken.empty() && !git_.has_ancestor(mark_.taken)) {
      throw Error{ErrorKind::bad_request,
                  fmt::format("the history of '{}' was rewritten: it no longer has {}, which was "
                              "the last version taken",
                              path(), mark_.taken),
                  "nothing was written; check out that history, or import the new one into a new "
                  "store, or go on without --git"};
    }
    versions_ = git_.versions(mark_.taken);
    has_news_ = !versions_.empty() && versions_.back().hash != mark_.seen;
    if (mark_.taken.empty()) check_beginning();
    if (versions_.empty() || !head || head->seq == store::Seq::root) return;
    if (head->id != mark_.commit_id && versions_[0].time < head->created_at) {
      throw Error{
          ErrorKind::bad_request,
          fmt::format("the history of '{}' is older than the branch's head: {} against {}", path(),
                      readable_time(versions_[0].time), readable_time(head->created_at)),
          "nothing was written; history only grows at its end, so name a new --store"};
    }
  }

  void check_beginning() {
    if (versions_.empty()) {
      throw Error{ErrorKind::bad_request,
                  fmt::format("git has no commit that touched '{}'", path()),
                  "check the path, and the branch that is checked out"};
    }
    if (git_.is_shallow())
      tally({"shallow", "the clone is shallow; 'git fetch --unshallow' gets the older versions"});
    if (const auto before = git_.name_before(versions_[0])) {
      tally(
          {"renamed", fmt::format("the history begins where '{}' was renamed; to have the earlier "
                                  "versions, import that path first, with the same --type",
                                  *before)});
    }
  }

  // The store appears with its first version, or not at all.
  void take_first() {
    try_next([&](Job& job, const GitVersion& version) {
      create_store(store_, job.schema_source(), "schema", std::min(version.time, now_micros()),
                   [&](Graph& graph) {
                     Writing tx{graph};
                     commit(job, version, graph, tx);
                     save(tx);
                   });
      graph_ = std::make_unique<Graph>(store_, request_.patience);
    });
  }

  void take_some() {
    Writing tx{*graph_};
    if (saved_mark(tx).taken != mark_.taken) {
      throw Error{ErrorKind::busy, "another import is replaying the same history",
                  "run the command again once it has ended"};
    }
    const auto deadline = std::chrono::steady_clock::now() + longest_transaction;
    try {
      do {
        try_next([&](Job& job, const GitVersion& version) { commit(job, version, *graph_, tx); });
      } while (next_ < versions_.size() && std::chrono::steady_clock::now() < deadline);
    } catch (const Error& error) {
      // A guard has stopped this version, which is no reason to lose those before it.
      if (error.kind == ErrorKind::check_failed) save(tx);
      throw;
    }
    save(tx);
  }

  void save(Writing& tx) {
    if (!mark_.taken.empty()) tx.remember(memo(tx, branch(tx)), mark_.text());
    tx.commit();
    kept_ = result_.versions_taken;
  }

  void try_next(const std::function<void(Job&, const GitVersion&)>& write) {
    if (request_.on_version) request_.on_version(next_, versions_.size());
    const GitVersion& version = versions_[next_++];
    const std::string name = version.hash.substr(0, short_hash_size) + ":" + git_.name();
    std::optional<StoredText> content = git_.next_content();
    try {
      if (!content) throw Error{ErrorKind::bad_request, "the file is deleted"};
      std::vector<Input> inputs;
      add_inputs(inputs, request_.files[0], tables_in({name, std::move(*content)}, request_.input));
      Job job{graph_.get(), request_, inputs, rejects_ ? &*rejects_ : nullptr, &shelf_};
      write(job, version);
      for (const Remark& remark : job.remarks()) tally(remark);
    } catch (const TooManyBadRows& error) {
      skip(version, error);
    } catch (const Error& error) {
      if (error.kind != ErrorKind::bad_request && error.kind != ErrorKind::over_limit) throw;
      skip(version, error);
    }
  }

  void commit(Job& job, const GitVersion& version, Graph& graph, Writing& tx) {
    const store::CommitRow head = tx.commit_at(branch(tx).head);
    WriteOptions options{.branch = request_.branch,
                         .actor = version.author,
                         .message = fmt::format("{}\n\n{}", version.subject, version.hash),
                         .date = std::min(version.time, now_micros())};
    if (head.seq != store::Seq::root) options.date = std::max(*options.date, head.created_at);
    if (result_.versions_taken == 0) options.if_commit = request_.if_commit;
    add(job.commit(graph, tx, options));
    mark_ = {version.hash, tx.commit_at(branch(tx).head).id, version.hash};
    if (options.date == version.time) return;
    tally({"time", fmt::format("the version {} of {} is dated {}, since no commit is in the future "
                               "or before its parent",
                               version.hash.substr(0, short_hash_size), readable_time(version.time),
                               readable_time(options.date.value_or(0)))});
  }

  void add(ImportResult one) {
    ++result_.versions_taken;
    result_.commit = std::move(one.commit);
    result_.branch_created |= one.branch_created;
    std::ranges::move(one.schema_changes, std::back_inserter(result_.schema_changes));
    std::ranges::move(one.new_types, std::back_inserter(result_.new_types));
    if (result_.types.empty()) result_.types.push_back({one.types[0].name});
    result_.types[0].rows += one.types[0].rows;
    result_.types[0].rejected += one.types[0].rejected;
    result_.types[0].counts += one.types[0].counts;
  }

  void skip(const GitVersion& version, const Error& error) {
    mark_.seen = version.hash;
    last_fault_ = error;
    if (++result_.versions_skipped > most_skips_named) return;
    skips_.push_back(fmt::format("skipped the version {} of {}: {}",
                                 version.hash.substr(0, short_hash_size),
                                 readable_time(version.time), error.what()));
  }

  void tally(const Remark& remark) {
    const auto [place, fresh] = topics_.try_emplace(remark.topic, remarks_.size());
    if (fresh) remarks_.emplace_back(remark.text, 0);
    ++remarks_[place->second].second;
  }

  [[nodiscard]] Error none_taken() const {
    Error error{ErrorKind::bad_request,
                fmt::format("none of the {} of '{}' could be taken",
                            counted(versions_.size(), "version"), path()),
                last_fault_ ? last_fault_->hint : ""};
    error.more = skips_;
    return error;
  }

  void finish() {
    if (rejects_) rejects_->install();
    for (const auto& [text, versions] : remarks_)
      warn(versions == 1
               ? text
               : fmt::format("{} (likewise in {})", text, counted(versions - 1, "later version")));
    for (const std::string& text : skips_) warn(text);
    if (result_.versions_skipped > skips_.size())
      warn(fmt::format("skipped {}",
                       counted(result_.versions_skipped - skips_.size(), "more version")));
  }

  const Path& store_;
  const ImportRequest& request_;
  GitFile git_;
  std::unique_ptr<Graph> graph_;
  std::optional<RejectsFile> rejects_;
  std::vector<GitVersion> versions_;
  std::size_t next_ = 0;
  bool has_news_ = false;  ///< There are versions that no earlier run has tried.
  BackfillMark mark_;
  HashShelf shelf_;

  ImportResult result_;
  std::uint64_t kept_ = 0;  ///< How many of its commits are on disk.
  std::map<std::string, std::size_t> topics_;
  std::vector<std::pair<std::string, std::uint64_t>>
      remarks_;  ///< The first of a topic, and how many.
  std::vector<std::string> skips_;
  std::optional<Error> last_fault_;
};

}  // namespace

ImportResult backfill(const Path& store, const ImportRequest& request) {
  if (request.files.size() != 1 || request.preview != nullptr || request.date || request.message) {
    throw Error{ErrorKind::usage, "--git takes one file, and no --dry-run, --date or --message",
                "each version brings its own time and message"};
  }
  ImportRequest preset = request;
  preset.lenient = true;
  preset.drift = request.drift.value_or(Drift::follow);
  preset.max_deletes = request.max_deletes.value_or(DeleteLimit{100, true});
  preset.max_rejects = request.max_rejects.value_or(DeleteLimit{50, true});
  return Backfill{store, preset}.run();
}

}  // namespace omnigraph::importing
