#include <fmt/format.h>

#include <algorithm>

#include "lib/cursor/commit_reader.hpp"
#include "lib/format/shown.hpp"
#include "lib/history/net_change.hpp"
#include "lib/history/select.hpp"
#include "lib/schema/scanner.hpp"
#include "lib/state/ancestry.hpp"
#include "lib/state/boundary.hpp"
#include "lib/state/commit_names.hpp"
#include "lib/state/schema_line.hpp"
#include "lib/state/state.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/strings.hpp"
#include "omnigraph/history.hpp"

namespace omnigraph {
namespace {

using store::CommitRow;
using Report = std::function<void(const RuleViolation&)>;

Selection selection_for_rule(Reading& tx, std::string rule, store::Seq catalog) {
  Filter filter;
  Scanner in{rule, "--forbid-where"};
  if (const std::string type{in.peek_word()}; !type.empty() && in.accept(type) && in.accept(":")) {
    filter.types = {type};
    // Blanks keep the columns in an error right.
    rule.replace(0, in.taken(), in.taken(), ' ');
  }
  filter.where = rule;
  FilterLookup lookup = look_up_on_branch(tx, filter, catalog);
  if (!lookup.refusal) return std::move(lookup.selection);
  std::string message = lookup.refusal->what();
  if (message.starts_with("--where")) message.insert(2, "forbid-");
  const std::string& hint = lookup.refusal->hint;
  throw Error{ErrorKind::bad_request, message,
              hint.ends_with("--type") ? "change the comparison, or begin it with 'TYPE:'" : hint};
}

std::string shown_update(const Property& property, const Fields& before, const Fields& after) {
  return fmt::format("{} changed: {} -> {}", property.name,
                     excerpt(shown_value(before[property.slot], property.type.scalar)),
                     excerpt(shown_value(after[property.slot], property.type.scalar)));
}

std::string shown_match(const std::string& rule, const Change& change) {
  constexpr std::size_t most_properties = 3;
  std::string text = fmt::format("the {} matches '{}'", name_of(change.op), trimmed(rule));
  if (change.op != Op::update) return text;
  const Fields before{change.before};
  const Fields after{change.after};
  std::size_t count = 0;
  for (const Property* property : change.type->declared_order()) {
    if (before[property->slot] == after[property->slot]) continue;
    if (++count > most_properties) return text + "; and more";
    text += "; " + shown_update(*property, before, after);
  }
  return text;
}

/// The rules on changes, applied to each block as a whole.
class ChangeRules : public ChangeSink {
 public:
  ChangeRules(Reading& tx, store::Seq catalog, const CheckRequest& request, Report report)
      : request_{request}, report_{std::move(report)} {
    const auto names = naming_catalog(tx, catalog);
    for (const std::string& rule : request.forbid_where)
      conditions_.emplace_back(rule, selection_for_rule(tx, rule, catalog));
    for (const std::string& rule : request.forbid) {
      const std::size_t colon = rule.find(':');
      Filter filter;
      filter.add_op(rule.substr(0, colon));
      if (colon != std::string::npos) filter.types = {rule.substr(colon + 1)};
      forbidden_.emplace_back(rule, Selection{filter, *names});
    }
    for (const std::string& rule : request.immutable) {
      if (rule.find('.') == std::string::npos) {
        throw Error{ErrorKind::bad_request,
                    fmt::format("--immutable takes TYPE.PROPERTY, not '{}'", rule)};
      }
      immutable_.merge(names->properties_ever_named(rule));
    }
  }

  [[nodiscard]] bool empty() const {
    return forbidden_.empty() && conditions_.empty() && immutable_.empty() &&
           !request_.max_changes && !request_.max_deletes;
  }

  /// Says whose changes come next.
  void attribute(std::string commit_id, std::string_view prefix) {
    commit_id_ = std::move(commit_id);
    prefix_ = prefix;
    counts_ = {};
  }

  void change(const Change& change) override {
    counts_.count(change.op);
    for (const auto& [rule, selection] : forbidden_) {
      if (selection.wants(change)) fail("forbid", fmt::format("{} is forbidden", rule), &change);
    }
    for (const auto& [rule, selection] : conditions_) {
      if (selection.wants(change)) fail("forbid-where", shown_match(rule, change), &change);
    }
    if (change.op != Op::update || immutable_.empty()) return;
    const Fields before{change.before};
    const Fields after{change.after};
    for (const Property& property : change.type->properties) {
      const Slot slot = property.slot;
      if (before[slot] != after[slot] && immutable_.contains({change.type->number, slot}))
        fail("immutable", shown_update(property, before, after), &change);
    }
  }

  void end_block() override {
    limit("max-changes", "changes", counts_.total(), request_.max_changes);
    limit("max-deletes", "deletes", counts_.deletes, request_.max_deletes);
  }

 private:
  void limit(const char* rule, const char* what, std::uint64_t count,
             std::optional<std::uint64_t> most) {
    if (most && count > *most)
      fail(rule, fmt::format("{} {}, and at most {} are allowed", count, what, *most));
  }

  void fail(const char* rule, const std::string& detail, const Change* change = nullptr) {
    RuleViolation violation{rule, commit_id_, {}, {}, prefix_ + detail};
    if (change != nullptr) {
      violation.type = change->type->name;
      violation.id = change->id;
    }
    report_(violation);
  }

  const CheckRequest& request_;
  Report report_;
  std::vector<std::pair<std::string, Selection>> forbidden_;
  std::vector<std::pair<std::string, Selection>> conditions_;
  std::set<PropertyRef> immutable_;
  std::string commit_id_;
  std::string prefix_;
  Counts counts_;
};

void check_actor(const CheckRequest& request, const CommitRow& commit, const Report& report) {
  const auto& allowed = request.allowed_actors;
  const auto fail = [&](const char* rule, std::string detail) {
    report({.rule = rule, .commit_id = commit.id, .detail = std::move(detail)});
  };
  if (!commit.actor && request.require_actor) {
    fail("require-actor", "the commit has no actor");
  } else if (!allowed.empty() &&
             (!commit.actor || std::ranges::count(allowed, *commit.actor) == 0)) {
    fail("allow-actor", commit.actor ? fmt::format("actor '{}' is not allowed", *commit.actor)
                                     : "the commit has no actor");
  }
}

struct CheckedRange {
  CommitRow head;
  std::vector<store::Seq> commits;  ///< Oldest first.
  std::vector<CommitRow> bases;     ///< Where the net change starts; none if it is not checked.
};

CheckedRange range_to_check(Reading& tx, const CheckRequest& request) {
  std::string target{trimmed(request.target.value_or("main..HEAD"))};
  if (target != main_branch && tx.find_live_branch(target)) target.insert(0, "main..");
  if (!is_range(target)) {
    const CommitRow commit = resolve_commit(tx, target, request.branch);
    return {commit, {commit.seq}, {}};
  }
  const bool all_of_main = !request.target && trimmed(request.branch) == main_branch;
  Range range = resolve_range(tx, target, request.branch);
  if (all_of_main) range.from = tx.commit_at(store::Seq::root);
  CheckedRange checked{range.to, commits_between(tx, range.from.seq, range.to.seq), {}};
  std::ranges::reverse(checked.commits);
  // The net change of all of main is the whole graph, which says nothing about its steps.
  if (all_of_main && !request.net_only) return checked;
  for (const store::Seq base : merge_bases(tx, range.from.seq, range.to.seq))
    checked.bases.push_back(tx.commit_at(base));
  return checked;
}

void require_readable(Reading& tx, const CheckRequest& request, const CheckedRange& checked,
                      bool each_commit) {
  for (const store::Seq seq : each_commit ? checked.commits : std::vector<store::Seq>{}) {
    const CommitRow commit = tx.commit_at(seq);
    if (commit.boundary && !commit.reclaimed() && request.allow_schema_change) continue;
    if (auto error = obstacle_at(tx, commit, {})) {
      error->hint = error->kind == ErrorKind::gap ? "check a later range, as in COMMIT..HEAD"
                    : commit.boundary             ? "--allow-schema-change passes over it"
                                                  : "check a later commit";
      throw Error{*error};
    }
  }
  for (const CommitRow& base : checked.bases) {
    require_state(base, store::Retention::merge_base);
    require_state(checked.head);
    std::ignore = newer_catalog(tx, base, checked.head);
    if (!request.allow_schema_change) require_no_boundary(tx, base, checked.head);
  }
}

void check_boundary(Reading& tx, const CommitRow& commit, ChangeRules& rules) {
  const CommitRow parent = tx.commit_at(commit.parent);
  const auto catalog = tx.catalog(commit.catalog);
  // After a hard drop, only the counts say that a dropped type had entities.
  for (const auto& [type, count] : count_entities(tx, parent)) {
    if (count > 0 && catalog->find(type) == nullptr &&
        tx.catalog(parent.catalog)->find(type) != nullptr) {
      require_state(parent);
    }
  }
  diff_states(tx, parent, commit, {}, rules);
}

}  // namespace

CheckSubject check_commits(Graph& graph, const CheckRequest& request,
                           const ViolationVisitor& report) {
  Reading tx{graph};
  CheckSubject subject;
  const Report report_one = [&](const RuleViolation& violation) { report(subject, violation); };
  const CheckedRange checked = range_to_check(tx, request);
  ChangeRules rules{tx, checked.head.catalog, request, report_one};
  if (rules.empty() && !request.require_actor && request.allowed_actors.empty()) {
    throw Error{ErrorKind::usage, "a check needs at least one rule",
                "add --forbid, --forbid-where, --immutable, --max-changes, --max-deletes, "
                "--require-actor or --allow-actor"};
  }

  const bool each_commit = !request.net_only || checked.bases.empty();
  require_readable(tx, request, checked, each_commit);
  subject = {checked.head.id, checked.commits.size()};

  CommitReader reader{tx};
  activity::begin("checking changes");
  for (const store::Seq seq : checked.commits) {
    const CommitRow commit = tx.commit_at(seq);
    check_actor(request, commit, report_one);
    if (!each_commit || rules.empty()) continue;
    rules.attribute(commit.id, "");
    commit.boundary ? check_boundary(tx, commit, rules) : reader.send_whole(commit, rules);
  }
  if (!checked.bases.empty() && !rules.empty()) {
    rules.attribute(checked.head.id, "net change: ");
    diff_states(tx, checked.bases.front(), checked.head, {}, rules);
  }
  return subject;
}

}  // namespace omnigraph
