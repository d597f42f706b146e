#include "lib/load/load_commit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "lib/load/load_put.hpp"
#include "lib/value/entity_key.hpp"

namespace omnigraph {
namespace {

constexpr std::uint64_t fewest_guarded_entities = 10;

/// Holds the changes of one attempt to the limits of a plan.
class LoadGuards {
 public:
  LoadGuards(Writing& tx, Write& write, const LoadPlan& plan, const PutReport& report,
             bool previewing)
      : tx_{tx}, write_{write}, plan_{plan}, report_{report}, previewing_{previewing} {}

  std::optional<Error> breach() {
    Counts all;
    const std::vector<store::Run>& runs = write_.runs();
    if (auto error = plan_.review == nullptr ? std::nullopt : plan_.review->verdict()) return error;
    for (const auto& [type, counts] : runs) {
      all += counts;
      if (auto error = breach_in(write_.base().catalog().at(type), counts)) return error;
    }
    if (auto error = over_count(plan_.max_deletes, "delete", all.deletes)) return error;
    if (auto error = over_count(plan_.max_changes, "change", all.total())) return error;
    if (!plan_.nameless_row || all.deletes == 0) return std::nullopt;
    return Error{ErrorKind::bad_request,
                 fmt::format("{} is not JSON, and may stand for an entity that would be deleted",
                             plan_.bad_rows->origins().place_of(*plan_.nameless_row)),
                 "nothing was written; correct or remove that line, or use --mode merge"};
  }

 private:
  std::optional<Error> breach_in(const Type& type, const Counts& counts) {
    if (auto error = over_share(plan_.max_deletes, "delete", counts.deletes, type, counts))
      return error;
    if (auto error = over_share(plan_.max_changes, "change", counts.total(), type, counts))
      return error;
    if (!plan_.keep_half || counts.deletes == 0) return std::nullopt;
    const std::uint64_t stored = stored_count(type, counts);
    const std::uint64_t explained =
        plan_.review == nullptr ? 0 : plan_.review->explained_deletes(type.number);
    if (stored < fewest_guarded_entities || (counts.deletes - explained) * 2 <= stored)
      return std::nullopt;
    return refusal(fmt::format("delete {} of the {} entities of {}, which is over half",
                               counts.deletes, stored, type.name),
                   "; --max-deletes 100% allows it");
  }

  // The first rows of a type are no share of anything.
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
    if (plan_.types.at(type.number).replace)
      return report_.survivors.at(type.number) + counts.deletes;
    if (!counted_) counted_ = count_entities(tx_, write_.parent());
    return (*counted_)[type.number];
  }

  [[nodiscard]] Error refusal(const std::string& what, std::string_view way_on = {}) const {
    return {ErrorKind::check_failed, fmt::format("the {} would {}", plan_.tool, what),
            fmt::format("nothing was written; check that the input is whole{}{}",
                        previewing_ ? "" : ", or look at it with --dry-run --stat", way_on)};
  }

  Writing& tx_;
  Write& write_;
  const LoadPlan& plan_;
  const PutReport& report_;
  bool previewing_;
  std::optional<std::map<TypeNumber, std::uint64_t>> counted_;
};

/// Constraints speak only when all is put. So a commit that may leave rows out is tried again
/// without those that they refused, until they refuse none or leaving out more does not help.
class LoadAttempts {
 public:
  LoadAttempts(Writing& tx, const WriteOptions& options, LoadInput& input, const LoadPlan& plan)
      : tx_{tx}, options_{options}, input_{input}, plan_{plan}, bad_{plan.bad_rows} {}

  LoadOutcome run() {
    while (true) {
      Writing::Attempt attempt{tx_};
      std::optional<LoadOutcome> outcome = try_once();
      if (!outcome) continue;
      if (bad_ != nullptr) bad_->write_out();
      // A dry run has rolled everything back.
      if (outcome->commit) attempt.keep();
      return std::move(*outcome);
    }
  }

 private:
  std::optional<LoadOutcome> try_once() {
    // These outlive the Write, whose second thread reports to them.
    Refusals found;
    std::optional<BadRows> refused_rows;
    if (bad_ != nullptr) refused_rows.emplace(bad_->origins(), BadRows::Policy{});
    std::atomic<bool> has_problems = false;
    std::atomic<bool> orphans_outside = false;
    Write write{tx_, options_, plan_.tool, Problems::As::bad_input, plan_.from};
    if (plan_.schema_source)
      write.set_schema(*plan_.schema_source, write.plan_schema(*plan_.schema_source, "schema"));
    assign_ids(input_, write.base(), !plan_.only_new);
    write.problems().watch([&](const Problem& problem) {
      has_problems = true;
      if (problem.kind == "orphan_edge" && !plan_.types.contains(problem.type->number))
        orphans_outside = true;
      if (refused_rows) note(problem, found, *refused_rows);
    });
    if (ChangeReview* review = plan_.review) {
      review->begin();
      write.watch([=](const Change& change, std::uint64_t number) { review->see(change, number); });
    }

    const PutReport report = put_entities(write, input_, plan_, refusals_);
    const std::optional<Error> breach =
        LoadGuards{tx_, write, plan_, report, options_.preview != nullptr}.breach();
    LoadOutcome outcome{.branch_created = write.created_branch(),
                        .catalog = write.base().shared_catalog(),
                        .equal_duplicates = report.equal_duplicates,
                        .lost_duplicates = report.lost_duplicates};
    for (const auto& [type, counts] : write.runs()) outcome.counts[type] = counts;

    if (bad_ != nullptr) bad_->require_few(plan_.all_rows);
    // The write is lost already, but the constraints may have more to tell in the same breath.
    const bool doomed = fails_for_bad_rows();
    if (doomed) write.problems().add({"the input has bad rows"});
    // Unless it is needed again, the input makes room for the checks.
    if (bad_ == nullptr || !may_be_refused(*outcome.catalog)) input_ = LoadInput{*outcome.catalog};
    try {
      outcome.commit = write.finish();
    } catch (const Error& error) {
      if (!has_problems || error.kind != ErrorKind::bad_request) throw;
      // A row that was set aside may be at fault too, as an edge is that has lost an end.
      if (report.has_rows_set_aside &&
          (bad_ == nullptr || !bad_->allowed() || found.edges.size() > 0))
        throw NeedsAllRows{};
      if (refused_rows) bad_->absorb(*refused_rows);
      if (breach && !doomed && (bad_ == nullptr || !bad_->allowed())) throw Error{*breach};
      if (fails_for_bad_rows()) bad_->require_none();
      if (learn(std::move(found), report)) return std::nullopt;
      if (report.has_rows_set_aside) throw NeedsAllRows{};
      Error refusal = breach.value_or(error);
      if (!breach && orphans_outside) {
        refusal.other_hints.emplace_back(
            "stored edges end at nodes that the input lacks; give the new edges in the same "
            "command");
      }
      throw Error{refusal};
    }
    if (breach && !outcome.commit) throw RefusedPreview{*breach};
    if (breach) throw Error{*breach};
    return outcome;
  }

  [[nodiscard]] bool fails_for_bad_rows() const {
    return bad_ != nullptr && !bad_->allowed() && !bad_->empty();
  }

  [[nodiscard]] bool may_be_refused(const Catalog& catalog) const {
    return std::ranges::any_of(plan_.types, [&](const auto& entry) {
      const Type& type = catalog.at(entry.first);
      return type.kind == Kind::edge || type.constraints.size() > (type.key.empty() ? 0U : 1U);
    });
  }

  void note(const Problem& problem, Refusals& found, BadRows& rows) const {
    if (problem.type == nullptr || !plan_.types.contains(problem.type->number)) return;
    const bool orphan = problem.kind == "orphan_edge";
    if (problem.line != 0) {
      rows.add(problem.line, problem.type->name, orphan ? "missing end" : "broken constraint",
               problem.message);
      found.rows.push_back(problem.line);
    } else if (orphan) {
      found.edges.add(entity_key(*problem.type, problem.id), problem.message);
    }
  }

  // False if another attempt would put the same.
  bool learn(Refusals&& found, const PutReport& report) {
    const bool last_lesson_helped = !met_before_ || report.refusals_met > *met_before_;
    if (!last_lesson_helped || (found.rows.empty() && found.edges.size() == 0)) return false;
    met_before_ = report.refusals_met;
    refusals_.rows.insert(refusals_.rows.end(), found.rows.begin(), found.rows.end());
    std::ranges::sort(refusals_.rows);
    refusals_.edges.absorb(std::move(found.edges));
    return true;
  }

  Writing& tx_;
  const WriteOptions& options_;
  LoadInput& input_;
  const LoadPlan& plan_;
  BadRows* bad_;
  Refusals refusals_;
  std::optional<std::uint64_t> met_before_;
};

}  // namespace

void require_same_schema(Graph& graph, std::string_view branch,
                         const std::optional<std::string>& from, const Catalog& read_by) {
  const auto current = target_catalog(graph, branch, from);
  if (current.get() == &read_by ||
      (current->source() == read_by.source() &&
       encode_lineages(current->lineages()) == encode_lineages(read_by.lineages()))) {
    return;
  }
  throw Error{ErrorKind::busy, "the schema changed while the input was being read",
              "run the command again"};
}

LoadOutcome commit_entities(Writing& tx, const WriteOptions& options, LoadInput& input,
                            const LoadPlan& plan) {
  return LoadAttempts{tx, options, input, plan}.run();
}

}  // namespace omnigraph
