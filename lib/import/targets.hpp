#pragma once

#include <string>
#include <vector>

#include "lib/import/read/input_tables.hpp"
#include "lib/state/transaction.hpp"
#include "omnigraph/import.hpp"

/// Which type each table of an input goes to.
namespace omnigraph::importing {

[[nodiscard]] bool is_type_name(std::string_view name);
/// The file's name without its extensions.
[[nodiscard]] std::string stem_of(std::string_view path);
/// `AirRoutes` for `air_routes`, and `Rows` if it has no letter or digit that a type can have.
[[nodiscard]] std::string type_name_for(std::string_view stem);

/// One table, and the file that has it.
struct Input {
  ImportFile file;
  InputTable table;
  bool has_siblings = false;  ///< The file has other tables too.
};

/// Adds the `tables` of one file to `inputs`.
void add_inputs(std::vector<Input>& inputs, const ImportFile& file, std::vector<InputTable> tables);

struct Target {
  std::string name;
  Kind kind = Kind::node;
  const Type* stored = nullptr;  ///< Null for a type that the import makes.
};

/// One for each of `inputs`, whose rows are not read. `tx` is null where there is no store yet.
[[nodiscard]] std::vector<Target> targets_of(const std::vector<Input>& inputs,
                                             const ImportRequest& request, const Catalog& catalog,
                                             Reading* tx);

/// Lets later imports of an input with such a name find `type`.
void remember_target(Writing& tx, const Input& input, const Type& type);

}  // namespace omnigraph::importing
