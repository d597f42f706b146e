#include <fmt/format.h>

#include <map>
#include <set>

#include "lib/cursor/commit_reader.hpp"
#include "lib/journal/chain.hpp"
#include "lib/journal/verify_indexes.hpp"
#include "lib/text/strings.hpp"
#include "omnigraph/history.hpp"
#include "store/connection/file_checks.hpp"

namespace omnigraph {
namespace {

using store::CommitRow;
using store::Seq;

void require(bool condition, std::string_view problem) {
  if (!condition) throw Error{ErrorKind::check_failed, std::string{problem}};
}

class Verifier {
 public:
  Verifier(Reading& tx, Verdict& verdict) : tx_{tx}, verdict_{verdict} {}

  /// What is being checked, to put before a problem.
  [[nodiscard]] const std::string& subject() const { return subject_; }

  void run(const std::optional<std::string>& anchor) {
    activity::begin("checking the file");
    const auto damage = store::structural_damage(tx_.db());
    require(!damage, damage.value_or(""));

    activity::begin("checking changes");
    std::string previous = genesis_hash();
    bool anchored = !anchor;
    tx_.scan_events(0, [&](const JournalEvent& event) {
      subject_ = fmt::format("event {}", verdict_.events + 1);
      require(static_cast<std::uint64_t>(event.seq) == verdict_.events + 1, "it is missing");
      require(event.prev_hash == previous, "it does not follow the event before it");
      require(event.hash == hash_of(event), "it does not match its hash");
      if (event.kind == mutation_kind) {
        check_commit(event);
      } else if (event.tool == "tag create") {
        tags_.insert(event.witness.value_or(""));
      } else if (event.kind == tag_kind) {
        tags_.erase(event.witness.value_or(""));
      } else if (event.kind == branch_kind) {
        live_.insert(event.branch.value_or(""));
      } else if (event.branch) {
        live_.erase(*event.branch);
      }
      previous = event.hash;
      verdict_.head = fmt::format("{}:{}", ++verdict_.events, event.hash);
      anchored = anchored || verdict_.head == anchor;
      return true;
    });
    subject_ = fmt::format("event {}", verdict_.events + 1);
    require(last_ == tx_.last_seq() && last_ != Seq::none,
            "it is missing, and a commit has no event");
    subject_ = "anchor " + anchor.value_or("");
    require(anchored, "it is not in the chain, so history was cut off or rewritten");
    check_heads();
    check_tags();
    indexes_.finish();
  }

 private:
  // The last commit of a lane so far, or its fork.
  Seq tip_of(store::Lane lane) {
    return tips_.contains(lane) ? tips_[lane] : tx_.branch_at(lane).fork;
  }

  void check_commit(const JournalEvent& event) {
    last_ = Seq{static_cast<std::int64_t>(last_) + 1};
    subject_ += fmt::format(", commit '{}'", event.commit_id.value_or(""));
    const CommitRow commit = tx_.commit_at(last_);
    const auto catalog = tx_.catalog(commit.catalog);
    require(commit.id == event.commit_id && commit.branch == event.branch &&
                commit.actor == event.actor && commit.created_at == event.at &&
                has_digest(commit) == event.changes_sha256.has_value(),
            "its cause differs from its event");
    require(commit.counts == event.counts && tags_of(commit, *catalog) == event.tags,
            "its counts differ from its event");
    const std::int64_t parent_version = commit.parent_id ? tx_.commit_at(commit.parent).version : 0;
    require(commit.parent == tip_of(commit.lane) && commit.version == parent_version + 1,
            "it does not follow its parent");
    tips_[commit.lane] = commit.seq;

    if (!commit.reclaimed() && event.changes_sha256) {
      ChangeDigest digest;
      CommitReader{tx_}.send_whole(commit, digest);
      require(digest.finish() == event.changes_sha256, "its changes differ from their digest");
    }
    indexes_.check_commit(commit, *catalog);
  }

  void check_tags() {
    for (const store::TagRow& tag : tx_.all_tags()) {
      subject_ = fmt::format("tag '{}'", tag.name);
      require(tags_.erase(tag_witness(tag.name, tx_.commit_at(tag.seq).id)) == 1,
              "no event says so");
    }
    if (!tags_.empty()) subject_ = fmt::format("tag '{}'", *tags_.begin());
    require(tags_.empty(), "it is gone, and no event deleted it");
  }

  void check_heads() {
    for (const std::string& name : live_) {
      subject_ = fmt::format("branch '{}'", name);
      require(tx_.find_live_branch(name).has_value(), "it is gone, and no event deleted it");
    }
    for (const store::Branch& branch : tx_.live_branches()) {
      subject_ = fmt::format("branch '{}'", branch.name);
      require(live_.contains(branch.name), "it is there, and no event says so");
      require(branch.head == tip_of(branch.lane), "its head is not its last commit");
    }
  }

  Reading& tx_;
  Verdict& verdict_;
  std::string subject_ = "the file";
  Seq last_ = Seq::none;
  std::map<store::Lane, Seq> tips_;
  std::set<std::string> live_{std::string{main_branch}};
  std::set<std::string> tags_;
  IndexVerifier indexes_{tx_, subject_};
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
    store::PageAudit pages{tx.db()};
    verifier.run(wanted);
    verdict.only_checksums = pages.any_mismatch() && pages.own_pages_differ();
    if (verdict.only_checksums)
      verdict.problem = "the file: a page does not match its checksum, but the history is whole";
  } catch (const Error& error) {
    if (error.kind == ErrorKind::busy) throw;
    verdict.problem = fmt::format("{}: {}", verifier.subject(), error.what());
  }
  return verdict;
}

}  // namespace omnigraph
