#pragma once

#include <map>
#include <omnigraph.hpp>
#include <string>

#include "tests/model/state.hpp"

namespace model {

/// An entity's values by name, with an edge's ends as `@from` and `@to`. Null is absent.
using Row = std::map<std::string, std::string>;

[[nodiscard]] Row row_of(const Type& type, const std::string& id, const Entity& entity);
[[nodiscard]] Row row_of(const omnigraph::Type& type, omnigraph::Image image);
[[nodiscard]] std::string text_of(const Row& row);

/// A user's program that holds a copy of a graph, and knows it by names alone. It checks that
/// each step and each change starts from what it holds.
class Reader {
 public:
  /// `told_all` if its blocks have every step, and not only those that reshape a type.
  Reader(const State& state, bool told_all);

  /// One that holds a snapshot of the store, and is told all.
  explicit Reader(const omnigraph::Recorder::RecordedBlock& snapshot);

  /// Applies the steps, and then the changes.
  void apply(const omnigraph::Recorder::RecordedBlock& block);
  void require_holds(const State& state) const { require_holds(Reader{state, told_all_}); }
  void require_holds(const Reader& wanted) const;

 private:
  struct Table {
    std::map<std::string, ValueType> columns;
    std::map<std::string, Row> rows;
    bool added = false;  ///< By a step, which does not tell its columns.
  };

  void rename_properties(const std::vector<omnigraph::SchemaStep>& steps);
  void take_step(const omnigraph::SchemaStep& step);
  [[nodiscard]] std::string text(const Reader& other) const;

  std::map<std::string, Table> tables_;
  bool told_all_;
};

}  // namespace model
