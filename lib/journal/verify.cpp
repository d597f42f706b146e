#include <fmt/core.h>

#include <map>
#include <set>

#include "lib/feed/commit_reader.hpp"
#include "lib/journal/chain.hpp"
#include "lib/journal/journal.hpp"
#include "lib/text/words.hpp"
#include "store/branches.hpp"
#include "store/journal.hpp"
#include "store/lookups.hpp"
#include "store/store.hpp"
#include "store/versions.hpp"

namespace omnigraph {
namespace {

using store::CommitRow;
using store::Seq;

void require(bool condition, std::string_view problem) {
  if (!condition) throw Error{ErrorKind::check_failed, std::string{problem}};
}

class Verifier {
 public:
  Verifier(Graph& graph, Verdict& verdict) : graph_{graph}, db_{graph.db()}, verdict_{verdict} {}

  /// What is being checked, to put before a problem.
  [[nodiscard]] const std::string& subject() const { return subject_; }

  void run(const std::optional<std::string>& anchor) {
    activity::begin("checking the file");
    const auto damage = graph_.store().structural_damage();
    require(!damage, damage.value_or(""));

    activity::begin("checking changes");
    std::string previous = genesis_hash();
    bool anchored = !anchor;
    store::scan_events(db_, 0, [&](const JournalEvent& event) {
      subject_ = fmt::format("event {}", verdict_.events + 1);
      require(static_cast<std::uint64_t>(event.seq) == verdict_.events + 1, "it is missing");
      require(event.prev_hash == previous, "it does not follow the event before it");
      require(event.hash == hash_of(event), "it does not match its hash");
      if (event.kind == mutation_kind) {
        check_commit(event);
      } else if (event.branch) {
        replay_branch(event);
      }
      previous = event.hash;
      verdict_.head = fmt::format("{}:{}", ++verdict_.events, event.hash);
      anchored = anchored || verdict_.head == anchor;
      return true;
    });
    subject_ = fmt::format("event {}", verdict_.events + 1);
    require(last_ == store::last_seq(db_) && last_ != Seq::none,
            "it is missing, and a commit has no event");
    subject_ = "anchor " + anchor.value_or("");
    require(anchored, "it is not in the chain, so history was cut off or rewritten");
    check_heads();
    check_index_extras();
  }

 private:
  void check_commit(const JournalEvent& event) {
    last_ = Seq{static_cast<std::int64_t>(last_) + 1};
    subject_ += fmt::format(", commit '{}'", event.commit_id.value_or(""));
    const CommitRow commit = store::commit_at(db_, last_);
    const auto catalog = graph_.catalog(commit.catalog);
    require(commit.id == event.commit_id && commit.branch == event.branch &&
                commit.actor == event.actor && commit.created_at == event.at &&
                commit.boundary.has_value() != event.changes_sha256.has_value(),
            "its cause differs from its event");
    require(commit.counts == event.counts && tags_of(commit, *catalog) == event.tags,
            "its counts differ from its event");
    const Seq tip =
        tips_.contains(commit.lane) ? tips_[commit.lane] : store::branch_at(db_, commit.lane).fork;
    const std::int64_t parent_version =
        commit.parent_id ? store::commit_at(db_, commit.parent).version : 0;
    require(commit.parent == tip && commit.version == parent_version + 1,
            "it does not follow its parent");
    tips_[commit.lane] = commit.seq;

    if (!commit.reclaimed() && event.changes_sha256) {
      ChangeDigest digest;
      CommitReader{graph_, {}}.send_whole(commit, digest);
      require(digest.finish() == event.changes_sha256, "its changes differ from their digest");
    }
    check_indexed(commit, *catalog);
  }

  void check_indexed(const CommitRow& commit, const Catalog& catalog) {
    store::LogScan log{db_};
    log.seek(store::position_of(commit.seq, 0));
    for (store::LogRecord record; log.next(record); ticker_.tick()) {
      const Type& type = catalog.at(record.type);
      const store::Version version{record.position, commit.lane, record.op == Op::remove};
      bool indexed = store::find_version(db_, record) == version &&
                     store::ordinal_of(record.position) < commit.counts.total();
      ++versions_;
      for (const std::int64_t hash : lookup_hashes(type, record.after)) {
        indexed = indexed && store::has_lookup(db_, {hash, record.position});
        ++lookups_;
      }
      if (!indexed)
        require(false, fmt::format("{} '{}' is not rightly indexed", type.name, record.id));
    }
  }

  void replay_branch(const JournalEvent& event) {
    const std::string name = event.branch.value_or("");
    if (event.kind == branch_kind) {
      live_.insert(name);
    } else {
      live_.erase(name);
    }
  }

  void check_heads() {
    for (const std::string& name : live_) {
      subject_ = fmt::format("branch '{}'", name);
      require(store::find_live_branch(db_, name).has_value(),
              "it is gone, and no event deleted it");
    }
    for (const store::Branch& branch : store::live_branches(db_)) {
      subject_ = fmt::format("branch '{}'", branch.name);
      require(live_.contains(branch.name), "it is there, and no event says so");
      require(branch.head == (tips_.contains(branch.lane) ? tips_[branch.lane] : branch.fork),
              "its head is not its last commit");
    }
  }

  // Every change has its entries by now, so equal counts leave no room for others.
  void check_index_extras() {
    subject_ = "the indexes";
    require(store::count_lookups(db_) == lookups_, "they list values that no change holds");
    std::uint64_t listed = 0;
    store::scan_all_versions(
        db_, [&](TypeNumber, std::string_view, const store::Version&) { ++listed; });
    if (listed == versions_) return;
    store::LogFetcher log{db_};
    store::scan_all_versions(db_, [&](TypeNumber type, std::string_view id,
                                      const store::Version& version) {
      subject_ = fmt::format("entity '{}'", id);
      const store::LogRecord record = log.fetch(version.position);
      require(record.type == type && record.id == id, "it is indexed at another entity's change");
    });
    subject_ = "the indexes";
    require(false, "they list changes of no commit");
  }

  Graph& graph_;
  store::Database& db_;
  Verdict& verdict_;
  std::string subject_ = "the file";
  Seq last_ = Seq::none;
  std::map<store::Lane, Seq> tips_;
  std::set<std::string> live_{std::string{main_branch}};
  std::uint64_t versions_ = 0;
  std::uint64_t lookups_ = 0;
  activity::Ticker ticker_;
};

std::string checked_anchor(std::string_view typed) {
  const std::string anchor = lowered(trimmed(typed));
  const std::size_t colon = anchor.find(':');
  if (colon == std::string::npos || !parse_count(anchor.substr(0, colon)) ||
      anchor.size() - colon != 65) {
    throw Error{ErrorKind::bad_request, fmt::format("invalid anchor '{}'", typed),
                "pass the SEQ:HASH that an earlier 'journal verify' printed as its head"};
  }
  return anchor;
}

}  // namespace

Verdict verify_journal(Graph& graph, const std::optional<std::string>& anchor) {
  const auto wanted = anchor ? std::optional{checked_anchor(*anchor)} : std::nullopt;
  const store::Reading reading{graph.store()};
  Verdict verdict;
  Verifier verifier{graph, verdict};
  try {
    verifier.run(wanted);
  } catch (const Error& error) {
    if (error.kind == ErrorKind::busy) throw;
    verdict.problem = fmt::format("{}: {}", verifier.subject(), error.what());
  }
  return verdict;
}

}  // namespace omnigraph
