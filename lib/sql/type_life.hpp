#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "lib/sql/virtual_table.hpp"
#include "omnigraph/change.hpp"

namespace omnigraph::sql {

/// One type under all the schemas of a branch. A property is known by its *last slot*, the one that
/// it has in the newest schema or had when it was dropped.
class TypeLife {
 public:
  /// How the values of one schema map to last slots.
  struct Shape {
    const Type* type = nullptr;  ///< Null if that schema lacks the type.
    /// By last slot; null for an edge's end, and for a property that the schema lacks.
    std::vector<const Property*> properties;
    std::shared_ptr<const Catalog> catalog;
    bool is_ours = false;  ///< Whether the schema is one that the branch has or had.
  };

  /// Requires that a schema of the session's branch has the type.
  TypeLife(Session& session, TypeNumber number);

  /// The type as the newest schema that has it declares it.
  [[nodiscard]] const Type& last() const { return *last_; }
  [[nodiscard]] store::Seq last_schema() const { return last_seq_; }
  [[nodiscard]] bool is_dropped() const { return last_catalog_ != session_.catalog; }
  [[nodiscard]] bool is_end(Slot slot) const {
    return last_->kind == Kind::edge && slot <= to_slot;
  }
  /// The latest name of the property in a last slot, or `_from` or `_to`.
  [[nodiscard]] std::string_view name_at(Slot slot) const;
  /// The result lasts as long as this object.
  [[nodiscard]] const Shape& shape_at(store::Seq catalog);

  /// The stored value for a last slot in `fields`, which have that `shape`.
  [[nodiscard]] std::string_view stored(const Shape& shape, const Fields& fields, Slot slot) const;
  /// The same as SQL has it, and converted if its property was retyped since.
  [[nodiscard]] Value value(const Shape& shape, const Fields& fields, Slot slot);

 private:
  Session& session_;
  std::shared_ptr<const Catalog> last_catalog_;
  store::Seq last_seq_{};
  const Type* last_ = nullptr;
  std::map<store::Seq, Shape> shapes_;
  std::string converted_;
  std::string scratch_;
};

}  // namespace omnigraph::sql
