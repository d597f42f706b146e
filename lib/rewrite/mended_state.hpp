#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "lib/rewrite/choices.hpp"
#include "lib/state/state.hpp"

namespace omnigraph::rewriting {

/// How the entities of one type of an old schema become those of its like in the new.
struct TypeMapping {
  struct Column {
    const Property* from = nullptr;
    const Property* to = nullptr;
    const Conversion* conversion = nullptr;
    bool in_key = false;
  };

  const Type* old = nullptr;
  const Type* now = nullptr;
  const TypeChoices* choices = nullptr;
  std::vector<Column> columns;
  std::string missing_key;  ///< A column of the given key that it lacks; then no entity fits.
  std::set<std::string> forgotten;  ///< New ids.
  bool changes_ids = false;         ///< Its key gives other ids than the old ones.
  bool matches_rows = false;        ///< It has no key, and equal rows stand for each other.

  /// Whether every entity that the old graph left alone since `earlier` is left alone here too. If
  /// not, all must be compared.
  [[nodiscard]] bool carries_over(const TypeMapping& earlier) const;
};

class SchemaMapping {
 public:
  SchemaMapping(std::shared_ptr<const Catalog> old, std::shared_ptr<const Catalog> now,
                const Choices& choices);

  [[nodiscard]] const Catalog& old() const { return *old_; }
  [[nodiscard]] const Catalog& now() const { return *now_; }
  /// By the new number. Null if the schema has no such type.
  [[nodiscard]] const TypeMapping* find(TypeNumber number) const;
  [[nodiscard]] const TypeMapping& at(TypeNumber number) const { return types_.at(number); }

 private:
  std::shared_ptr<const Catalog> old_;
  std::shared_ptr<const Catalog> now_;
  std::map<TypeNumber, TypeMapping> types_;
};

/// The old graph at one commit, with the choices applied. Entities are asked for by their old ids.
class MendedState {
 public:
  struct Entity {
    std::string id;  ///< The old one, if the type has no key.
    std::string image;
  };
  enum class Part : std::uint8_t { key, all };

  MendedState(Reading& tx, const store::CommitRow& commit, const SchemaMapping& schema)
      : schema_{schema}, old_{tx, commit} {}

  [[nodiscard]] const SchemaMapping& schema() const { return schema_; }
  [[nodiscard]] State& old() { return old_; }

  /// Absent if there is none, or it is left out. Throws BadInput if it does not fit.
  [[nodiscard]] std::optional<Entity> find(const TypeMapping& type, std::string_view old_id,
                                           Part part = Part::all);
  /// Its new id alone, and absent also if its key does not fit. Where nothing can change the id,
  /// this does not look whether the entity exists.
  [[nodiscard]] std::optional<std::string> id_of(const TypeMapping& type, std::string_view old_id);

 private:
  const SchemaMapping& schema_;
  State old_;
};

}  // namespace omnigraph::rewriting
