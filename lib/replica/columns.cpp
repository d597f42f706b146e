#include "lib/replica/columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include "lib/replica/names.hpp"
#include "lib/schema/widening.hpp"
#include "lib/text/strings.hpp"
#include "lib/value/conversion.hpp"
#include "lib/value/value.hpp"
#include "omnigraph/error.hpp"
#include "store/base/vector_of.hpp"

namespace omnigraph::replica {
namespace {

bool is_history(const Table& table) {
  return table.role == Table::Role::history;
}

bool stands_for_property(const Column& column) {
  return column.slot && !column.property.empty();
}

std::vector<const Property*> column_order(const Dialect& dialect, const Type& type) {
  if (dialect.declared_order) return type.declared_order();
  return vector_of(type.properties, [](const Property& property) { return &property; });
}

void check_column_count(const Dialect& dialect, const Table& table, const Type& type) {
  const std::size_t own = 1 + (is_history(table) ? version_columns.size() : 0);
  const std::size_t most = dialect.max_columns - own;
  if (table.columns.size() <= most) return;
  const std::size_t ends = type.kind == Kind::edge ? 2 : 0;
  throw Error{
      ErrorKind::over_limit,
      fmt::format("type '{}' has too many properties for {}: table '{}' would need {} and "
                  "holds at most {}, so '{}' is the first that does not fit",
                  type.name, dialect.product, table.name, table.columns.size() - ends, most - ends,
                  table.columns[most].property),
      std::ranges::all_of(table.columns, [](const Column& c) { return c.slot.has_value(); })
          ? "keep some of them in one Json property, or replicate the other types with --type"
          : fmt::format("it has a column for each property that was ever dropped; rename table "
                        "'{}' to keep it, and run once with --rebaseline to begin a new one",
                        table.name),
      {.resource_limit = {{"replica_columns", most - ends, table.columns.size() - ends}}}};
}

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

// A value that would be rounded gives null.
std::function<std::string(std::string_view)> converter_for(const Column& column, const Type& type) {
  return [&type, age = age_of(column, type), slot = column.slot.value_or(0),
          old = Property{.name = column.property, .type = column.type}](std::string_view json) {
    if (json.empty()) return std::string{};
    return converted_value(type, age, slot, canonical_value(json, type.name, old)).value_or("");
  };
}

class ColumnPlanner {
 public:
  ColumnPlanner(const Dialect& dialect, Table& table, const Type& type, Pairing pairing, bool erase)
      : dialect_{dialect},
        table_{table},
        type_{type},
        pairing_{pairing},
        plan_{.table = &table, .erases = erase} {
    for (const Property& property : type.properties) by_slot_[property.slot] = &property;
  }

  ColumnPlan run(Replica* db) {
    const std::set<std::string> stuck =
        db != nullptr && is_history(table_) ? stuck_columns(*db) : std::set<std::string>{};
    for (Column& column : table_.columns) {
      if (!stands_for_property(column)) continue;
      const Property* property = property_of(column);
      if (property != nullptr && !placed_.contains(property) && !stuck.contains(column.name)) {
        carry(column, *property);
        continue;
      }
      if (property != nullptr && keeps_values(column, *property)) outgrow(column, *property);
      column.slot.reset();
    }
    if (!is_history(table_) || plan_.erases) drop_unused();
    place_new_properties();
    name_columns();
    for (const Column& column : table_.columns) {
      if (!column.slot) continue;
      if (retyped_.contains(*column.slot)) plan_.retyped.push_back(column);
      if (const auto source = sources_.find(*column.slot); source != sources_.end())
        plan_.conversions.push_back({source->second, column, converter_for(source->second, type_)});
    }
    return std::move(plan_);
  }

 private:
  // The property that a column stands for now; null if it was dropped.
  [[nodiscard]] const Property* property_of(const Column& column) const {
    if (!stands_for_property(column)) return nullptr;
    if (pairing_ != Pairing::by_slot) return type_.find_property(column.property);
    const auto found = by_slot_.find(latest_slot(type_, column.slot.value_or(0)));
    return found == by_slot_.end() ? nullptr : found->second;
  }

  [[nodiscard]] bool keeps_values(const Column& column, const Property& property) const {
    const ValueType type = plain_type(property.type);
    if (pairing_ != Pairing::by_slot) return type == column.type;
    return property.slot == column.slot && widening(column.type, type) != Widening::none;
  }

  [[nodiscard]] bool must_convert(const Column& column, const ValueType& type) const {
    return column.type != type &&
           (age_of(column, type_) < type_.retypings.size() || type.scalar == Scalar::json ||
            dialect_.column_type(column.type) != dialect_.column_type(type));
  }

  [[nodiscard]] bool may_be_rounded(const Column& column) const {
    return (column.type.scalar == Scalar::i64 || column.type.scalar == Scalar::u64) &&
           std::ranges::any_of(type_.retypings, [&](const Retyping& retyping) {
             return retyping.slot == column.slot && retyping.to == Scalar::f64;
           });
  }

  // The columns of a history table that hold values which their property's new type cannot. In the
  // current table, any such value is one that this block replaces.
  std::set<std::string> stuck_columns(Replica& db) const {
    std::vector<std::string> emptied;
    std::vector<std::string> counts;
    std::vector<Column> roundable;
    std::vector<std::function<std::string(std::string_view)>> converters;
    for (const Column& column : table_.columns) {
      const Property* property = property_of(column);
      if (property == nullptr) continue;
      if (!keeps_values(column, *property)) {
        emptied.push_back(column.name);
        counts.push_back(fmt::format("count({})", sql_name(column.name)));
      } else if (must_convert(column, plain_type(property->type)) && may_be_rounded(column)) {
        roundable.push_back(column);
        converters.push_back(converter_for(column, type_));
      }
    }
    std::set<std::string> stuck;
    if (!emptied.empty()) {
      const Replica::Rows found = db.query(
          fmt::format("SELECT {} FROM {}", joined(counts, ", "), db.qualified(table_.name)));
      for (std::size_t i = 0; i < emptied.size(); ++i) {
        if (found.at(0).at(i) != "0") stuck.insert(emptied[i]);
      }
    }
    if (roundable.empty()) return stuck;
    db.scan_values(table_, roundable, [&](std::size_t i, std::string_view json) {
      if (converters[i](json).empty()) stuck.insert(roundable[i].name);
    });
    return stuck;
  }

  void carry(Column& column, const Property& property) {
    const ValueType type = plain_type(property.type);
    if (!keeps_values(column, property)) {
      retyped_.insert(property.slot);
    } else if (must_convert(column, type)) {
      retyped_.insert(property.slot);
      sources_.emplace(property.slot, column);
    }
    if (pairing_ == Pairing::afresh ||
        dialect_.column_name(column.property) != dialect_.column_name(property.name)) {
      renamed_.insert(property.slot);
    }
    placed_.insert(&property);
    column = {column.name, property.name, property.slot, type};
  }

  // The column stays as it is, and a new one takes the values that fit.
  void outgrow(const Column& column, const Property& property) {
    if (placed_.contains(&property)) return;
    sources_.emplace(property.slot, column);
    outgrown_.insert(column.name);
    warn(
        fmt::format("an earlier value of {}.{} would be rounded as F64, so column '{}' of table "
                    "'{}' stays as it is, and a new one goes on from it with null for such values",
                    type_.name, property.name, column.name, table_.name));
  }

  void drop_unused() {
    const auto unused = [&](const Column& column) {
      return !column.slot && !outgrown_.contains(column.name);
    };
    std::ranges::copy_if(table_.columns, std::back_inserter(plan_.dropped), unused);
    std::erase_if(table_.columns, unused);
  }

  void place_new_properties() {
    std::multimap<std::string, std::size_t> unused;
    for (std::size_t i = 0; i < table_.columns.size(); ++i) {
      if (!table_.columns[i].slot) unused.emplace(table_.columns[i].property, i);
    }
    for (const Property* property : column_order(dialect_, type_)) {
      if (placed_.contains(property)) continue;
      const ValueType type = plain_type(property->type);
      const auto [first, last] = unused.equal_range(property->name);
      const auto former = std::find_if(first, last, [&](const auto& entry) {
        return table_.columns[entry.second].type == type;
      });
      if (former == last || sources_.contains(property->slot)) {
        table_.columns.push_back({{}, property->name, property->slot, type});
      } else {
        table_.columns[former->second].slot = property->slot;
        plan_.revives = true;
      }
    }
    check_column_count(dialect_, table_, type_);
  }

  void name_columns() {
    Names names{dialect_};
    for (const char* name : {"_id", "_from", "_to"}) names.reserve(name);
    // PostgreSQL's current table keeps them free too, so that it agrees with its history.
    if (is_history(table_) || dialect_.marks_own_names) {
      for (const std::string_view name : version_columns) names.reserve(name);
    }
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
    for (const Column* column : unnamed) names.take(column->name);
    for (const Column& column : plan_.dropped) names.take(column.name);
    for (std::size_t i = 0; i < unnamed.size(); ++i) {
      const std::string old = std::exchange(unnamed[i]->name, wanted[i]);
      if (old.empty()) {
        plan_.added.push_back(*unnamed[i]);
      } else if (old != wanted[i]) {
        plan_.renamed.push_back(
            {old, names.claim(fmt::format("_omnigraph_moving_{}", i)), wanted[i]});
      }
    }
  }

  const Dialect& dialect_;
  Table& table_;
  const Type& type_;
  Pairing pairing_;
  ColumnPlan plan_;
  std::map<Slot, const Property*> by_slot_;
  std::set<const Property*> placed_;  ///< Those that have their column.
  std::set<Slot> renamed_;
  std::set<Slot> retyped_;
  std::map<Slot, Column> sources_;  ///< Whose converted values the slot's column gets.
  std::set<std::string> outgrown_;
};

}  // namespace

std::vector<Column> end_columns(Kind kind) {
  if (kind != Kind::edge) return {};
  return {{"_from", {}, from_slot}, {"_to", {}, to_slot}};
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

ColumnPlan plan_columns(const Dialect& dialect, Replica* db, Table& table, const Type& type,
                        Pairing pairing, bool erase) {
  return ColumnPlanner{dialect, table, type, pairing, erase}.run(db);
}

}  // namespace omnigraph::replica
