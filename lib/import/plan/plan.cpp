#include "lib/import/plan/plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/import/plan/keys.hpp"
#include "lib/import/plan/settings.hpp"
#include "lib/import/plan/steps.hpp"
#include "lib/import/row_reader.hpp"
#include "lib/io/input.hpp"
#include "lib/schema/printer.hpp"
#include "lib/text/strings.hpp"
#include "lib/write/schema_checks.hpp"

namespace omnigraph::importing {
namespace {

// The memo lists names between line feeds. Format 2 had slots between commas.
std::string memo_of_untyped(const Type& type) {
  return "import/untyped/" + type.id;
}

// A column without values is a String for the time being, unlike one that a person has declared.
void find_untyped(TablePlan& draft, const Stored& stored) {
  const Type& type = *draft.table.stored;
  const std::string listed = stored.tx.recall(memo_of_untyped(type)).value_or("");
  if (listed.empty() || !type.evolving()) return;
  for (ColumnPlan& column : draft.columns) {
    column.untyped = column.stored != nullptr && column.shapes != 0 &&
                     column.stored->type == ValueType{.nullable = true} &&
                     (listed.find("\n" + column.stored->name + "\n") != std::string::npos ||
                      listed.find(fmt::format(",{},", column.stored->slot)) != std::string::npos) &&
                     !has_value(stored.state, type, *column.stored);
  }
}

// A row without a key, such as a line of totals, must not decide the types of the columns.
void survey_keyed_rows(TablePlan& draft) {
  Key key;
  for (std::size_t at = 0; at < draft.columns.size(); ++at) {
    const ColumnPlan& column = draft.columns[at];
    if (!column.is_key) continue;
    if (column.filled == draft.table.sound_rows() && (column.shapes & shape::blank) == 0) return;
    key.push_back(at);
  }
  if (key.empty() || draft.table.kind == Kind::edge) return;
  draft.table = surveyed(
      draft.table, [&](const Part& part, const Row& row) { return !key_hash(part, row, key); });
  for (std::size_t at = 0; at < draft.columns.size(); ++at)
    static_cast<Values&>(draft.columns[at]) = draft.table.columns[at];
}

// Any line of the right width reads as text, so only a value of another type tells a row.
bool has_typed_value(const Type& type, const Fields& fields) {
  return std::ranges::any_of(type.properties, [&](const Property& one) {
    const Scalar scalar = one.type.scalar;
    return scalar != Scalar::string && scalar != Scalar::json && !fields[one.slot].empty();
  });
}

bool has_equal_entity(State& stored, const Type& type, Image image) {
  for (State::Scan scan{stored, type}; scan.next();) {
    if (scan.image() == image) return true;
  }
  return false;
}

// On a night when its title or its totals are missing, --skip or --skip-last takes a row.
void question_left_out(TablePlan& draft, const Part& part, const Piece& lines, State& stored) {
  const SurveyedTable& table = draft.table;
  const Type& type = *table.stored;
  const std::vector<Piece>& pieces = part.source->pieces();
  const bool is_top = pieces.empty() ? lines.begin == 0 : lines.begin < pieces[0].begin;
  const Setting setting = is_top ? Setting::skip : Setting::skip_last;
  const char* flag = is_top ? "--skip" : "--skip-last";
  const auto count = value_of(table.settings, setting);
  // Whoever changes the flag may mean to be rid of that row.
  if (!count || (type.evolving() && count != value_of(settings_in(type.notes), setting))) return;

  RowReader reader{draft, table.place_of(part), stored.catalog(), type};
  RowSource::Cursor cursor{*part.source};
  cursor.go_to(lines);
  Sightings rows;
  while (const Row* row = cursor.next()) {
    if (!row->is_sound()) continue;
    if (!reader.identify(*row) && !reader.id.empty() && stored.contains(type, reader.id)) {
      throw part.source->text().fault(
          row->offset,
          fmt::format("{} leaves this line out, but it has the key of {} '{}'", flag, type.name,
                      reader.id),
          fmt::format("say how many lines are no rows, as in {} 0", flag));
    }
    if (type.key.empty() && !reader.read(*row) && reader.id.empty() &&
        has_equal_entity(stored, type, reader.image)) {
      throw part.source->text().fault(
          row->offset,
          fmt::format("{} leaves this line out, but it is a stored row of {}", flag, type.name),
          fmt::format("say how many lines are no rows, as in {} 0", flag));
    }
    // Totals would look like a row each night.
    if (is_top && !reader.read(*row) && has_typed_value(type, reader.fields()))
      rows.add({1, row->offset});
  }
  if (rows.count == 0) return;
  draft.remarks.push_back(
      {"skipped", fmt::format("{} leaves out what looks like {}; the first is {}", flag,
                              counted(rows.count, "row"), part.source->text().place(rows.first))});
}

// Totals that come one night are no new entity. Those that are stored as one go on.
void question_totals(const TablePlan& draft, const Part& part, State& stored) {
  const Type& type = *draft.table.stored;
  const auto& totals = part.source->facts().totals;
  if (!totals || type.key.empty()) return;
  RowReader reader{draft, draft.table.place_of(part), stored.catalog(), type};
  RowSource::Cursor cursor{*part.source};
  cursor.go_to(totals->row);
  const Row* row = cursor.next();
  if (row == nullptr || reader.identify(*row) || !stored.contains(type, reader.id))
    throw Error{totals->error};
}

void tell_of_escaped_nulls(TablePlan& draft, const Type& type) {
  for (const ColumnPlan& column : draft.columns) {
    if (!column.is_property() || (column.shapes & shape::escaped_null) == 0 ||
        type.find_property(column.property)->type.scalar != Scalar::string) {
      continue;
    }
    draft.rows_stand_alone = false;
    draft.remarks.push_back(
        {"\\N " + column.name,
         fmt::format("{}: the column '{}' holds \\N, which stays text; --null '\\N' makes it null",
                     draft.table.files(), column.name)});
  }
}

std::shared_ptr<const Catalog> catalog_with(const std::vector<Type>& types, const Stored* stored) {
  std::shared_ptr<const Catalog> old =
      stored == nullptr ? std::make_shared<Catalog>() : stored->state.shared_catalog();
  if (types.empty()) return old;
  std::string source = source_with(*old, types);
  if (source.size() > max_source_bytes)
    throw over_limit("schema_bytes", max_source_bytes, source.size(),
                     "nothing was written; leave columns out with --omit");
  SchemaPlan plan;
  try {
    plan = stored == nullptr ? plan_schema(*old, source, "schema")
                             : plan_on(stored->state, source, "schema", DropMode::soft);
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

Plan plan_import(const std::vector<SurveyedTable>& tables, const ImportRequest& request,
                 const Stored* stored, KeyProof proof) {
  const Catalog none;
  Plan plan{assign_roles(tables, request, stored == nullptr ? none : stored->state.catalog())};
  find_keys(plan.tables, request, proof);
  std::vector<Type> types;
  for (TablePlan& draft : plan.tables) {
    const bool is_stored = stored != nullptr && draft.table.stored != nullptr;
    survey_keyed_rows(draft);
    if (is_stored) find_untyped(draft, *stored);
    settle_spellings(draft, request);
    if (is_stored) {
      for (const Part& part : draft.table.parts) {
        for (const Piece& lines : part.source->left_out())
          question_left_out(draft, part, lines, stored->state);
        question_totals(draft, part, stored->state);
      }
      follow_drift(draft, stored->state, request);
    } else {
      declare_type(draft);
    }
    if (draft.declaration) types.push_back(*draft.declaration);
  }
  plan.catalog = catalog_with(types, stored);
  for (TablePlan& draft : plan.tables) tell_of_escaped_nulls(draft, plan.type_of(draft));
  return plan;
}

void remember_untyped(Writing& tx, const TablePlan& plan, const Type& type) {
  const std::string before = tx.recall(memo_of_untyped(type)).value_or("");
  std::string listed = before;
  for (const ColumnPlan& column : plan.columns) {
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
