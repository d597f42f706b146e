#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "tests/model/chance.hpp"

/// The model's values, each as the JSON that an export prints.
namespace model {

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
  json
};

inline constexpr std::array<std::string_view, 11> scalar_names{
    "String", "Bool", "I32", "I64", "U32", "U64", "F32", "F64", "Date", "DateTime", "Json"};

struct ValueType {
  Scalar scalar = Scalar::string;
  bool list = false;
  bool nullable = true;
  std::size_t words = 0;  ///< An enum is a String of the first so many letters.

  [[nodiscard]] bool is_integer() const { return scalar >= Scalar::i32 && scalar <= Scalar::u64; }
  [[nodiscard]] bool is_float() const { return scalar == Scalar::f32 || scalar == Scalar::f64; }
  /// In the schema language.
  [[nodiscard]] std::string text() const;
  bool operator==(const ValueType&) const = default;
};

[[nodiscard]] ValueType random_type(Chance& chance);
/// From few enough that equal ones meet often.
[[nodiscard]] std::string random_value(Chance& chance, const ValueType& type);

/// Whether every value of one type has its like in the other. Null is left aside.
[[nodiscard]] bool widens(const ValueType& from, const ValueType& to);
/// Whether that widening spells some values anew.
[[nodiscard]] bool respells(const ValueType& from, const ValueType& to);

/// Stands in a converted value for an integer that no F64 holds.
inline constexpr std::string_view rounded = "ROUNDED";
[[nodiscard]] std::string converted(const std::string& value, const ValueType& from,
                                    const ValueType& to);

}  // namespace model
