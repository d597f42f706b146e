#include "tests/model/rewrites.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <utility>

#include "tests/model/reader.hpp"

namespace model {
namespace {

// Every form that the column has had.
std::vector<Property> forms_of(const History& history, const Column& column) {
  std::vector<Property> forms;
  for (const Commit& commit : history.commits) {
    if (!commit.state.schema.contains(column.type)) continue;
    for (const auto& [number, property] : commit.state.schema.at(column.type).properties) {
      if (column.numbers.contains(number)) forms.push_back(property);
    }
  }
  return forms;
}

// Absent where its name has also been another's, since that would be meant too.
std::optional<Column> random_column(World& world, bool of_node) {
  const auto [number, type] = world.pick(world.history.head("main").state.schema);
  if (type.properties.empty() || (of_node && type.ends)) return std::nullopt;
  const auto [own, property] = world.pick(type.properties);
  Column column{number, {own}, type.name() + "." + property.name};
  std::set<Number> namesakes;
  for (std::size_t known = 0;
       std::exchange(known, column.numbers.size()) < column.numbers.size();) {
    for (const Commit& commit : world.history.commits) {
      if (!commit.state.schema.contains(number)) continue;
      for (const auto& [other, form] : commit.state.schema.at(number).properties) {
        const Number earlier = form.successor_of.value_or(other);
        if (form.name == property.name) namesakes.insert(other);
        if (column.numbers.contains(other) || column.numbers.contains(earlier))
          column.numbers.insert({other, earlier});
      }
    }
  }
  return std::ranges::includes(column.numbers, namesakes) ? std::optional{column} : std::nullopt;
}

bool can_be_text(const History& history, const Column& column) {
  return std::ranges::none_of(forms_of(history, column), [](const Property& form) {
    return form.bounded && form.type.scalar != Scalar::string;
  });
}

bool is_its_own_id(const History& history, const Column& column) {
  return std::ranges::all_of(forms_of(history, column), [](const Property& form) {
    return !form.type.list && form.type.scalar < Scalar::date;
  });
}

std::string bare_text(std::string value, const ValueType& type) {
  if (value.starts_with('"')) return nlohmann::json::parse(value);
  if (type.is_float() && !type.list && value.ends_with(".0")) value.resize(value.size() - 2);
  return value;
}

// The property that the column is in this schema.
std::optional<Number> number_in(const Schema& schema, const std::optional<Column>& column) {
  if (!column || !schema.contains(column->type)) return std::nullopt;
  for (const auto& [number, property] : schema.at(column->type).properties) {
    if (column->numbers.contains(number)) return number;
  }
  return std::nullopt;
}

bool has_ever_had_edges(const History& history, Number node) {
  return std::ranges::any_of(history.commits, [&](const Commit& commit) {
    return std::ranges::any_of(commit.state.schema, [&](const auto& entry) {
      const auto& ends = entry.second.ends;
      return ends && (ends->from == node || ends->to == node);
    });
  });
}

}  // namespace

bool Mending::may_drop(const History& history, Index index) {
  const Commit& commit = history.commits[index];
  return index != root && !commit.merged && !commit.reclaimed &&
         history.commits[commit.parent].state_kept && !history.forks.contains(index) &&
         std::ranges::none_of(history.tags, [&](const auto& tag) { return tag.second == index; }) &&
         std::ranges::none_of(history.commits, [&](const Commit& other) {
           return other.merged && (other.merged == index || other.parent == index);
         });
}

Mending Mending::random(World& world) {
  const History& history = world.history;
  Mending mending;
  const std::size_t odds = world.pick(std::array<std::size_t, 4>{1, 2, 5, 1000});
  for (Index index = root; index < history.commits.size(); ++index) {
    if (may_drop(history, index) ? world.one_in(odds) : world.one_in(1000))
      mending.dropped.insert(index);
  }
  if (!world.one_in(3)) mending.key = random_column(world, true);
  if (mending.key && (world.one_in(2) || !is_its_own_id(history, *mending.key))) {
    mending.as_text = mending.key;
  } else if (world.one_in(2)) {
    mending.as_text = random_column(world, false);
  }
  if (mending.as_text && !can_be_text(history, *mending.as_text))
    mending.key = mending.as_text = {};
  mending.key_has_k = !world.one_in(4);

  if (world.one_in(2)) mending.omitted = random_column(world, false);
  for (const auto& other : {mending.key, mending.as_text}) {
    if (other && mending.omitted && other->flag == mending.omitted->flag) mending.omitted.reset();
  }
  const State& head = history.head("main").state;
  const auto is_free = [&](Number type) {
    return (!mending.key || mending.key->type != type) && mending.keyless != type;
  };
  if (const Number type = world.pick(head.schema).first; world.one_in(3) && is_free(type))
    mending.keyless = type;
  if (!head.entities.empty() && world.one_in(2)) {
    const Key key = world.pick(head.entities).first;
    if (!head.schema.at(key.type).ends && is_free(key.type)) mending.forgotten = key;
  }
  return mending;
}

og::RewriteRequest Mending::request(const History& history) const {
  const Schema& names = history.head("main").state.schema;
  og::RewriteRequest request;
  for (const Index index : dropped) request.dropped_commits.push_back(history.commits[index].id);
  if (omitted) request.omitted = {omitted->flag};
  if (as_text) request.columns = {as_text->flag + ":String"};
  if (key) request.keys = {key->flag};
  if (key && key_has_k) request.keys.push_back(names.at(key->type).name() + ".k");
  if (keyless) request.no_keys = {names.at(*keyless).name()};
  if (forgotten) request.forgotten = {names.at(forgotten->type).name() + ":" + forgotten->id};
  return request;
}

std::optional<State> Mending::applied_to(State state) const {
  std::erase_if(state.entities, [&](const auto& entry) {
    const auto& [own, entity] = entry;
    const auto& ends = state.schema.at(own.type).ends;
    return own == forgotten || (ends && (Key{ends->from, entity.from} == forgotten ||
                                         Key{ends->to, entity.to} == forgotten));
  });
  if (const auto number = number_in(state.schema, omitted); number && omitted) {
    state.schema.at(omitted->type).properties.erase(*number);
    for (auto& [own, entity] : state.entities) entity.values.erase(*number);
  }
  if (const auto number = number_in(state.schema, as_text); number && as_text) {
    ValueType& type = state.schema.at(as_text->type).properties.at(*number).type;
    for (auto& [own, entity] : state.entities) {
      if (entity.values.contains(*number))
        entity.values[*number] = nlohmann::json(bare_text(entity.values[*number], type)).dump();
    }
    type = {.nullable = type.nullable};
  }
  if (!key || !state.has_entities(key->type)) return state;
  const auto number = number_in(state.schema, key);
  if (!number) return std::nullopt;
  ValueType& type = state.schema.at(key->type).properties.at(*number).type;
  type.nullable = false;
  std::set<std::string> taken{R"("")"};
  for (auto& [own, entity] : state.entities) {
    if (own.type != key->type) continue;
    if (key_has_k && type == ValueType{.nullable = false}) entity.values.emplace(*number, R"("")");
    if (!key_has_k && !taken.insert(entity.value(*number)).second) return std::nullopt;
  }
  return state.is_valid() ? std::optional{std::move(state)} : std::nullopt;
}

std::vector<std::string> Mending::lines_of(const History& history, const State& state,
                                           bool k_first) const {
  const auto id_of_node = [&](const Key& own) -> std::string {
    const auto number = number_in(state.schema, key);
    if (!number || !key || own.type != key->type) return own.id;
    std::string text = bare_text(state.entities.at(own).value(*number),
                                 state.schema.at(own.type).properties.at(*number).type);
    if (!key_has_k) return text;
    return nlohmann::json::array({k_first ? own.id : text, k_first ? text : own.id}).dump();
  };
  std::vector<std::string> lines;
  lines.reserve(state.entities.size());
  for (const auto& [own, entity] : state.entities) {
    const Type& type = state.schema.at(own.type);
    Row row = row_of(type, own.id, entity);
    std::string id = type.ends ? own.id : id_of_node(own);
    if (type.ends) {
      const std::string from = id_of_node({type.ends->from, entity.from});
      const std::string to = id_of_node({type.ends->to, entity.to});
      row["@from"] = nlohmann::json(from).dump();
      row["@to"] = nlohmann::json(to).dump();
      if (type.keyed) id = nlohmann::json::array({from, to}).dump();
    }
    if (own.type == keyless && type.keyed && !has_ever_had_edges(history, own.type)) id.clear();
    lines.push_back(described_row(type.name(), id, row));
  }
  std::ranges::sort(lines);
  return lines;
}

std::string described_row(const std::string& type, const std::string& id, const Row& row) {
  const bool made_up = id.size() == 26 && id[0] == '0';
  return fmt::format("{} {}:{}", type, made_up ? "" : id, text_of(row));
}

}  // namespace model
