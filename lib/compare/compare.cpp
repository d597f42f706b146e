#include "lib/compare/compare.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/compare/row_join.hpp"
#include "lib/history/select.hpp"
#include "lib/import/job.hpp"
#include "lib/schema/printer.hpp"
#include "omnigraph/error.hpp"
#include "omnigraph/schema.hpp"
#include "store/base/vector_of.hpp"

namespace omnigraph {
namespace {

using comparing::TablePair;
using importing::Input;
using importing::SurveyedTable;

constexpr std::size_t memory_for_sorting = std::size_t{256} << 20;

const std::string& shown_name(const ComparedFile& file) {
  return file.shown.empty() ? file.path : file.shown;
}

std::vector<Input> compared_inputs(const ComparedFile& file,
                                   const importing::InputOptions& options) {
  std::vector<Input> inputs;
  if (file.path == "/dev/null") return inputs;
  if (file.name.empty()) {
    add_inputs(inputs, {file.path, {}}, tables_at(file.path, options));
  } else {
    const StoredText bytes = StoredText::of(open_input(file.path), shown_name(file));
    add_inputs(inputs, {file.name, {}}, tables_in({file.name, bytes, shown_name(file)}, options));
  }
  return inputs;
}

// A side has a table of each name once. Two lone tables are one type, whatever their names.
std::array<std::vector<SurveyedTable>, 2> compared_tables(const CompareRequest& request) {
  const ImportRequest& reading = request.reading;
  std::array sides{compared_inputs(request.older, reading.input),
                   compared_inputs(request.newer, reading.input)};
  std::array<std::vector<SurveyedTable>, 2> tables;
  for (std::size_t side = 0; side < 2; ++side) {
    for (Input& input : sides.at(side)) {
      input.has_siblings = sides[0].size() > 1 || sides[1].size() > 1;
      SurveyedTable table = importing::open_tables({input}, reading, Catalog{}, nullptr).at(0);
      const std::string name = table.name;
      for (int twin = 2; std::ranges::count(tables.at(side), table.name, &SurveyedTable::name) > 0;
           ++twin)
        table.name = fmt::format("{}_{}", name, twin);
      tables.at(side).push_back(std::move(table));
    }
  }
  if (tables[0].size() == 1 && tables[1].size() == 1) tables[0][0].name = tables[1][0].name;
  return tables;
}

std::vector<TablePair> paired_tables(const std::array<std::vector<SurveyedTable>, 2>& tables,
                                     ImportRequest& reading) {
  std::map<std::string, std::array<const SurveyedTable*, 2>> by_name;
  for (std::size_t side = 0; side < 2; ++side) {
    for (const SurveyedTable& table : tables.at(side)) by_name[table.name].at(side) = &table;
  }
  std::vector<TablePair> pairs;
  for (const auto& [name, sides] : by_name) {
    TablePair pair = comparing::pair_tables(sides[0], sides[1], reading);
    if (!pair.table.is_void()) pairs.push_back(std::move(pair));
  }
  return pairs;
}

std::shared_ptr<const Catalog> catalog_after(const Catalog& old, const std::vector<Type>& types) {
  std::string source = source_with(old, types);
  std::vector<Lineage> lineages = plan_schema(old, source, "schema").lineages;
  return std::make_shared<Catalog>(std::move(source), std::move(lineages));
}

// The plan's types have the columns of both files. These are the types of each file by itself.
std::array<std::shared_ptr<const Catalog>, 2> catalogs_of_sides(const std::vector<TablePair>& pairs,
                                                                const importing::ImportPlan& plan) {
  std::vector<Type> older;
  std::vector<Type> newer;
  for (std::size_t at = 0; at < pairs.size(); ++at) {
    const importing::PlannedTable& draft = plan.tables[at];
    const Type& joint = plan.type_of(draft);
    Type& before = older.emplace_back(joint);
    Type& after = newer.emplace_back(joint);
    before.properties.clear();
    after.properties.clear();
    for (std::size_t column = 0; column < draft.columns.size(); ++column) {
      const importing::PlannedColumn& one = draft.columns[column];
      const Property* property = one.is_property() ? joint.find_property(one.property) : nullptr;
      if (property == nullptr) continue;
      const std::optional<std::string> old_name = pairs[at].older_name(column);
      if (one.is_key && (!old_name || pairs[at].is_dropped(column))) {
        throw Error{ErrorKind::bad_request,
                    fmt::format("only one of the files has the key '{}'", one.name),
                    "name a column that both have, or its new name with --rename OLD=NEW"};
      }
      if (!pairs[at].is_dropped(column)) after.properties.push_back(*property);
      if (!old_name) continue;
      Property& old = before.properties.emplace_back(*property);
      if (*old_name == one.name) continue;
      old.name = fault_of_name(joint.kind, *old_name).empty() ? *old_name : *old_name + "_";
      for (Constraint& key : before.constraints)
        std::ranges::replace(key.names, property->name, old.name);
      after.properties.back().notes.push_back({"rename_from", old.name});
    }
  }
  const auto first = catalog_after(Catalog{}, older);
  return {first, catalog_after(*first, newer)};
}

}  // namespace

void compare_files(const CompareRequest& request, ChangeSink& sink) try {
  ImportRequest reading = request.reading;
  reading.files = {{request.older.path, {}}, {request.newer.path, {}}};
  importing::check_request(reading);
  const std::vector<TablePair> pairs = paired_tables(compared_tables(request), reading);
  Block block{.from_id = shown_name(request.older), .to_id = shown_name(request.newer)};
  if (pairs.empty()) {
    block.catalog = std::make_shared<Catalog>();
    sink.begin_block(block);
    sink.end_block();
    return;
  }
  reading.renames.clear();
  const importing::ImportPlan plan =
      plan_import(vector_of(pairs, &TablePair::table), reading, nullptr);
  const auto [before, after] = catalogs_of_sides(pairs, plan);

  Filter filter = request.filter;
  filter.schema_changes = SchemaChanges::all;
  const Selection selection = select(filter, *after);
  comparing::RowJoin rows{reading.on_duplicate,
                          memory_for_sorting / std::min<std::size_t>(pairs.size(), 64)};
  std::map<TypeNumber, std::uint64_t> repeats;
  for (std::size_t at = 0; at < pairs.size(); ++at) {
    const Type& type = *after->find(Kind::node, pairs[at].table.name);
    if (!selection.has(type)) continue;
    for (const importing::Part& part : pairs[at].table.parts) {
      for (const importing::Remark& remark : part.source->facts().remarks) warn(remark.text);
    }
    rows.add(pairs[at], plan.tables[at], *after, type);
    repeats[type.number] = pairs[at].repeats;
    if (request.on_key) request.on_key(type.name, type.key_names());
  }

  block.catalog = after;
  block.schema_changes = selection.steps(*before, *after, Span::one_commit);
  sink.begin_block(block);
  const auto send = [&](const Change& change) {
    if (selection.wants(change)) sink.change(change);
  };
  for (const auto& [type, count] : rows.join(*after, send)) repeats[type] += count;
  sink.end_block();
  for (const auto& [type, count] : repeats) {
    if (count == 0 || reading.on_duplicate != OnDuplicate::reject) continue;
    warn(
        fmt::format("the key of {} is not unique, so one id may stand for several rows; name a "
                    "longer one, with --key for each column",
                    after->at(type).name));
  }
} catch (Error& error) {
  // The readers speak to an import.
  error.hint = importing::bare_hint(error);
  if (error.hint.find("schema show") != std::string::npos)
    error.hint = "the properties are the columns of the newer file, and its name is the type's";
  throw;
}

}  // namespace omnigraph
