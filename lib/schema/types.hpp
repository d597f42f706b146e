#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/records.hpp"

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
  Slot successor =
      0;  ///< `slot` if values are converted. Otherwise none had one, and it moves here.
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

}  // namespace omnigraph
