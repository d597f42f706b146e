#include "lib/value/ids.hpp"

#include <fmt/format.h>

#include "lib/text/escapes.hpp"
#include "lib/text/json.hpp"
#include "lib/text/json_text.hpp"
#include "lib/text/time.hpp"
#include "lib/value/number.hpp"
#include "lib/value/value.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph {
namespace {

std::string_view key_text(std::string_view value, const Property* property, std::string& scratch) {
  const Scalar scalar = property == nullptr ? Scalar::string : property->type.scalar;
  if (scalar == Scalar::f32 || scalar == Scalar::f64) return scratch = float_as_id(value);
  const std::string_view text = bare_value(value, scratch);
  if (scalar != Scalar::date && scalar != Scalar::datetime) return text;
  const std::int64_t millis = parse_instant(text).value_or(0);
  return scratch = std::to_string(scalar == Scalar::date ? day_of(millis) : millis);
}

}  // namespace

void derive_id(std::string& id, const Type& type, const Fields& fields) {
  std::string scratch;
  if (type.key.size() == 1) {
    id = key_text(fields[type.key[0]], type.property_at(type.key[0]), scratch);
    return;
  }
  id.clear();
  for (const Slot slot : type.key) {
    id += id.empty() ? '[' : ',';
    append_json_string(id, key_text(fields[slot], type.property_at(slot), scratch));
  }
  id += ']';
}

std::string canonical_id(const Type& type, std::string_view typed) {
  if (type.key.size() < 2) return std::string{typed};
  const Json parts = parse_strictly(typed);
  if (!parts.is_array() || parts.empty()) return std::string{typed};
  std::string id;
  for (const Json& part : parts) {
    id += id.empty() ? '[' : ',';
    append_json_string(id, part.is_string()         ? part.get<std::string>()
                           : part.is_number_float() ? float_as_id(compact(part))
                                                    : compact(part));
  }
  return id + ']';
}

void check_id(const Type& type, std::string_view id) {
  if (id.empty()) throw BadInput{fmt::format("{}: an id cannot be empty", type.name)};
  if (id.size() > max_id_bytes) {
    throw over_limit("id_bytes", max_id_bytes, id.size(),
                     fmt::format("shorten the id of {} '{}'", type.name, excerpt(id)));
  }
}

}  // namespace omnigraph
