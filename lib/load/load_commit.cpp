#include "lib/load/load_commit.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/load/load_put.hpp"
#include "lib/state/commit_names.hpp"
#include "lib/text/strings.hpp"
#include "lib/value/entity_key.hpp"
#include "lib/write/schema_checks.hpp"

namespace omnigraph {
namespace {

constexpr std::uint64_t fewest_guarded_entities = 10;

/// Holds the changes of one attempt to the limits of its options and its plan.
struct LoadGuards {
  Writing& tx;
  Write& write;
  const LoadPlan& plan;
  const PutReport& report;
  ChangeReview* review;
  const LoadOptions& options = plan.options;
  std::optional<std::map<TypeNumber, std::uint64_t>> counted{};

  std::optional<Error> breach() {
    Counts all;
    const std::vector<store::Run>& runs = write.runs();
    if (auto error = review == nullptr ? std::nullopt : review->verdict()) return error;
    for (const auto& [number, counts] : runs) {
      const Type& type = write.catalog().at(number);
      if (auto error = over_share(options.max_deletes, "delete", counts.deletes, type, counts))
        return error;
      if (auto error = over_share(options.max_changes, "change", counts.total(), type, counts))
        return error;
      if (auto error = over_half(type, counts)) return error;
      all += counts;
    }
    if (auto error = over_count(options.max_deletes, "delete", all.deletes)) return error;
    if (auto error = over_count(options.max_changes, "change", all.total())) return error;
    if (!plan.nameless_row || all.deletes == 0) return std::nullopt;
    return Error{ErrorKind::bad_request,
                 fmt::format("{} is not JSON, and may stand for an entity that would be deleted",
                             plan.origins.place_of(*plan.nameless_row)),
                 "nothing was written; correct or remove that line, or use --mode merge"};
  }

  std::optional<Error> over_half(const Type& type, const Counts& counts) {
    if (!plan.keep_half || counts.deletes == 0) return std::nullopt;
    const std::uint64_t stored = stored_count(type, counts);
    const std::uint64_t explained = review == nullptr ? 0 : review->explained_deletes(type.number);
    if (stored < fewest_guarded_entities || (counts.deletes - explained) * 2 <= stored)
      return std::nullopt;
    return refusal(fmt::format("delete {} of the {} entities of {}, which is over half",
                               counts.deletes, stored, type.name),
                   "; --max-deletes 100% allows it");
  }

  // A type that is still empty has no share to exceed.
  std::optional<Error> over_share(const std::optional<DeleteLimit>& limit, std::string_view verb,
                                  std::uint64_t count, const Type& type, const Counts& counts) {
    if (!limit || !limit->percent || count == 0) return std::nullopt;
    const std::uint64_t stored = stored_count(type, counts);
    if (stored == 0 || !limit->exceeded_by(count, stored)) return std::nullopt;
    return refusal(fmt::format("{0} {1} of the {2} entities of {3}, more than --max-{0}s {4}", verb,
                               count, stored, type.name, limit->text()));
  }

  [[nodiscard]] std::optional<Error> over_count(const std::optional<DeleteLimit>& limit,
                                                std::string_view verb, std::uint64_t count) const {
    if (!limit || limit->percent || !limit->exceeded_by(count, 0)) return std::nullopt;
    return refusal(
        fmt::format("{0} {1} entities, more than --max-{0}s {2}", verb, count, limit->text()));
  }

  std::uint64_t stored_count(const Type& type, const Counts& counts) {
    if (plan.types.at(type.number).replace)
      return report.survivors.at(type.number) + counts.deletes;
    if (!counted) counted = count_entities(tx, write.parent());
    return (*counted)[type.number];
  }

  [[nodiscard]] Error refusal(const std::string& what, std::string_view hint = {}) const {
    const char* preview = options.preview != nullptr ? "" : ", or look at it with --dry-run --stat";
    return {ErrorKind::check_failed, fmt::format("the {} would {}", plan.tool, what),
            fmt::format("nothing was written; check that the input is whole{}{}", preview, hint)};
  }
};

/// Constraints are checked only after all rows are put. If they refuse some, the commit is tried
/// again without those, until they refuse none or leaving out more does not help.
class LoadAttempts {
 public:
  LoadAttempts(Writing& tx, LoadInput& input, const LoadPlan& plan)
      : tx_{tx}, input_{input}, plan_{plan} {}

  LoadOutcome run() {
    for (const auto& [where, rows] : input_.rounded) {
      const auto [type, property] = where;
      const std::string name = type->name + "." + property->name;
      outcome_.warnings[name] = fmt::format(
          "{}: rounded {} to fit {}; the first is on {}", name, counted(rows.count, "value"),
          name_of(property->type.scalar), plan_.origins.place_of(rows.first));
    }
    while (true) {
      Writing::Attempt attempt{tx_};
      if (!try_once()) continue;
      if (!plan_.bad_rows.empty()) report_bad_rows();
      // A dry run has rolled everything back.
      if (outcome_.commit) attempt.keep();
      return std::move(outcome_);
    }
  }

 private:
  void report_bad_rows() {
    const bool has_file = plan_.rejects != nullptr && plan_.rejects->takes_rows();
    if (has_file) plan_.rejects->add(plan_.bad_rows, plan_.origins);
    outcome_.warnings["bad rows"] =
        fmt::format("rejected {}; {}", outcome_.rejected.text(),
                    has_file ? fmt::format("see '{}'", options_.rejects.value_or("").string())
                             : "the first is " + outcome_.rejected.first_rows[0]);
  }

  // False if the constraints have refused rows, which the next attempt leaves out.
  bool try_once() {
    const auto review = plan_.make_review ? plan_.make_review() : nullptr;
    Write write{tx_, options_, plan_.tool, Problems::As::bad_input, options_.from};
    for (const auto& [type, rules] : plan_.types) {
      if (rules.hashes != nullptr) rules.hashes->require_head(write.parent().seq);
    }
    if (plan_.schema_source)
      write.set_schema(*plan_.schema_source, plan_on(write.base(), *plan_.schema_source, "schema"));
    if (review) write.watch(std::bind_front(&ChangeReview::see, review.get()));
    assign_ids(input_, write.base(), !plan_.only_new);
    const PutReport report = put_entities(write, input_, plan_, refusals_);
    const std::optional<Error> breach =
        LoadGuards{tx_, write, plan_, report, review.get()}.breach();
    require_few_bad_rows();

    // Unless it is needed again, the input makes room for the checks.
    if (plan_.lists_faults || !may_be_refused(write.catalog())) input_ = {};
    // Even if bad rows have failed the write, the constraints may have more to tell.
    write.check();
    if (!write.problems().empty() || fails_for_bad_rows()) {
      learn_or_throw(write, report, breach);
      return false;
    }
    outcome_.branch_created = write.created_branch();
    outcome_.catalog = write.base().shared_catalog();
    outcome_.duplicates = report.duplicates;
    for (const auto& [type, counts] : write.runs()) outcome_.counts[type] = counts;
    outcome_.commit = write.finish();
    if (breach && !outcome_.commit) throw RefusedPreview{*breach};
    if (breach) throw Error{*breach};
    return true;
  }

  void require_few_bad_rows() {
    if (!plan_.sets_bad_rows_aside()) return;
    const DeleteLimit limit = options_.max_rejects.value_or(default_max_rejects);
    outcome_.rejected = summary_of(plan_.bad_rows, plan_.origins);
    if (!limit.exceeded_by(outcome_.rejected.rows, plan_.all_rows)) return;
    if (plan_.rejects != nullptr) plan_.rejects->add(plan_.bad_rows, plan_.origins);
    throw TooManyBadRows{
        ErrorKind::check_failed, outcome_.rejected,
        fmt::format(" among {}, more than --max-rejects {}", plan_.all_rows, limit.text()),
        "nothing was written to the store; correct the input, or raise the limit"};
  }

  [[nodiscard]] bool fails_for_bad_rows() const {
    return !plan_.sets_bad_rows_aside() && !plan_.bad_rows.empty();
  }

  [[nodiscard]] bool may_be_refused(const Catalog& catalog) const {
    return std::ranges::any_of(plan_.types, [&](const auto& entry) {
      const Type& type = catalog.at(entry.first);
      return type.kind == Kind::edge || type.constraints.size() > (type.key.empty() ? 0U : 1U);
    });
  }

  void learn_or_throw(Write& write, const PutReport& report, const std::optional<Error>& breach) {
    const bool is_strict = !plan_.sets_bad_rows_aside();
    if (has_rows_set_aside_ && is_strict) throw NeedsAllRows{};
    if (breach && is_strict && plan_.bad_rows.empty()) throw Error{*breach};
    if (plan_.lists_faults) throw write.problems().error();
    const std::size_t known = refusals_.rows.size() + refusals_.edges.size();
    const bool orphans_outside = note_refusals(write);
    // An edge that has lost an end may have its row among those that were set aside.
    if (has_rows_set_aside_ && refusals_.edges.size() > 0) throw NeedsAllRows{};
    if (fails_for_bad_rows()) {
      throw TooManyBadRows{
          ErrorKind::bad_request, summary_of(plan_.bad_rows, plan_.origins), "",
          "nothing was written; correct the rows, or set them aside with --rejects FILE"};
    }
    // Try again only if this attempt found new refusals, and the last ones changed what was put.
    const bool last_ones_helped = !met_before_ || report.refusals_met > *met_before_;
    met_before_ = report.refusals_met;
    if (last_ones_helped && refusals_.rows.size() + refusals_.edges.size() > known) return;
    if (has_rows_set_aside_) throw NeedsAllRows{};
    if (breach) throw Error{*breach};
    Error error = write.problems().error();
    if (orphans_outside) {
      error.other_hints.emplace_back(
          "stored edges end at nodes that the input lacks; give the new edges in the same command");
    }
    throw Error{error};
  }

  // Makes bad rows of those that break a constraint. Returns whether an edge loses an end whose
  // type is not in the input.
  bool note_refusals(Write& write) {
    bool orphans_outside = false;
    write.problems().each([&](const Problems::Entry& problem) {
      const Type* type = write.catalog().find(problem.type_kind, problem.type_name);
      const bool is_orphan = problem.kind == "orphan_edge";
      if (!plan_.types.contains(type->number)) {
        orphans_outside = orphans_outside || is_orphan;
      } else if (problem.line != 0) {
        plan_.bad_rows.add(
            {problem.message, problem.line, is_orphan ? "missing end" : "broken constraint", type});
        refusals_.rows.push_back(problem.line);
      } else if (is_orphan) {
        refusals_.edges.add(entity_key(*type, problem.id), problem.message);
      }
      return true;
    });
    std::ranges::sort(refusals_.rows);
    return orphans_outside;
  }

  Writing& tx_;
  LoadInput& input_;
  const LoadPlan& plan_;
  const LoadOptions& options_ = plan_.options;
  bool has_rows_set_aside_ = input_.has_rows_set_aside();
  Refusals refusals_;
  std::optional<std::uint64_t> met_before_;
  LoadOutcome outcome_;
};

}  // namespace

store::Branch target_branch(Reading& tx, const LoadOptions& options) {
  const bool is_missing = options.from && !tx.find_live_branch(trimmed(options.branch));
  return branch_named(tx, is_missing ? options.from.value_or("") : options.branch);
}

store::CommitRow target_head(Reading& tx, const LoadOptions& options) {
  return tx.commit_at(target_branch(tx, options).head);
}

void require_same_schema(Reading& tx, const LoadOptions& options, const Catalog& read_by) {
  const auto current = tx.catalog_of(target_branch(tx, options));
  if (current.get() == &read_by ||
      (current->source() == read_by.source() &&
       encode_lineages(current->lineages()) == encode_lineages(read_by.lineages()))) {
    return;
  }
  throw Error{ErrorKind::busy, "the schema changed while the input was being read",
              "run the command again"};
}

LoadOutcome commit_entities(Writing& tx, LoadInput& input, const LoadPlan& plan) {
  return LoadAttempts{tx, input, plan}.run();
}

}  // namespace omnigraph
