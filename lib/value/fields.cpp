#include "lib/value/value.hpp"
#include "omnigraph/change.hpp"

namespace omnigraph {

void Fields::split(Image image) {
  values_.clear();
  for (std::size_t end = 0; (end = image.find(field_separator)) != Image::npos;
       image.remove_prefix(end + 1)) {
    values_.emplace_back(image.data(), end);
  }
  values_.push_back(image);
}

void Fields::set(Slot slot, std::string_view value) {
  if (slot >= values_.size()) values_.resize(slot + 1);
  values_[slot] = value;
}

void Fields::pack(std::string& out) const {
  std::size_t count = values_.size();
  while (count > 0 && values_[count - 1].empty()) --count;
  for (Slot slot = 0; slot < count; ++slot) {
    if (slot > 0) out += field_separator;
    out += values_[slot];
  }
}

std::string Fields::packed() const {
  std::string image;
  pack(image);
  return image;
}

Image live_image(const Type& type, Image image, std::string& scratch) {
  if (type.dropped_slots.empty()) return image;
  Fields fields{image};
  for (const Slot slot : type.dropped_slots) fields.set(slot, {});
  return scratch = fields.packed();
}

void check_required(const Type& type, const Fields& fields) {
  for (const Property& property : type.properties) {
    if (!property.type.nullable && fields[property.slot].empty()) {
      throw wrong_value(type.name, property, "no value");
    }
  }
}

}  // namespace omnigraph
