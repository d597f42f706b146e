#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "lib/schema/types.hpp"

namespace omnigraph {

/// The names that a type or a slot has had, oldest first.
struct NameHistory {
  std::vector<std::string> names;
  bool dropped = false;

  [[nodiscard]] bool had(std::string_view name) const;
};

/// What a graph remembers of a type from one schema to the next, also once it is dropped.
struct Lineage : NameHistory {
  Kind kind = Kind::node;
  std::string id;
  std::vector<NameHistory> slots;  ///< An edge's ends have no names.
  std::vector<Slot> key;
  std::vector<Retyping> retypings;
};

/// A property of a type, under all the names that either has had.
struct PropertyRef {
  TypeNumber type;
  Slot slot;
  auto operator<=>(const PropertyRef&) const = default;
};

/// One schema of a graph, tied to the graph's storage. Immutable, and safe to share among threads.
class Catalog {
 public:
  /// The catalog before the first schema.
  Catalog() = default;
  /// `lineages` is indexed by type number, and has a live entry for each type in `source`.
  Catalog(std::string source, std::vector<Lineage> lineages);
  Catalog(const Catalog&) = delete;
  Catalog& operator=(const Catalog&) = delete;

  [[nodiscard]] const std::string& source() const { return source_; }
  [[nodiscard]] const std::vector<Lineage>& lineages() const { return lineages_; }
  /// Interfaces, then nodes, then edges, each by name.
  [[nodiscard]] const std::vector<Type>& declarations() const { return declarations_; }

  /// Node and edge types in the order of a commit's changes: nodes first, each kind by id.
  [[nodiscard]] const std::vector<const Type*>& change_order() const { return change_order_; }
  /// The same in the order of an export: edges first, each kind by name.
  [[nodiscard]] std::vector<const Type*> export_order() const;

  /// Null for a type that is dropped or not yet added.
  [[nodiscard]] const Type* find(TypeNumber number) const;
  [[nodiscard]] const Type& at(TypeNumber number) const;
  /// This catalog's form of a type from any catalog of the graph; null if it has none. Numbers
  /// alone do not tell, since two branches can each give one away.
  [[nodiscard]] const Type* find(const Type& other) const;
  [[nodiscard]] const Type* find(Kind kind, std::string_view name) const;
  [[nodiscard]] std::vector<std::string> names() const;
  /// The edge types that can end at `type`, each with the end that does.
  [[nodiscard]] std::vector<std::pair<const Type*, Slot>> edges_at(const Type& type) const;

  /// Every type that has or once had `name`. Throws, with the nearest name, if there is none.
  [[nodiscard]] std::vector<TypeNumber> ever_named(std::string_view name) const;
  /// Every property that `[TYPE.]PROPERTY` names or once named. Throws likewise. PROPERTY may stand
  /// in quotes, and needs them only if it would be taken for TYPE.PROPERTY itself.
  [[nodiscard]] std::set<PropertyRef> properties_ever_named(std::string_view name) const;
  /// The same, but empty where that would throw.
  [[nodiscard]] std::set<PropertyRef> find_properties(std::string_view name) const;
  /// The first two again, but a former name counts only while no type, or no property of that type,
  /// has it. For where one too many does harm.
  [[nodiscard]] std::vector<TypeNumber> meant_by(std::string_view name) const;
  [[nodiscard]] std::set<PropertyRef> properties_meant_by(std::string_view name) const;

 private:
  void bind(Type& type, TypeNumber number);

  std::string source_;
  std::vector<Lineage> lineages_;
  std::vector<Type> declarations_;
  std::vector<const Type*> by_number_;
  std::vector<const Type*> change_order_;
  std::map<std::pair<Kind, std::string_view>, Type*> by_name_;
};

[[nodiscard]] std::string encode_lineages(const std::vector<Lineage>& lineages);
/// The retypings are stored apart, since format 1 has none.
[[nodiscard]] std::string encode_retypings(const std::vector<Lineage>& lineages);
[[nodiscard]] std::vector<Lineage> decode_lineages(std::string_view bytes,
                                                   std::string_view retypings = {});

}  // namespace omnigraph
