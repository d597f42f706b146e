#include "lib/sql/virtual_table.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>
#include <charconv>
#include <deque>
#include <new>
#include <span>

#include "lib/replica/table.hpp"
#include "lib/text/decimal.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph::sql {
namespace {

using Operator = SearchTerm::Operator;

struct OpenTable : sqlite3_vtab {
  Session* session = nullptr;
  VirtualTable table;
  std::deque<Search> plans;  ///< Without their values. SQLite names one by its place here.
};

struct OpenScan : sqlite3_vtab_cursor {
  std::unique_ptr<TableScan> scan;
  bool ended = true;
};

OpenTable& table_of(sqlite3_vtab_cursor* cursor) {
  return *static_cast<OpenTable*>(cursor->pVtab);
}

// The last column is the rows' key, by which SQLite joins the branches of an OR.
std::string declaration_of(const VirtualTable& table) {
  std::string columns;
  for (const TableColumn& column : table.columns) {
    columns += fmt::format("{} {}{}, ", replica::sql_name(column.name),
                           column.declared_type.empty() ? "BLOB" : column.declared_type,
                           column.hidden ? " HIDDEN" : "");
  }
  return "CREATE TABLE t (" + columns + "\"\x01row\" BLOB HIDDEN PRIMARY KEY) WITHOUT ROWID";
}

int connect_table(sqlite3* db, void* data, int /*count*/, const char* const* /*words*/,
                  sqlite3_vtab** made, char** /*message*/) {
  const NamedTable& named = *static_cast<NamedTable*>(data);
  return guarded(*named.session, [&] {
    auto open = std::make_unique<OpenTable>();
    open->session = named.session;
    open->table = named.make(*named.session);
    if (sqlite3_declare_vtab(db, declaration_of(open->table).c_str()) != SQLITE_OK) {
      throw Error{
          ErrorKind::over_limit,
          fmt::format("SQLite cannot have the table '{}': {}", named.name, sqlite3_errmsg(db)),
          "query 'changes', or use 'omnigraph export'"};
    }
    *made = open.release();
  });
}

std::optional<Operator> operator_for(unsigned char code, ColumnRole role) {
  if (role == ColumnRole::none) return std::nullopt;
  if (code == SQLITE_INDEX_CONSTRAINT_EQ) return Operator::equal;
  if (role != ColumnRole::position && role != ColumnRole::time) return std::nullopt;
  switch (code) {
    case SQLITE_INDEX_CONSTRAINT_GE:
      return Operator::at_least;
    case SQLITE_INDEX_CONSTRAINT_GT:
      return Operator::above;
    case SQLITE_INDEX_CONSTRAINT_LE:
      return Operator::at_most;
    case SQLITE_INDEX_CONSTRAINT_LT:
      return Operator::below;
    default:
      return std::nullopt;
  }
}

// The share of the rows that a comparison is expected to leave.
double share_left_by(const SearchTerm& comparison) {
  if (comparison.role == ColumnRole::argument) return 1;
  if (comparison.op != Operator::equal) return 0.05;
  if (comparison.role == ColumnRole::type) return 0.5;
  return comparison.role == ColumnRole::id || comparison.role == ColumnRole::key ? 1e-6 : 1e-4;
}

// False if the table's argument is not known yet at this place in a join.
bool plan_search(OpenTable& open, sqlite3_index_info& info) {
  const auto role_of = [&](int column) {
    const auto index = static_cast<std::size_t>(column);
    return index < open.table.columns.size() ? open.table.columns[index].role : ColumnRole::none;
  };
  Search plan;
  double rows = open.table.rows;
  for (int i = 0; i < info.nConstraint; ++i) {
    const auto& constraint = info.aConstraint[i];
    const ColumnRole role = role_of(constraint.iColumn);
    const auto op = operator_for(constraint.op, role);
    if (!op || sqlite3_stricmp(sqlite3_vtab_collation(&info, i), "BINARY") != 0) continue;
    if (constraint.usable == 0 && role == ColumnRole::argument) return false;
    if (constraint.usable == 0) continue;
    // A literal has no affinity of its own, so a TEXT column compares it as text.
    sqlite3_value* literal = nullptr;
    plan.comparisons.push_back(
        {role, *op, {}, sqlite3_vtab_rhs_value(&info, i, &literal) == SQLITE_OK});
    info.aConstraintUsage[i].argvIndex = static_cast<int>(plan.comparisons.size());
    info.aConstraintUsage[i].omit = role == ColumnRole::argument ? 1 : 0;
    rows *= share_left_by(plan.comparisons.back());
  }
  if (info.nOrderBy == 1 && role_of(info.aOrderBy->iColumn) == ColumnRole::position) {
    info.orderByConsumed = 1;
    plan.newest_first = info.aOrderBy->desc != 0;
  }
  info.estimatedCost = rows + 1;
  info.estimatedRows = static_cast<sqlite3_int64>(rows + 1);
  info.idxNum = static_cast<int>(open.plans.size());
  open.plans.push_back(std::move(plan));
  return true;
}

int choose_plan(sqlite3_vtab* table, sqlite3_index_info* info) {
  auto& open = *static_cast<OpenTable*>(table);
  bool possible = false;
  const int result = guarded(*open.session, [&] { possible = plan_search(open, *info); });
  return result == SQLITE_OK && !possible ? SQLITE_CONSTRAINT : result;
}

int open_scan(sqlite3_vtab* table, sqlite3_vtab_cursor** made) {
  auto& open = *static_cast<OpenTable*>(table);
  return guarded(*open.session, [&] {
    auto cursor = std::make_unique<OpenScan>();
    cursor->scan = open.table.scan();
    *made = cursor.release();
  });
}

void fill_in(SearchTerm& comparison, sqlite3_value* given) {
  // Converting changes a value, and SQLite goes on using this one.
  const std::unique_ptr<sqlite3_value, void (*)(sqlite3_value*)> value{sqlite3_value_dup(given),
                                                                       sqlite3_value_free};
  if (!value) throw std::bad_alloc{};
  comparison.as_text = comparison.as_text || sqlite3_value_type(given) == SQLITE_TEXT;
  const auto* text = reinterpret_cast<const char*>(sqlite3_value_text(value.get()));
  if (text == nullptr) throw std::bad_alloc{};
  comparison.text.assign(text, static_cast<std::size_t>(sqlite3_value_bytes(value.get())));
  // SQLite 3.53 crashes if it is asked for the numeric type of a copied text.
  double number = 0;
  if (sqlite3_value_type(given) != SQLITE_TEXT) {
    comparison.number = sqlite3_value_double(given);
  } else if (is_json_number(comparison.text) &&
             std::from_chars(text, text + comparison.text.size(), number).ec == std::errc{}) {
    comparison.number = number;
  }
}

int start_scan(sqlite3_vtab_cursor* cursor, int plan, const char* /*plan_text*/, int count,
               sqlite3_value** values) {
  auto& open = *static_cast<OpenScan*>(cursor);
  return guarded(*table_of(cursor).session, [&] {
    open.ended = true;
    Search search = table_of(cursor).plans.at(static_cast<std::size_t>(plan));
    auto comparison = search.comparisons.begin();
    for (sqlite3_value* value : std::span{values, static_cast<std::size_t>(count)}) {
      if (sqlite3_value_type(value) == SQLITE_NULL) return;
      if (sqlite3_value_type(value) == SQLITE_BLOB && comparison->role != ColumnRole::argument) {
        comparison = search.comparisons.erase(comparison);
      } else {
        fill_in(*comparison++, value);
      }
    }
    open.scan->start(search);
    open.ended = !open.scan->next();
  });
}

int advance_scan(sqlite3_vtab_cursor* cursor) {
  auto& open = *static_cast<OpenScan*>(cursor);
  return guarded(*table_of(cursor).session, [&] { open.ended = !open.scan->next(); });
}

struct ResultSetter {
  sqlite3_context* context;

  void operator()(std::monostate /*null*/) const { sqlite3_result_null(context); }
  void operator()(std::int64_t value) const { sqlite3_result_int64(context, value); }
  void operator()(double value) const { sqlite3_result_double(context, value); }
  // A null pointer would be NULL instead of an empty value.
  // NOLINTBEGIN(performance-no-int-to-ptr): SQLITE_TRANSIENT is such a cast.
  void operator()(std::string_view text) const {
    sqlite3_result_text64(context, text.empty() ? "" : text.data(), text.size(), SQLITE_TRANSIENT,
                          SQLITE_UTF8);
  }
  void operator()(store::Blob blob) const {
    sqlite3_result_blob64(context, blob.bytes.empty() ? "" : blob.bytes.data(), blob.bytes.size(),
                          SQLITE_TRANSIENT);
  }
  // NOLINTEND(performance-no-int-to-ptr)
};

int read_column(sqlite3_vtab_cursor* cursor, sqlite3_context* context, int column) {
  TableScan& scan = *static_cast<OpenScan*>(cursor)->scan;
  const auto index = static_cast<std::size_t>(column);
  return guarded(*table_of(cursor).session, [&] {
    if (index == table_of(cursor).table.columns.size()) {
      ResultSetter{context}(store::Blob{scan.row_key()});
    } else {
      std::visit(ResultSetter{context}, scan.value(index));
    }
  });
}

// With no xCreate, a table exists under the name of its module.
constexpr sqlite3_module table_module{
    .xConnect = connect_table,
    .xBestIndex = choose_plan,
    .xDisconnect =
        [](sqlite3_vtab* table) {
          delete static_cast<OpenTable*>(table);
          return SQLITE_OK;
        },
    .xOpen = open_scan,
    .xClose =
        [](sqlite3_vtab_cursor* cursor) {
          delete static_cast<OpenScan*>(cursor);
          return SQLITE_OK;
        },
    .xFilter = start_scan,
    .xNext = advance_scan,
    .xEof =
        [](sqlite3_vtab_cursor* cursor) { return static_cast<OpenScan*>(cursor)->ended ? 1 : 0; },
    .xColumn = read_column};

}  // namespace

const SearchTerm* Search::equal(ColumnRole role) const {
  const auto found = std::ranges::find_if(comparisons, [&](const SearchTerm& one) {
    return one.role == role && one.op == Operator::equal;
  });
  return found == comparisons.end() ? nullptr : &*found;
}

void add_virtual_table(sqlite3* db, NamedTable& table) {
  if (sqlite3_create_module(db, table.name.c_str(), &table_module, &table) != SQLITE_OK)
    throw std::bad_alloc{};
}

}  // namespace omnigraph::sql
