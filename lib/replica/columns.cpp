#include "lib/replica/columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "lib/replica/names.hpp"
#include "lib/schema/widening.hpp"
#include "lib/value/conversion.hpp"
#include "lib/value/value.hpp"
#include "store/base/warning.hpp"

namespace omnigraph::replica {
namespace {

bool is_history(const Table& table) {
  return table.role == Table::Role::history;
}

bool stands_for_property(const Column& column) {
  return column.slot && !column.property.empty();
}

Names names_for_columns(const Dialect& dialect, const Table& table) {
  Names names{dialect};
  for (const char* name : {"_id", "_from", "_to"}) names.reserve(name);
  // PostgreSQL's current table keeps them free too, so that it agrees with its history.
  if (is_history(table) || dialect.marks_own_names) {
    for (const std::string_view name : version_columns) names.reserve(name);
  }
  return names;
}

std::vector<const Property*> column_order(const Dialect& dialect, const Type& type) {
  if (dialect.declared_order) return type.declared_order();
  std::vector<const Property*> order;
  order.reserve(type.properties.size());
  for (const Property& property : type.properties) order.push_back(&property);
  return order;
}

void check_column_count(const Dialect& dialect, const Table& table, const Type& type) {
  const std::size_t own = 1 + (is_history(table) ? version_columns.size() : 0);
  const std::size_t most = dialect.max_columns - own;
  if (table.columns.size() <= most) return;
  const std::size_t ends = type.kind == Kind::edge ? 2 : 0;
  throw Error{ErrorKind::over_limit,
              fmt::format("type '{}' has too many properties for {}: table '{}' would need {} and "
                          "holds at most {}, so '{}' is the first that does not fit",
                          type.name, dialect.product, table.name, table.columns.size() - ends,
                          most - ends, table.columns[most].property),
              "keep some of them in one Json property, or replicate the other types with --type",
              over_limit("replica_columns", most - ends, table.columns.size() - ends).details};
}

/// Finds the property that a column stands for now.
class Heirs {
 public:
  Heirs(const Type& type, Pairing pairing) : type_{type}, pairing_{pairing} {
    for (const Property& property : type.properties) by_slot_[property.slot] = &property;
  }

  /// Null if it was dropped.
  [[nodiscard]] const Property* of(const Column& column) const {
    if (pairing_ == Pairing::by_name) return type_.find_property(column.property);
    Slot slot = column.slot.value_or(0);
    for (const Retyping& retyping : type_.retypings) {
      if (retyping.slot == slot) slot = retyping.successor;
    }
    const auto found = by_slot_.find(slot);
    return found == by_slot_.end() ? nullptr : found->second;
  }

 private:
  const Type& type_;
  Pairing pairing_;
  std::map<Slot, const Property*> by_slot_;
};

// No scalar comes twice in a slot's life, so a column's type tells which retypings it has had.
std::size_t age_of(const Column& column, const Type& type) {
  const auto lacks = [&](const Retyping& retyping) {
    const ValueType next{.scalar = retyping.to, .list = column.type.list};
    return retyping.slot == column.slot && retyping.successor == retyping.slot &&
           retyping.to != column.type.scalar && widening(column.type, next) != Widening::none;
  };
  return static_cast<std::size_t>(std::ranges::find_if(type.retypings, lacks) -
                                  type.retypings.begin());
}

class Reshaping {
 public:
  Reshaping(Database& db, Table& table, const Type& type, Pairing pairing, bool force)
      : db_{db},
        dialect_{db.dialect()},
        table_{table},
        type_{type},
        pairing_{pairing},
        force_{force} {}

  void run() {
    const Heirs heirs{type_, pairing_};
    for (Column& column : table_.columns) {
      if (!stands_for_property(column)) continue;
      const Property* heir = heirs.of(column);
      if (heir != nullptr && !placed_.contains(heir) && carry_values(column, *heir)) {
        placed_.insert(heir);
        column.slot = heir->slot;
        if (dialect_.column_name(column.property) != dialect_.column_name(heir->name))
          renamed_.insert(heir->slot);
        column.property = heir->name;
        continue;
      }
      column.slot.reset();
      if (!is_history(table_)) db_.drop_column(table_, column, force_);
    }
    if (!is_history(table_))
      std::erase_if(table_.columns, [](const Column& column) { return !column.slot; });
    rename_and_add();
  }

 private:
  // False if the column cannot go on with `heir`, since it holds history that does not fit.
  bool carry_values(Column& column, const Property& heir) {
    const ValueType type = plain_type(heir.type);
    const bool same_values =
        pairing_ == Pairing::by_name
            ? type == column.type
            : heir.slot == column.slot && widening(column.type, type) != Widening::none;
    if (!same_values) {
      if (is_history(table_) && has_values(column)) return false;
      db_.retype_column(table_, column, type);
    } else if (must_rewrite(column, type)) {
      // In the current table, a value that would be rounded is one that this block replaces.
      if (!stage(column, type) && is_history(table_)) {
        outgrown_.emplace(heir.slot, column);
        return false;
      }
      db_.retype_column(table_, column, type);
      db_.fill_column(table_, column);
    }
    column.type = type;
    return true;
  }

  [[nodiscard]] bool must_rewrite(const Column& column, const ValueType& type) const {
    return column.type != type &&
           (age_of(column, type_) < type_.retypings.size() || type.scalar == Scalar::json ||
            dialect_.column_type(column.type) != dialect_.column_type(type));
  }

  [[nodiscard]] bool has_values(const Column& column) const {
    return !db_.query(fmt::format("SELECT 1 FROM {} WHERE {} IS NOT NULL LIMIT 1",
                                  db_.qualified(table_.name), sql_name(column.name)))
                .empty();
  }

  // False if a value would be rounded. That one becomes null.
  bool stage(const Column& column, const ValueType& type) {
    const Property old{.name = column.property, .type = column.type};
    const std::size_t age = age_of(column, type_);
    bool exact = true;
    db_.stage_values(table_, column, type, [&](std::string_view json) {
      const auto value = converted_value(type_, age, column.slot.value_or(0),
                                         canonical_value(json, type_.name, old));
      exact = exact && value;
      return value.value_or("");
    });
    return exact;
  }

  void rename_and_add() {
    const std::size_t existing = table_.columns.size();
    for (const Property* property : column_order(dialect_, type_)) {
      if (!placed_.contains(property))
        table_.columns.push_back({{}, property->name, property->slot, plain_type(property->type)});
    }
    check_column_count(dialect_, table_, type_);

    Names names = names_for_columns(dialect_, table_);
    std::vector<Column*> unnamed;
    std::vector<std::string> wanted;
    for (Column& column : table_.columns) {
      if (column.name.empty() || (column.slot && renamed_.contains(*column.slot))) {
        unnamed.push_back(&column);
        wanted.push_back(dialect_.column_name(column.property));
      } else {
        names.take(column.name);
      }
    }
    wanted = names.claim_all(std::move(wanted));
    // By way of a spare name, since two may swap theirs.
    const std::size_t moving = unnamed.size() - (table_.columns.size() - existing);
    for (std::size_t i = 0; i < moving; ++i) rename(*unnamed[i], names.claim("_omnigraph_moving"));
    for (std::size_t i = 0; i < unnamed.size(); ++i)
      i < moving ? rename(*unnamed[i], wanted[i]) : add(*unnamed[i], wanted[i]);
  }

  void alter(const std::string& action) {
    db_.alter(table_, fmt::format("ALTER TABLE {} {}", db_.qualified(table_.name), action), force_);
  }

  void rename(Column& column, const std::string& name) {
    alter(fmt::format("RENAME COLUMN {} TO {}", sql_name(column.name), sql_name(name)));
    column.name = name;
  }

  void add(Column& column, const std::string& name) {
    column.name = name;
    alter(fmt::format("ADD COLUMN {} {}", sql_name(name), dialect_.column_type(column.type)));
    const auto old = outgrown_.find(column.slot.value_or(0));
    if (old == outgrown_.end()) return;
    stage(old->second, column.type);
    db_.fill_column(table_, column);
    warn(fmt::format(
        "an earlier value of {}.{} would be rounded as F64, so column '{}' of table '{}' stays as "
        "it is, and '{}' goes on from it with null for such values",
        type_.name, column.property, old->second.name, table_.name, name));
  }

  Database& db_;
  const Dialect& dialect_;
  Table& table_;
  const Type& type_;
  Pairing pairing_;
  bool force_;
  std::set<const Property*> placed_;  ///< Those that have their column.
  std::set<Slot> renamed_;
  std::map<Slot, Column> outgrown_;  ///< History columns that could not be converted in place.
};

}  // namespace

void lay_out_columns(const Dialect& dialect, Table& table, const Type& type) {
  if (type.kind == Kind::edge) table.columns = {{"_from", {}, from_slot}, {"_to", {}, to_slot}};
  const std::vector<const Property*> order = column_order(dialect, type);
  std::vector<std::string> names;
  names.reserve(order.size());
  for (const Property* property : order) names.push_back(dialect.column_name(property->name));
  names = names_for_columns(dialect, table).claim_all(std::move(names));
  for (std::size_t i = 0; i < order.size(); ++i)
    table.columns.push_back({names[i], order[i]->name, order[i]->slot, plain_type(order[i]->type)});
  check_column_count(dialect, table, type);
}

bool has_shape_of(const Table& table, const Type& type, Pairing pairing) {
  std::size_t matched = 0;
  for (const Column& column : table.columns) {
    if (!stands_for_property(column)) continue;
    const Property* property = type.find_property(column.property);
    if (property == nullptr || plain_type(property->type) != column.type ||
        (pairing == Pairing::by_slot && property->slot != column.slot)) {
      return false;
    }
    ++matched;
  }
  return matched == type.properties.size();
}

void reshape_columns(Database& db, Table& table, const Type& type, Pairing pairing, bool force) {
  Reshaping{db, table, type, pairing, force}.run();
}

}  // namespace omnigraph::replica
