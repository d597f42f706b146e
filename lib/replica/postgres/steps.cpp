#include "lib/replica/postgres/steps.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/replica/postgres/dialect.hpp"
#include "lib/text/strings.hpp"

namespace omnigraph::postgres {
namespace {

using replica::sql_name;

constexpr std::string_view converted_values = "pg_temp._omnigraph_values";
// A table has this many in its life, since a dropped column keeps its number.
constexpr std::size_t column_numbers = 1600;

}  // namespace

std::string TableSteps::oid() const {
  return replica::sql_text(name_) + "::regclass";
}

std::string_view TableSteps::version_column() const {
  return table_.role == replica::Table::Role::history ? "t._commit_from" : "''";
}

void TableSteps::alter(const std::string& sql) {
  try {
    connection_.run(sql);
  } catch (const ServerError& error) {
    throw error.reworded(fmt::format("{} (in a step of type '{}')", error.what(), table_.type_name),
                         error.hint);
  }
}

// One statement writes the table once, however many columns it changes.
void TableSteps::alter_columns(const std::vector<std::string>& actions) {
  if (!actions.empty()) alter(fmt::format("ALTER TABLE {} {}", name_, joined(actions, ", ")));
}

// In pages, since a session can read or copy but not both. Their size follows the values'.
void TableSteps::for_each_page(std::span<const replica::Column> columns, const PageVisitor& visit) {
  std::string values;
  std::vector<std::string> tests;
  tests.reserve(columns.size());
  for (const replica::Column& column : columns) {
    values += fmt::format(", to_json(t.{})", sql_name(column.name));
    tests.push_back(fmt::format("t.{} IS NOT NULL", sql_name(column.name)));
  }
  connection_.run(fmt::format("DECLARE pages CURSOR FOR SELECT _id, {}{} FROM {} AS t WHERE {}",
                              version_column(), values, name_, joined(tests, " OR ")));
  for (std::size_t page = 16;;) {
    const Connection::Rows rows = connection_.run(fmt::format("FETCH {} FROM pages", page));
    if (rows.empty()) break;
    visit(rows);
    std::size_t bytes = 0;
    for (const auto& row : rows) {
      for (const std::string& value : row) bytes += value.size() + 8;
    }
    page = std::clamp<std::size_t>(rows.size() * (1U << 20U) / bytes, 1, page * 4);
  }
  connection_.run("CLOSE pages");
}

void TableSteps::scan_values(std::span<const replica::Column> columns,
                             const replica::Replica::ValueVisitor& visit) {
  for_each_page(columns, [&](const Connection::Rows& rows) {
    for (const auto& row : rows) {
      for (std::size_t i = 0; i < columns.size(); ++i) {
        if (!row[i + 2].empty()) visit(i, readable_json(row[i + 2], columns[i].type));
      }
    }
  });
}

void TableSteps::stage_conversions(const replica::ColumnPlan& plan) {
  std::vector<replica::Column> sources;
  sources.reserve(plan.conversions.size());
  std::string declared;
  for (const auto& conversion : plan.conversions) {
    declared += fmt::format(", v{} {}", sources.size(), dialect().column_type(conversion.to.type));
    sources.push_back(conversion.from);
  }
  connection_.run(
      fmt::format("CREATE TEMP TABLE {} (id text, version text{})", converted_values, declared));
  CopyText text;
  for_each_page(sources, [&](const Connection::Rows& rows) {
    std::string lines;
    for (const auto& row : rows) {
      text.append_text(lines, row[0]);
      text.append_text(lines += '\t', row[1]);
      for (std::size_t i = 0; i < sources.size(); ++i) {
        const auto& [from, to, convert] = plan.conversions[i];
        text.append_value(lines += '\t', convert(readable_json(row[i + 2], from.type)), to.type);
      }
      lines += '\n';
    }
    connection_.begin_copy(fmt::format("COPY {} FROM STDIN", converted_values));
    connection_.copy(lines);
    connection_.end_copy();
  });
  connection_.run(fmt::format("ANALYZE {} (id)", converted_values));
}

void TableSteps::drop_columns(const replica::ColumnPlan& plan) {
  std::vector<std::string> names;
  std::vector<std::string> blanks;
  std::vector<std::string> drops;
  for (const replica::Column& column : plan.dropped) {
    names.push_back(replica::sql_text(column.name));
    drops.push_back("DROP COLUMN " + sql_name(column.name));
    // A drop only hides the values. A change of type writes the table again without them.
    if (plan.erases)
      blanks.push_back(fmt::format("ALTER {} TYPE boolean USING NULL", sql_name(column.name)));
  }
  // The server would drop these with the column, and say nothing.
  const Connection::Rows bound = connection_.run(fmt::format(
      "SELECT attname, pg_describe_object(classid, objid, 0) FROM pg_depend JOIN pg_attribute"
      " ON (attrelid, attnum) = (refobjid, refobjsubid) WHERE refobjid = {}"
      " AND refclassid = 'pg_class'::regclass AND attname IN ({}) AND deptype = 'a'"
      " AND classid IN ('pg_class'::regclass, 'pg_constraint'::regclass)",
      oid(), joined(names, ", ")));
  if (!bound.empty()) {
    throw Error{ErrorKind::conflict,
                fmt::format("cannot drop column '{}' of the replica's table for type '{}': {} "
                            "depends on it",
                            bound[0][0], table_.type_name, bound[0][1]),
                "drop or change what stands in the way, and run it again"};
  }
  alter_columns(blanks);
  alter_columns(drops);
}

void TableSteps::rename_columns(const replica::ColumnPlan& plan) {
  const auto renaming = [&](const std::string& from, const std::string& to) {
    return fmt::format("ALTER TABLE {} RENAME {} TO {};", name_, sql_name(from), sql_name(to));
  };
  std::string first;
  std::string then;
  for (const auto& [from, spare, to] : plan.renamed) {
    first += renaming(from, spare);
    then += renaming(spare, to);
  }
  if (!first.empty()) alter(first + then);
}

void TableSteps::require_free_to_remake() {
  const Connection::Rows bound = connection_.run(fmt::format(
      R"(SELECT pg_describe_object(classid, objid, 0) FROM pg_depend
         WHERE refclassid = 'pg_class'::regclass AND refobjid = {0} AND deptype IN ('a', 'n')
           AND (classid, objid) NOT IN (
             SELECT 'pg_class'::regclass::oid, indexrelid FROM pg_index WHERE indrelid = {0}
             UNION ALL SELECT tableoid, oid FROM pg_constraint WHERE conrelid = {0}
             UNION ALL SELECT tableoid, oid FROM pg_attrdef WHERE adrelid = {0})
         UNION ALL SELECT 'its row security' FROM pg_class WHERE oid = {0} AND relrowsecurity
         UNION ALL SELECT 'a grant on column ' || attname FROM pg_attribute
           WHERE attrelid = {0} AND attacl IS NOT NULL AND NOT attisdropped)",
      oid()));
  if (bound.empty()) return;
  throw Error{ErrorKind::conflict,
              fmt::format("table '{}' has used up PostgreSQL's {} column numbers and must be made "
                          "anew, but {} depends on it",
                          table_.name, column_numbers, bound[0][0]),
              "drop that, run the consumer, and then make it again"};
}

// A copy numbers its columns from 1 again. It gets the table's indexes, constraints and grants.
void TableSteps::remake() {
  require_free_to_remake();
  const Connection::Rows statements = connection_.run(fmt::format(
      R"(SELECT sql FROM (
         SELECT CASE contype WHEN 'f' THEN 3 ELSE 1 END,
                format('ALTER TABLE %s ADD CONSTRAINT %I %s', {0}, conname, pg_get_constraintdef(oid))
           FROM pg_constraint WHERE conrelid = {0} AND contype != 'n'
         UNION ALL SELECT 2, pg_get_indexdef(indexrelid) FROM pg_index WHERE indrelid = {0}
           AND indexrelid NOT IN (SELECT conindid FROM pg_constraint
                                  WHERE conrelid = {0} AND contype != 'f')
         UNION ALL SELECT 4, format('ALTER TABLE %s OWNER TO %s, REPLICA IDENTITY %s;'
                                    'COMMENT ON TABLE %1$s IS %4$L', {0}, relowner::regrole,
                                    CASE relreplident WHEN 'f' THEN 'FULL' ELSE 'DEFAULT' END,
                                    obj_description(oid, 'pg_class'))
           FROM pg_class WHERE oid = {0}
         UNION ALL SELECT 5, format('GRANT %s ON %s TO %s %s', privilege_type, {0},
                                    CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
                                    CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END)
           FROM pg_class, aclexplode(relacl) WHERE oid = {0}) AS s (turn, sql) ORDER BY turn)",
      oid()));
  const std::string copy =
      name_.substr(0, name_.size() - sql_name(table_.name).size()) + "_omnigraph_remade";
  alter(fmt::format(
      "LOCK {1}; CREATE TABLE {0} (LIKE {1} INCLUDING DEFAULTS INCLUDING COMMENTS INCLUDING "
      "STORAGE){2};"
      "INSERT INTO {0} SELECT * FROM {1}; DROP TABLE {1}; ALTER TABLE {0} RENAME TO {3}",
      copy, name_, table_.role == replica::Table::Role::current ? dialect().table_options : "",
      sql_name(table_.name)));
  // Default privileges may have given the copy what the user had taken from the table.
  for (const auto& row : connection_.run(fmt::format(
           "SELECT DISTINCT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END"
           " FROM pg_class, aclexplode(relacl) WHERE oid = {} AND grantee != relowner",
           oid()))) {
    alter(fmt::format("REVOKE ALL ON {} FROM {}", name_, row[0]));
  }
  for (const auto& row : statements) alter(row[0]);
}

void TableSteps::reshape(const replica::ColumnPlan& plan) {
  if (!plan.conversions.empty()) stage_conversions(plan);
  if (!plan.dropped.empty()) drop_columns(plan);
  rename_columns(plan);
  if (!plan.added.empty() &&
      !connection_
           .run(fmt::format("SELECT 1 FROM pg_class WHERE oid = {} AND relnatts > {}", oid(),
                            column_numbers - plan.added.size()))
           .empty()) {
    remake();
  }
  std::vector<std::string> actions;
  actions.reserve(plan.retyped.size() + plan.added.size());
  for (const replica::Column& column : plan.retyped) {
    actions.push_back(fmt::format("ALTER {} TYPE {} USING NULL", sql_name(column.name),
                                  dialect().column_type(column.type)));
  }
  for (const replica::Column& column : plan.added) {
    actions.push_back(
        fmt::format("ADD {} {}", sql_name(column.name), dialect().column_type(column.type)));
  }
  alter_columns(actions);
  if (plan.conversions.empty()) return;

  std::vector<std::string> fills;
  fills.reserve(plan.conversions.size());
  for (const auto& conversion : plan.conversions)
    fills.push_back(fmt::format("{} = s.v{}", sql_name(conversion.to.name), fills.size()));
  alter(
      fmt::format("UPDATE {0} AS t SET {1} FROM {2} AS s WHERE s.id = t._id AND s.version = {3}; "
                  "DROP TABLE {2}",
                  name_, joined(fills, ", "), converted_values, version_column()));
}

}  // namespace omnigraph::postgres
