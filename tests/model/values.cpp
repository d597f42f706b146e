#include "tests/model/values.hpp"

#include <fmt/format.h>

#include <sstream>
#include <vector>

namespace model {
namespace {

constexpr const char* beyond_floats = "9007199254740993";
constexpr const char* largest_u64 = "18446744073709551615";

std::string random_item(Chance& chance, const ValueType& type) {
  using Pool = std::vector<std::string>;
  if (type.words > 0)
    return fmt::format(R"("{}")", static_cast<char>('a' + chance.below(type.words)));
  const std::string number = std::to_string(chance.below(100));
  switch (type.scalar) {
    case Scalar::string:
      // The long one makes a commit span several chunks.
      return '"' +
             chance.pick(Pool{"", "null", "b", "5", R"(é\n\")", std::string(1500, 'x'), number,
                              number, number}) +
             '"';
    case Scalar::boolean:
      return chance.one_in(2) ? "true" : "false";
    case Scalar::i32:
      return chance.pick(Pool{"0", "5", "-7", number, number, number});
    case Scalar::i64:
      return chance.pick(Pool{"5", "-7", "4000000000", beyond_floats, number, number, number});
    case Scalar::u32:
      return chance.pick(Pool{"0", "5", "4000000000", number, number});
    case Scalar::u64:
      return chance.pick(Pool{"0", "5", largest_u64, number, number, number, number});
    case Scalar::f32:
    case Scalar::f64:
      return chance.pick(Pool{"5.0", "0.1", "-7.0", number + ".0", number + ".5"});
    case Scalar::date:
      return fmt::format(R"("20{:0>2}-03-01")", number);
    case Scalar::datetime:
      return fmt::format(R"("20{:0>2}-03-01T08:00:00.250Z")", number);
    default:
      return chance.pick(
          Pool{"5", R"("5")", "2.5", "true", "[5]", R"({"a":)" + number + R"(,"b":[1,null]})"});
  }
}

std::string converted_item(std::string item, Scalar to) {
  if (to == Scalar::f64)
    return item == beyond_floats || item == largest_u64 ? std::string{rounded} : item + ".0";
  if (item.ends_with(".0")) item.resize(item.size() - 2);
  return to == Scalar::string ? '"' + item + '"' : item;
}

}  // namespace

std::string ValueType::text() const {
  std::string name{scalar_names.at(static_cast<std::size_t>(scalar))};
  if (words > 0) name = "enum(a";
  for (std::size_t word = 1; word < words; ++word)
    name += fmt::format(", {}", static_cast<char>('a' + word));
  if (words > 0) name += ')';
  return (list ? '[' + name + ']' : name) + (nullable ? "?" : "");
}

ValueType random_type(Chance& chance) {
  if (chance.one_in(8)) return {.words = 2};
  const auto scalar = static_cast<Scalar>(chance.below(scalar_names.size()));
  return {scalar, scalar < Scalar::date && chance.one_in(5)};
}

std::string random_value(Chance& chance, const ValueType& type) {
  if (!type.list) return random_item(chance, type);
  std::string items;
  for (std::size_t left = chance.below(3); left > 0; --left)
    items += (items.empty() ? "" : ",") + random_item(chance, type);
  return '[' + items + ']';
}

bool widens(const ValueType& from, const ValueType& to) {
  using enum Scalar;
  if (to.scalar == json) return true;
  if (from.list != to.list) return false;
  if (to.words > 0) return from.words > 0 && from.words <= to.words;
  return from.scalar == to.scalar || (to.scalar == string && from.scalar != json) ||
         (to.scalar == f64 && (from.is_integer() || from.is_float())) ||
         (to.scalar == i64 && (from.scalar == i32 || from.scalar == u32)) ||
         (to.scalar == u64 && from.scalar == u32);
}

bool respells(const ValueType& from, const ValueType& to) {
  if (to.scalar == Scalar::string)
    return from.is_integer() || from.is_float() || from.scalar == Scalar::boolean;
  return to.scalar == Scalar::f64 ? from.is_integer()
                                  : to.scalar == Scalar::json && from.is_float();
}

std::string converted(const std::string& value, const ValueType& from, const ValueType& to) {
  if (!respells(from, to)) return value;
  if (!from.list) return converted_item(value, to.scalar);
  std::istringstream items{value.substr(1, value.size() - 2)};
  std::string result;
  for (std::string item; std::getline(items, item, ',');)
    result += (result.empty() ? "" : ",") + converted_item(item, to.scalar);
  return '[' + result + ']';
}

}  // namespace model
