#include <fmt/format.h>

#include <algorithm>

#include "lib/import/kept_flags.hpp"
#include "lib/import/plan/planning_steps.hpp"
#include "lib/import/read/column_names.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/strings.hpp"
#include "lib/text/suggestions.hpp"
#include "store/base/vector_of.hpp"

namespace omnigraph::importing {
namespace {

using Role = PlannedColumn::Role;

void find_end(PlannedTable& draft, Setting end, const std::vector<std::string>& nodes,
              const Settings& flags) {
  const SurveyedTable& table = draft.table;
  const bool is_from = end == Setting::src;
  const std::string flag = flag_of(end);
  const char* exported = is_from ? "_from" : "_to";
  const TypedColumn given = end_in(draft.notes, end);
  if (table.stored != nullptr) {
    // A note may name an end by a former name, so only the flag is held to the type.
    const std::string& own = is_from ? table.stored->from_name : table.stored->to_name;
    if (const std::string name = end_in(flags, end).type; !name.empty() && name != own) {
      throw Error{ErrorKind::bad_request,
                  fmt::format("that end of {} is {}, and not {}", table.name, own, name),
                  "the ends of an edge type never change; name a new one with --edge"};
    }
  } else if (given.type.empty()) {
    throw Error{ErrorKind::usage,
                fmt::format("the new edge type {} needs {} COLUMN:TYPE", table.name, flag),
                "name the column that holds the ids of that end, and their node type"};
  } else if (std::ranges::count(nodes, given.type) == 0) {
    throw Error{ErrorKind::bad_request,
                fmt::format("{}: unknown node type '{}'{}", flag, given.type,
                            did_you_mean(given.type, nodes)),
                "import the nodes first, or in the same command"};
  }
  PlannedColumn* column = given.column.empty() ? nullptr : draft.find(given.column);
  if (column == nullptr && table.stored != nullptr) column = draft.find(exported);
  if (column == nullptr && table.is_void()) return;
  if (column == nullptr) {
    throw missing_column(table, "an end of " + table.name,
                         given.column.empty() ? exported : given.column,
                         "name its column with " + flag);
  }
  if (!column->is_property()) {
    throw Error{ErrorKind::usage,
                fmt::format("{} names the column '{}', which is omitted or the other end", flag,
                            column->name)};
  }
  column->role = is_from ? Role::from : Role::to;
}

void name_properties(PlannedTable& draft) {
  std::vector<PlannedColumn*> columns;
  std::vector<std::string> wanted;
  for (PlannedColumn& column : draft.columns) {
    column.property = column.name;
    if (!column.is_property()) continue;
    if (!fault_of_name(draft.table.kind, column.name).empty()) {
      do {
        column.property += '_';
      } while (std::ranges::count(draft.columns, column.property, &SurveyedColumn::name) > 0);
      column.remark = fmt::format("the name '{}' is reserved; the column is called '{}'",
                                  column.name, column.property);
    }
    wanted.push_back(columns.emplace_back(&column)->property);
  }
  const Type* type = draft.table.stored;
  if (type == nullptr) return;
  const auto places = pair_names(wanted, vector_of(type->properties, &Property::name));
  for (std::size_t at = 0; at < columns.size(); ++at) {
    PlannedColumn& column = *columns[at];
    if (const auto place = places[at]) {
      column.stored = &type->properties[*place];
      column.property = column.stored->name;
    } else if (column.name == "_id" && type->key.empty()) {
      column.role = Role::id;
    }
  }
}

// A rename that has been made is no fault, so the flag may stay in a cron line.
bool take_rename(PlannedTable& draft, const std::string& old_name, const std::string& new_name) {
  PlannedColumn* column = draft.find(new_name);
  if (draft.table.stored == nullptr || column == nullptr) return false;
  const Property* property = draft.table.stored->find_property(old_name);
  if (property == nullptr) return column->stored != nullptr;
  if (column->stored != property && !column->is_new()) return false;
  // A column that has the old name is then a new one.
  const auto holder = std::ranges::find(draft.columns, property, &PlannedColumn::stored);
  if (holder != draft.columns.end()) holder->stored = nullptr;
  if (holder != draft.columns.end() && &*holder == column) column->property = column->name;
  column->stored = property;
  if (!draft.table.is_alterable()) column->property = property->name;
  return true;
}

void tell_unmet(PlannedTable& draft, Setting setting, const std::string& name, bool lenient) {
  const SurveyedTable& table = draft.table;
  if (table.is_void()) return;
  const std::string text =
      fmt::format("{}: {} has no column '{}'{}", flag_of(setting), table.files(), name,
                  did_you_mean(name, table.column_names()));
  if (!lenient && (setting == Setting::column || setting == Setting::label))
    throw Error{ErrorKind::bad_request, text, "nothing was written"};
  draft.remarks.push_back({flag_of(setting) + name, text});
}

// Takes each argument of a flag from the tables that lack its column, if another has it.
void share_out(std::vector<PlannedTable>& drafts, const ImportRequest& request, Setting setting) {
  for (const std::string& argument : values_of(request.settings, setting)) {
    const std::string name =
        setting == Setting::column ? TypedColumn::parse(argument).column : argument;
    const auto lacks_it = [&](const PlannedTable& draft) { return !draft.table.find(name); };
    if (name.empty()) continue;
    if (std::ranges::all_of(drafts, lacks_it)) {
      tell_unmet(drafts.front(), setting, name, request.lenient);
      continue;
    }
    for (PlannedTable& draft : drafts) {
      if (!lacks_it(draft)) continue;
      std::erase(draft.notes[setting], argument);
      if (!draft.notes[setting].empty()) continue;
      // The flag is not about this table, whose own note therefore stands.
      draft.notes.erase(setting);
      if (draft.table.stored != nullptr)
        draft.notes.insert(settings_in(draft.table.stored->notes).extract(setting));
    }
  }
}

bool has_columns_under(const SurveyedTable& table, const std::string& key) {
  return std::ranges::any_of(table.columns,
                             [prefix = folded_name(key) + "."](const SurveyedColumn& column) {
                               return folded_name(column.name).starts_with(prefix);
                             });
}

PlannedTable draft_for(const SurveyedTable& table) {
  PlannedTable draft{.table = table, .notes = table.settings};
  draft.columns.reserve(table.columns.size());
  for (const SurveyedColumn& column : table.columns) draft.columns.push_back({column});
  for (const Part& part : table.parts) {
    const TableFacts& facts = part.source->facts();
    if (!facts.header.empty()) draft.notes[Setting::header] = {facts.header};
    if (!facts.records.empty() && table.stored == nullptr)
      draft.notes[Setting::records] = {facts.records};
    draft.remarks.insert(draft.remarks.end(), facts.remarks.begin(), facts.remarks.end());
    if (const RowCount& headers = part.survey.repeated_headers; headers.count > 0) {
      draft.remarks.push_back({"headers", fmt::format("skipped {}; the first is {}",
                                                      counted(headers.count, "repeated header"),
                                                      part.source->text().place(headers.first))});
    }
  }
  return draft;
}

}  // namespace

std::vector<PlannedTable> assign_roles(const std::vector<SurveyedTable>& tables,
                                       const ImportRequest& request, const Catalog& catalog) {
  if ((request.settings.contains(Setting::src) || request.settings.contains(Setting::dst)) &&
      !request.edge && std::ranges::count(tables, Kind::edge, &SurveyedTable::kind) == 0) {
    throw Error{ErrorKind::usage, "--src and --dst are for an edge type", "name it with --edge"};
  }
  std::vector<PlannedTable> drafts;
  std::vector<std::string> nodes;
  for (const Type* type : catalog.change_order()) {
    if (type->kind == Kind::node) nodes.push_back(type->name);
  }
  for (const SurveyedTable& table : tables) {
    drafts.push_back(draft_for(table));
    if (table.kind == Kind::node) nodes.push_back(table.name);
  }
  for (const Setting setting : {Setting::omit, Setting::column, Setting::label})
    share_out(drafts, request, setting);
  for (const std::string& key : values_of(request.settings, Setting::flatten)) {
    const auto has_it = [&](const SurveyedTable& table) { return has_columns_under(table, key); };
    if (!key.empty() && std::ranges::none_of(tables, has_it))
      tell_unmet(drafts.front(), Setting::flatten, key + ".*", request.lenient);
  }

  for (PlannedTable& draft : drafts) {
    for (const std::string& name : values_of(draft.notes, Setting::omit)) {
      if (PlannedColumn* column = draft.find(name)) column->role = Role::unused;
    }
    for (const Setting end : {Setting::src, Setting::dst}) {
      if (draft.table.kind == Kind::edge) find_end(draft, end, nodes, request.settings);
      if (draft.table.kind == Kind::node) draft.notes.erase(end);
    }
    name_properties(draft);
    for (const std::string& argument : values_of(draft.notes, Setting::column)) {
      const TypedColumn typed = TypedColumn::parse(argument);
      if (PlannedColumn* column = draft.find(typed.column)) column->declared = typed.value_type();
    }
  }
  for (const auto& [old_name, new_name] : request.renames) {
    bool taken = request.lenient;
    for (PlannedTable& draft : drafts) taken = take_rename(draft, old_name, new_name) || taken;
    if (taken) continue;
    throw Error{ErrorKind::bad_request,
                fmt::format("--rename {0}={1} needs a stored property '{0}' and a new column '{1}'",
                            old_name, new_name),
                "nothing was written; 'omnigraph schema show' lists the properties"};
  }
  for (PlannedTable& draft : drafts) {
    for (PlannedColumn& column : draft.columns) {
      if (column.is_new() && column.unnamed && (column.shapes & ~shape::blank) == 0)
        column.role = Role::unused;
      if (column.is_property() && !column.remark.empty()) draft.remark(column.remark);
    }
    const auto label = value_of(draft.notes, Setting::label);
    if (const PlannedColumn* column = label && !label->empty() ? draft.find(*label) : nullptr)
      draft.notes[Setting::label] = {column->property};
  }
  return drafts;
}

Error missing_column(const SurveyedTable& table, std::string_view what, std::string_view name,
                     std::string_view hint) {
  const std::vector<std::string> names = table.column_names();
  const bool told =
      std::ranges::any_of(std::array{Setting::delimiter, Setting::skip, Setting::header},
                          [&](Setting setting) { return table.settings.contains(setting); });
  return {ErrorKind::bad_request,
          fmt::format("{} has no column '{}', which is {}{}", table.files(), name, what,
                      did_you_mean(name, names)),
          fmt::format("nothing was written; its columns{} are {}; {}",
                      told ? ", by the given or kept --delimiter, --skip or --header," : "",
                      excerpt(joined(names, ", "), 300), hint)};
}

}  // namespace omnigraph::importing
