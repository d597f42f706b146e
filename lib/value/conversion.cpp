#include "lib/value/conversion.hpp"

#include <fmt/format.h>

#include <map>

#include "lib/text/decimal.hpp"
#include "lib/text/escapes.hpp"
#include "lib/value/number.hpp"
#include "lib/value/value.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph {
namespace {

// Only numbers and Bools are ever converted. False if the number would be rounded.
bool append_converted(std::string& out, std::string_view item, Scalar to) {
  if (to == Scalar::f64) {
    std::string number;
    if (!append_number(number, item, Scalar::f64) || compare_numbers(item, number) != 0)
      return false;
    out += number;
  } else if (to == Scalar::json) {
    append_scalar(out, {Token::Form::number, item}, "", {.type = {.scalar = Scalar::json}});
  } else {
    out.append("\"").append(item.ends_with(".0") ? item.substr(0, item.size() - 2) : item) += '"';
  }
  return true;
}

std::optional<std::string> converted_once(std::string_view value, Scalar to) {
  std::string out;
  while (!value.empty()) {
    const std::size_t size = std::min(value.find_first_of("[,]"), value.size());
    if (size == 0) out += value[0];
    if (size > 0 && !append_converted(out, value.substr(0, size), to)) return std::nullopt;
    value.remove_prefix(std::max<std::size_t>(size, 1));
  }
  return out;
}

}  // namespace

std::optional<std::string> converted_value(const Type& type, std::size_t age, Slot slot,
                                           std::string_view value) {
  std::optional<std::string> text{value};
  for (; text && age < type.retypings.size(); ++age) {
    const Retyping& step = type.retypings[age];
    if (step.slot == slot && step.successor == slot) text = converted_once(*text, step.to);
  }
  return text;
}

Image converted_image(const Type& type, std::size_t age, std::string_view id, Image image,
                      std::string& scratch, Rounding rounding) {
  if (age >= type.retypings.size()) return live_image(type, image, scratch);
  Fields fields{image};
  for (const Slot slot : type.dropped_slots) fields.set(slot, {});
  std::map<Slot, std::string> values;
  for (std::size_t next = age; next < type.retypings.size(); ++next) {
    const Slot slot = type.retypings[next].slot;
    if (fields[slot].empty() || values.contains(slot)) continue;
    auto value = converted_value(type, age, slot, fields[slot]);
    if (!value && rounding == Rounding::leave) continue;
    if (!value) {
      throw Error{ErrorKind::bad_request, rounding_fault(type, id, slot, fields[slot]),
                  "change or remove that value on the side with the older schema"};
    }
    fields.set(slot, values[slot] = std::move(*value));
  }
  return scratch = fields.packed();
}

std::string rounding_fault(const Type& type, std::string_view id, Slot slot,
                           std::string_view value) {
  return fmt::format("{}.{} of '{}': {} would be rounded as F64", type.name,
                     type.property_at(slot)->name, excerpt(id), excerpt(value));
}

}  // namespace omnigraph
