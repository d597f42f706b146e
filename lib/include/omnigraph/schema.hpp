#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "omnigraph/commit.hpp"

/// Types, catalogs, and the steps between two catalogs.
namespace omnigraph {

/// Entities are nodes or edges. An interface only lends its properties to nodes.
enum class Kind : std::uint8_t { node, edge, interface };

enum class Scalar : std::uint8_t {
  string,
  boolean,
  i32,
  i64,
  u32,
  u64,
  f32,
  f64,
  date,
  datetime,
  blob,
  vector,
  json
};

[[nodiscard]] std::string_view name_of(Kind kind);
[[nodiscard]] std::string_view name_of(Scalar scalar);
[[nodiscard]] std::string_view name_of(Op op);

struct ValueType {
  Scalar scalar = Scalar::string;
  bool list = false;
  bool nullable = false;
  std::uint32_t dimensions = 0;    ///< Of a Vector.
  std::vector<std::string> words;  ///< Of an enum, sorted. An enum is a String with words.

  [[nodiscard]] bool is_integer() const { return scalar >= Scalar::i32 && scalar <= Scalar::u64; }
  [[nodiscard]] bool is_number() const { return scalar >= Scalar::i32 && scalar <= Scalar::f64; }
  [[nodiscard]] bool is_one_number() const { return is_number() && !list; }
  [[nodiscard]] bool is_array() const { return list || scalar == Scalar::vector; }
  /// As in `[I32]?` or `Enum(a|b)`.
  [[nodiscard]] std::string text() const;
  bool operator==(const ValueType&) const = default;
};

/// An annotation such as `@description("x")`.
struct Note {
  std::string name;
  std::optional<std::string> value;
  std::vector<std::string> options;  ///< Each as `name=value`.
  std::size_t offset = 0;            ///< In the schema's source, like every offset here.
};

/// A value's place in an image. An edge's ends take the first two.
using Slot = std::size_t;
inline constexpr Slot from_slot = 0;
inline constexpr Slot to_slot = 1;

struct Property {
  std::string name;
  ValueType type;
  std::vector<Note> notes;
  std::size_t offset = 0;
  Slot slot = 0;
};

struct Constraint {
  enum class Rule : std::uint8_t { key, unique, index, range, check };

  Rule rule = Rule::index;
  std::vector<std::string> names;  ///< Properties, or `src` and `dst` on an edge.
  std::optional<std::string> min;
  std::optional<std::string> max;
  std::string pattern;
  std::size_t offset = 0;

  /// As the schema language writes it.
  [[nodiscard]] std::string text() const;
};

struct Cardinality {
  std::uint32_t min = 0;
  std::optional<std::uint32_t> max;
  /// As in `@card(1..3)`.
  [[nodiscard]] std::string text() const;
  bool operator==(const Cardinality&) const = default;
};

/// A change of a property's type that affects what is stored.
struct Retyping {
  Slot slot = 0;
  /// `slot` if values are converted. Otherwise none had one, and it moves here.
  Slot successor = 0;
  Scalar from = Scalar::string;
  Scalar to = Scalar::string;

  bool operator==(const Retyping&) const = default;
};

/// A node, edge or interface type as one schema declares it.
struct Type {
  Kind kind = Kind::node;
  std::string name;
  std::vector<Note> notes;
  std::vector<std::string> interfaces;
  std::string from_name;
  std::string to_name;
  Cardinality cardinality;
  std::vector<Property> properties;  ///< By name, those of its interfaces included.
  std::vector<Constraint> constraints;
  std::size_t offset = 0;

  // The rest ties the declaration to what a graph has stored. A Catalog sets it.
  TypeNumber number{};
  std::string id;  ///< Opaque. It survives a rename, and differs after a drop and re-add.
  TypeNumber from_type{};
  TypeNumber to_type{};
  std::size_t slot_count = 0;
  std::vector<Slot> dropped_slots;
  std::vector<Slot> key;  ///< The members of `@key`, in the order of the id.
  /// The values by which entities can be found: an edge's two ends first, then each `@unique`.
  std::vector<std::vector<Slot>> indexes;
  std::vector<std::size_t> unique_indexes;  ///< Which of `indexes` admit one holder.

  /// Oldest first. Their number is the type's *age*: an image that was written at a lower age
  /// lacks the later ones.
  std::vector<Retyping> retypings;
  std::size_t end_offset = 0;  ///< Just past the declaration.

  /// Whether it has the note `@evolving`.
  [[nodiscard]] bool evolving() const;
  /// The properties in the order of the schema's text.
  [[nodiscard]] std::vector<const Property*> declared_order() const;
  [[nodiscard]] const Property* find_property(std::string_view property_name) const;
  /// Null for an edge's ends and for a dropped property.
  [[nodiscard]] const Property* property_at(Slot slot) const;
  /// The slot of a name in a constraint.
  [[nodiscard]] Slot slot_of(std::string_view member) const;
  /// The inverse: a property's name, or `src` or `dst`.
  [[nodiscard]] std::string name_at(Slot slot) const;
  [[nodiscard]] std::vector<std::string> key_names() const;
  /// "unknown property …", with the nearest name.
  [[nodiscard]] std::string unknown_property(std::string_view property_name) const;
};

inline constexpr std::size_t max_name_bytes = 256;

/// Why a property of that kind of type cannot have this name; empty if it can.
[[nodiscard]] std::string_view fault_of_name(Kind kind, std::string_view property_name);
/// A property's name as the languages write it: bare, or in quotes where it needs them.
[[nodiscard]] std::string spelled_name(std::string_view property_name);
/// `text` as a string of the schema and mutation languages.
[[nodiscard]] std::string spelled_string(std::string_view text);

[[nodiscard]] const Note* find_note(const std::vector<Note>& notes, std::string_view name);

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
  [[nodiscard]] const Lineage& lineage(TypeNumber number) const {
    return lineages_.at(static_cast<std::size_t>(number));
  }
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
  /// The node type of that name, or else the edge type.
  [[nodiscard]] const Type* find(std::string_view name) const;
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
                                                   std::string_view retypings);

enum class DropMode : std::uint8_t { soft, hard };
[[nodiscard]] std::string_view name_of(DropMode mode);

/// One step from a schema to the next.
struct SchemaStep {
  /// In the order in which a reader applies them.
  enum class Action : std::uint8_t {
    drop_constraint,
    drop_property,
    drop_type,
    rename_type,
    rename_property,
    extend_enum,
    change_property_type,
    add_type,
    add_property,
    add_constraint,
    update_type_metadata,
    update_property_metadata,
    unsupported_change,
  };
  struct Refusal {
    std::string reason;
    std::string_view code;  ///< Omnigraph's lint code, if it has one.
    std::string_view tier;  ///< Of that code.
  };

  Action action = Action::unsupported_change;
  Kind kind = Kind::node;
  std::string type_id;    ///< Empty for an interface.
  std::string type_name;  ///< Afterwards, like `property`.

  std::string property;     ///< Of a step on one property.
  std::string former_name;  ///< Of a renamed type or property.
  ValueType type;           ///< Of a property that is added or changes its type.
  ValueType former_type;
  std::vector<std::string> added_words;  ///< Of an enum.
  std::optional<Constraint> constraint;  ///< Absent if the constraint is `cardinality`.
  Cardinality cardinality;
  std::vector<Note> notes;         ///< All the metadata afterwards.
  DropMode mode = DropMode::soft;  ///< Of a drop.
  Refusal refusal;                 ///< Of an unsupported change.

  /// It changes what the type's entities look like, or gives it a name that another type once
  /// had. Dropping a type does so only if it has entities, which no catalog knows.
  bool reshapes = false;
  bool evolving = false;  ///< The type has `@evolving` in each of the two schemas that has it.
  bool carried = false;   ///< It is in a block, and not in a plan.

  [[nodiscard]] bool supported() const { return action != Action::unsupported_change; }
  [[nodiscard]] bool drops_data() const {
    return action == Action::drop_property || action == Action::drop_type;
  }
  /// For people. A block has it short, as in `rename property Shop.a -> b`.
  [[nodiscard]] std::string text() const;
};

/// A compact object, as `--json` prints it.
[[nodiscard]] std::string json_of(const SchemaStep& step);

/// How two catalogs stand to each other.
enum class Span : std::uint8_t {
  proposal,    ///< The second is asked for. Interfaces have steps too, and some steps are refused.
  one_commit,  ///< The second was made from the first.
  any,         ///< One descends from the other.
};

/// The net steps from `old` to `now`, type by type.
[[nodiscard]] std::vector<SchemaStep> steps_between(const Catalog& old, const Catalog& now,
                                                    Span span, DropMode mode = DropMode::soft);

/// A type of both that has had, since `old`, a name that another type once had. It may have lost
/// that name again, so the net steps do not tell.
[[nodiscard]] std::optional<std::string> type_that_took_a_name(const Catalog& old,
                                                               const Catalog& now);

/// Those steps as a block carries them, in the order in which they apply.
[[nodiscard]] std::vector<SchemaStep> as_carried(std::vector<SchemaStep> steps);

/// The step that a block's JSON states. It cannot tell `reshapes` or `evolving`. Throws if `json`
/// is no step.
[[nodiscard]] SchemaStep carried_step(std::string_view json);

struct SchemaPlan {
  std::vector<SchemaStep> steps;
  std::vector<Lineage> lineages;  ///< Those of the new schema, if the plan is supported.
  std::vector<TypeNumber> dropped_types;
  bool drops_data = false;
  /// The arguments with which `rewrite` gives the keys and types that no step can.
  std::vector<std::string> rewrite_arguments;

  [[nodiscard]] bool supported() const;
};

/// Tells whether no entity has a value in a property of the old schema, which may then take any
/// type.
using UnusedTest = std::function<bool(const Type&, const Property&)>;

/// The steps from `old` to the schema in `source`. Throws only if `source` itself is invalid.
[[nodiscard]] SchemaPlan plan_schema(const Catalog& old, std::string_view source,
                                     std::string_view file, DropMode mode = DropMode::soft,
                                     const UnusedTest& is_unused = {});

}  // namespace omnigraph
