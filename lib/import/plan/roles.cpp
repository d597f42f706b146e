#include "lib/import/plan/roles.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/import/plan/names.hpp"
#include "lib/import/plan/settings.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/strings.hpp"
#include "lib/text/suggestions.hpp"

namespace omnigraph::importing {
namespace {

using Role = Column::Role;

void find_end(Table& table, Setting setting, Role role) {
  const char* flag = role == Role::from ? "--src" : "--dst";
  const TypedColumn given = TypedColumn::parse(value_of(table.settings, setting).value_or(""));
  if (table.stored == nullptr && given.type.empty()) {
    throw Error{ErrorKind::usage,
                fmt::format("the new edge type {} needs {} COLUMN:TYPE", table.name, flag),
                "name the column that holds the ids of that end, and their node type"};
  }
  Column* column = given.column.empty() ? nullptr : table.find(given.column);
  // That is what 'export' calls it.
  if (column == nullptr && table.stored != nullptr)
    column = table.find(role == Role::from ? "_from" : "_to");
  if (column == nullptr && table.is_void()) return;
  if (column == nullptr) {
    throw missing_column(
        table, fmt::format("an end of {}", table.name),
        given.column.empty() ? (role == Role::from ? "_from" : "_to") : given.column,
        fmt::format("name its column with {}", flag));
  }
  if (column->role != Role::property) {
    throw Error{ErrorKind::usage,
                fmt::format("{} names the column '{}', which is omitted or the other end", flag,
                            column->name)};
  }
  column->role = role;
}

void name_properties(Table& table) {
  for (Column& column : table.columns) {
    column.property = column.name;
    if (column.role != Role::property || fault_of_name(table.kind, column.name).empty()) continue;
    do {
      column.property += '_';
    } while (std::ranges::count(table.columns, column.property, &Column::name) > 0);
    column.remark = fmt::format("the name '{}' is reserved; the column is called '{}'", column.name,
                                column.property);
  }
}

void find_stored_properties(Table& table) {
  const Type& type = *table.stored;
  std::vector<Column*> columns;
  std::vector<std::string> wanted;
  for (Column& column : table.columns) {
    if (column.role == Role::property) wanted.push_back(columns.emplace_back(&column)->property);
  }
  std::vector<std::string> names;
  names.reserve(type.properties.size());
  for (const Property& property : type.properties) names.push_back(property.name);
  const auto places = pair_names(wanted, names);
  for (std::size_t at = 0; at < columns.size(); ++at) {
    Column& column = *columns[at];
    if (const auto place = places[at]) {
      column.stored = &type.properties[*place];
      column.property = column.stored->name;
    } else if (column.name == "_id" && type.key.empty()) {
      column.role = Role::id;
    }
  }
}

// A rename that has been made is no fault, so the flag may stay in a cron line.
bool take_rename(Table& table, const std::string& old_name, const std::string& new_name) {
  Column* column = table.find(new_name);
  if (table.stored == nullptr || column == nullptr) return false;
  const Property* property = table.stored->find_property(old_name);
  if (property == nullptr) return column->stored != nullptr;
  if (column->stored != property && !column->is_new()) return false;
  // A column that has the old name is then a new one.
  const auto holder = std::ranges::find(table.columns, property, &Column::stored);
  if (holder != table.columns.end()) holder->stored = nullptr;
  if (holder != table.columns.end() && &*holder == column) column->property = column->name;
  column->stored = property;
  if (!table.is_alterable()) column->property = property->name;
  return true;
}

void assign_own_roles(Table& table) {
  for (const std::string& name : values_of(table.settings, Setting::omit)) {
    if (Column* column = table.find(name)) column->role = Role::unused;
  }
  if (table.kind == Kind::edge) {
    find_end(table, Setting::src, Role::from);
    find_end(table, Setting::dst, Role::to);
  } else {
    table.settings.erase(Setting::src);
    table.settings.erase(Setting::dst);
  }
  name_properties(table);
  if (table.stored != nullptr) find_stored_properties(table);
  for (const std::string& argument : values_of(table.settings, Setting::column)) {
    const TypedColumn typed = TypedColumn::parse(argument);
    if (Column* column = table.find(typed.column)) column->declared = typed.value_type();
  }
}

/// Holds the flags that name columns to the tables that there are.
class ColumnFlags {
 public:
  ColumnFlags(std::vector<Table>& tables, const ImportRequest& request, Remarks& remarks)
      : tables_{tables}, request_{request}, remarks_{remarks} {}

  void share_out() {
    for (const std::string& name : values_of(request_.settings, Setting::omit)) {
      if (!name.empty() && !keep_where_found(Setting::omit, name, name))
        unmet("--omit", name, false);
    }
    for (const std::string& argument : values_of(request_.settings, Setting::column)) {
      const std::string name = TypedColumn::parse(argument).column;
      if (!name.empty() && !keep_where_found(Setting::column, argument, name))
        unmet("--column", name, true);
    }
    for (const std::string& name : values_of(request_.settings, Setting::flatten)) {
      const auto has_it = [&](const Table& table) {
        return std::ranges::any_of(table.columns, [&](const Column& column) {
          return folded_name(column.name).starts_with(folded_name(name) + ".");
        });
      };
      if (!name.empty() && std::ranges::none_of(tables_, has_it))
        unmet("--flatten", name + ".*", false);
    }
  }

  void take_renames() {
    for (const auto& [old_name, new_name] : request_.renames) {
      bool taken = false;
      for (Table& table : tables_) taken = take_rename(table, old_name, new_name) || taken;
      if (taken || request_.is_history) continue;
      throw Error{
          ErrorKind::bad_request,
          fmt::format("--rename {0}={1} needs a stored property '{0}' and a new column '{1}'",
                      old_name, new_name),
          "nothing was written; 'omnigraph schema show' lists the properties"};
    }
  }

 private:
  bool keep_where_found(Setting setting, const std::string& argument, const std::string& name) {
    const auto has_it = [&](Table& table) { return table.find(name) != nullptr; };
    if (std::ranges::none_of(tables_, has_it)) return false;
    for (Table& table : tables_) {
      if (!has_it(table) && std::erase(table.settings[setting], argument) > 0 &&
          table.settings[setting].empty()) {
        // The flag is not about this table, whose own note therefore stands.
        table.settings.erase(setting);
        if (table.stored != nullptr)
          table.settings.insert(settings_in(table.stored->notes).extract(setting));
      }
    }
    return true;
  }

  // In a history, the column may come later.
  void unmet(std::string_view flag, const std::string& name, bool fatal) {
    const Table& table = tables_.front();
    if (table.is_void()) return;
    const std::string text = fmt::format("{}: {} has no column '{}'{}", flag, table.files(), name,
                                         did_you_mean(name, table.column_names()));
    if (fatal && !request_.is_history)
      throw Error{ErrorKind::bad_request, text, "nothing was written"};
    remarks_.push_back({fmt::format("{} {}", flag, name), text});
  }

  std::vector<Table>& tables_;
  const ImportRequest& request_;
  Remarks& remarks_;
};

}  // namespace

void assign_roles(std::vector<Table>& tables, const ImportRequest& request, Remarks& remarks) {
  if ((request.settings.contains(Setting::src) || request.settings.contains(Setting::dst)) &&
      std::ranges::count(tables, Kind::edge, &Table::kind) == 0) {
    throw Error{ErrorKind::usage, "--src and --dst are for an edge type", "name it with --edge"};
  }
  ColumnFlags flags{tables, request, remarks};
  flags.share_out();
  for (Table& table : tables) assign_own_roles(table);
  flags.take_renames();
  for (Table& table : tables) {
    for (Column& column : table.columns) {
      if (column.is_new() && column.unnamed && (column.shapes & ~shape::blank) == 0)
        column.role = Role::unused;
      if (column.role == Role::property && !column.remark.empty())
        remarks.push_back({column.remark, fmt::format("{}: {}", table.files(), column.remark)});
    }
  }
}

Error missing_column(const Table& table, std::string_view what, std::string_view name,
                     std::string_view way_on) {
  const std::vector<std::string> names = table.column_names();
  const bool told =
      std::ranges::any_of(std::array{Setting::delimiter, Setting::skip, Setting::header},
                          [&](Setting setting) { return table.settings.contains(setting); });
  return {ErrorKind::bad_request,
          fmt::format("{} has no column '{}', which is {}{}", table.files(), name, what,
                      did_you_mean(name, names)),
          fmt::format("nothing was written; its columns{} are {}; {}",
                      told ? ", by the given or kept --delimiter, --skip or --header," : "",
                      excerpt(joined(names, ", "), 300), way_on)};
}

}  // namespace omnigraph::importing
