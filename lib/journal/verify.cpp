#include <fmt/format.h>

#include <map>
#include <set>

#include "lib/cursor/commit_reader.hpp"
#include "lib/journal/chain.hpp"
#include "lib/journal/journal.hpp"
#include "lib/state/state.hpp"
#include "lib/text/strings.hpp"
#include "lib/value/index_hash.hpp"
#include "store/branches.hpp"
#include "store/connection/holders.hpp"
#include "store/connection/page_checksums.hpp"
#include "store/journal.hpp"
#include "store/lookups.hpp"
#include "store/store.hpp"
#include "store/tags.hpp"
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
  Verifier(Reading& tx, Verdict& verdict) : tx_{tx}, db_{tx.db()}, verdict_{verdict} {}

  /// What is being checked, to put before a problem.
  [[nodiscard]] const std::string& subject() const { return subject_; }

  void run(const std::optional<std::string>& anchor) {
    activity::begin("checking the file");
    const auto damage = store::structural_damage(db_);
    require(!damage, damage.value_or(""));

    has_lookups_ = store::any_lookups(db_);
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
      } else if (event.kind == tag_kind) {
        replay_tag(event);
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
    check_tags();
    check_index_extras();
    check_states();
  }

 private:
  void check_commit(const JournalEvent& event) {
    last_ = Seq{static_cast<std::int64_t>(last_) + 1};
    subject_ += fmt::format(", commit '{}'", event.commit_id.value_or(""));
    const CommitRow commit = store::commit_at(db_, last_);
    const auto catalog = tx_.catalog(commit.catalog);
    require(commit.id == event.commit_id && commit.branch == event.branch &&
                commit.actor == event.actor && commit.created_at == event.at &&
                has_digest(commit) == event.changes_sha256.has_value(),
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
      CommitReader{tx_}.send_whole(commit, digest);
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
      bool indexed = store::find_version(db_, record.type, record.id, commit.seq) == version &&
                     store::ordinal_of(record.position) < commit.counts.total();
      ++versions_;
      for (const std::int64_t hash : lookup_hashes(type, record.after)) {
        const bool in_format_1 = has_lookups_ && store::has_lookup(db_, {hash, record.position});
        lookups_ += in_format_1 ? 1 : 0;
        // A format 2 store is checked at its heads, where holders are used.
        indexed = indexed && (in_format_1 || db_.format() > 1);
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

  void replay_tag(const JournalEvent& event) {
    if (event.tool == "tag create") {
      tags_.insert(event.witness.value_or(""));
    } else {
      tags_.erase(event.witness.value_or(""));
    }
  }

  void check_tags() {
    for (const store::TagRow& tag : store::all_tags(db_)) {
      subject_ = fmt::format("tag '{}'", tag.name);
      require(tags_.erase(tag_witness(tag.name, tx_.commit_at(tag.seq).id)) == 1,
              "no event says so");
    }
    if (!tags_.empty()) subject_ = fmt::format("tag '{}'", *tags_.begin());
    require(tags_.empty(), "it is gone, and no event deleted it");
  }

  // At each head, a scan and the version index must agree, and the holders must know each entity.
  void check_states() {
    activity::begin("checking entities");
    for (const store::Branch& branch : store::live_branches(db_)) {
      const store::CommitRow head = tx_.commit_at(branch.head);
      State state{tx_, head};
      auto expected = count_entities(tx_, head);
      for (const Type* type : state.catalog().change_order()) {
        subject_ = fmt::format("type {} on branch '{}'", type->name, branch.name);
        store::VersionCursor versions{db_, state.view(), type->number};
        for (State::Scan scan{state, *type}; scan.next(); --expected[type->number]) {
          const auto version = versions.find(scan.id());
          bool indexed = version && version->position == scan.position();
          for (const std::int64_t hash : lookup_hashes(*type, scan.image())) {
            indexed =
                indexed && ((has_lookups_ && store::has_lookup(db_, {hash, scan.position()})) ||
                            store::has_holder(db_, state.view(), type->number, hash, scan.id()));
          }
          if (!indexed) require(false, fmt::format("'{}' is not rightly indexed", scan.id()));
        }
        require(expected[type->number] == 0,
                "it has another number of entities than its commits say");
      }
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

  Reading& tx_;
  store::Database& db_;
  Verdict& verdict_;
  std::string subject_ = "the file";
  Seq last_ = Seq::none;
  std::map<store::Lane, Seq> tips_;
  std::set<std::string> live_{std::string{main_branch}};
  std::set<std::string> tags_;
  bool has_lookups_ = false;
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
  Reading tx{graph};
  Verdict verdict;
  Verifier verifier{tx, verdict};
  try {
    // The journal can name the event or the entity that is wrong, and a page's checksum cannot.
    const store::MismatchCount pages{tx.db()};
    verifier.run(wanted);
    if (pages.mismatches() > 0) verdict.problem = "the file: a page does not match its checksum";
  } catch (const Error& error) {
    if (error.kind == ErrorKind::busy) throw;
    verdict.problem = fmt::format("{}: {}", verifier.subject(), error.what());
  }
  return verdict;
}

}  // namespace omnigraph
