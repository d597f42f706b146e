#include "lib/import/plan/plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/import/plan/keys.hpp"
#include "lib/import/plan/left_out.hpp"
#include "lib/import/plan/planning_steps.hpp"
#include "lib/io/input.hpp"
#include "lib/schema/printer.hpp"
#include "lib/write/schema_checks.hpp"

namespace omnigraph::importing {
namespace {

// The memo lists names between line feeds. Format 2 had slots between commas.
std::string memo_of_untyped(const Type& type) {
  return "import/untyped/" + type.id;
}

// An import makes a column with no values a String until its first values come. The memo tells such
// a property from a String that someone has declared.
void find_untyped(PlannedTable& draft, State& stored) {
  const Type& type = *draft.table.stored;
  const std::string listed = stored.tx().recall(memo_of_untyped(type)).value_or("");
  if (listed.empty() || !type.evolving()) return;
  for (PlannedColumn& column : draft.columns) {
    column.untyped = column.stored != nullptr && column.shapes != 0 &&
                     column.stored->type == ValueType{.nullable = true} &&
                     (listed.find("\n" + column.stored->name + "\n") != std::string::npos ||
                      listed.find(fmt::format(",{},", column.stored->slot)) != std::string::npos) &&
                     !has_value(stored, type, *column.stored);
  }
}

// A row without a key, such as a line of totals, must not decide the types of the columns.
void survey_keyed_rows(PlannedTable& draft) {
  const Key key = draft.places_of(&PlannedColumn::is_key);
  const auto is_always_filled = [&](std::size_t at) {
    const SurveyedColumn& column = draft.columns[at];
    return column.filled == draft.table.sound_rows() && (column.shapes & shape::blank) == 0;
  };
  if (key.empty() || draft.table.kind == Kind::edge || std::ranges::any_of(key, is_always_filled))
    return;
  draft.table = surveyed(
      draft.table, [&](const Part& part, const Row& row) { return !key_hash(part, row, key); });
  for (std::size_t at = 0; at < draft.columns.size(); ++at)
    static_cast<ColumnSurvey&>(draft.columns[at]) = draft.table.columns[at];
}

void tell_of_escaped_nulls(PlannedTable& draft, const Type& type) {
  for (const PlannedColumn& column : draft.columns) {
    if (!column.is_property() || (column.shapes & shape::escaped_null) == 0 ||
        type.find_property(column.property)->type.scalar != Scalar::string) {
      continue;
    }
    draft.rows_stand_alone = false;
    draft.remark(fmt::format(
        "the column '{}' holds \\N, which stays text; --null '\\N' makes it null", column.name));
  }
}

std::shared_ptr<const Catalog> catalog_with(const std::vector<Type>& types, State* stored) {
  std::shared_ptr<const Catalog> old =
      stored == nullptr ? std::make_shared<Catalog>() : stored->shared_catalog();
  if (types.empty()) return old;
  std::string source = source_with(*old, types);
  if (source.size() > max_source_bytes)
    throw over_limit("schema_bytes", max_source_bytes, source.size(),
                     "nothing was written; leave columns out with --omit");
  SchemaPlan plan;
  try {
    plan = stored == nullptr ? plan_schema(*old, source, "schema")
                             : plan_on(*stored, source, "schema");
    require_supported(plan);
  } catch (Error& error) {
    if (error.kind == ErrorKind::bad_request) {
      error.hint =
          "nothing was written; the file needs a change of schema that the type's rules forbid, so "
          "correct the file, or lift the rule with 'schema apply'";
    }
    throw;
  }
  if (plan.steps.empty()) return old;
  return std::make_shared<Catalog>(std::move(source), std::move(plan.lineages));
}

}  // namespace

Key PlannedTable::places_of(const std::function<bool(const PlannedColumn&)>& is_wanted) const {
  Key places;
  for (std::size_t at = 0; at < columns.size(); ++at) {
    if (is_wanted(columns[at])) places.push_back(at);
  }
  return places;
}

ImportPlan plan_import(const std::vector<SurveyedTable>& tables, const ImportRequest& request,
                       State* stored, KeyProof proof) {
  const Catalog none;
  ImportPlan plan{assign_roles(tables, request, stored == nullptr ? none : stored->catalog())};
  find_keys(plan.tables, request, proof);
  std::vector<Type> types;
  for (PlannedTable& draft : plan.tables) {
    const bool is_stored = stored != nullptr && draft.table.stored != nullptr;
    survey_keyed_rows(draft);
    if (is_stored) find_untyped(draft, *stored);
    settle_spellings(draft, request);
    if (is_stored) {
      check_left_out_lines(draft, *stored, request);
      follow_drift(draft, *stored, request);
    } else {
      declare_type(draft);
    }
    if (draft.declaration) types.push_back(*draft.declaration);
  }
  plan.catalog = catalog_with(types, stored);
  for (PlannedTable& draft : plan.tables) tell_of_escaped_nulls(draft, plan.type_of(draft));
  return plan;
}

void remember_untyped(Writing& tx, const PlannedTable& plan, const Type& type) {
  const std::string before = tx.recall(memo_of_untyped(type)).value_or("");
  std::string listed = before;
  for (const PlannedColumn& column : plan.columns) {
    if (!column.is_property() || column.is_key || !column.is_open()) continue;
    const std::string entry = "\n" + column.property + "\n";
    if (column.shapes == 0) listed += entry;
    for (const std::string& old : {entry, fmt::format(",{},", type.slot_of(column.property))}) {
      const std::size_t at = column.untyped ? listed.find(old) : std::string::npos;
      if (at != std::string::npos) listed.erase(at, old.size());
    }
  }
  if (listed != before) tx.remember(memo_of_untyped(type), listed);
}

}  // namespace omnigraph::importing
