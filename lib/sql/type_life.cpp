#include "lib/sql/type_life.hpp"

#include <algorithm>
#include <utility>

#include "lib/text/json_text.hpp"
#include "lib/value/conversion.hpp"

namespace omnigraph::sql {

TypeLife::TypeLife(Session& session, TypeNumber number)
    : session_{session},
      last_catalog_{session.catalog},
      last_seq_{session.head.catalog},
      last_{last_catalog_->find(number)} {
  while (last_ == nullptr) {
    last_seq_ = session.tx.commit_at(last_seq_).parent_catalog;
    last_catalog_ = session.tx.catalog(last_seq_);
    last_ = last_catalog_->find(number);
  }
}

std::string_view TypeLife::name_at(Slot slot) const {
  if (is_end(slot)) return slot == from_slot ? "_from" : "_to";
  return last_catalog_->lineage(last_->number).slots.at(slot).names.back();
}

const TypeLife::Shape& TypeLife::shape_at(store::Seq catalog) {
  if (const auto found = shapes_.find(catalog); found != shapes_.end()) return found->second;
  Shape shape{.properties = std::vector<const Property*>(last_->slot_count),
              .catalog = session_.tx.catalog(catalog)};
  shape.type = shape.catalog->find(*last_);
  if (shape.type == nullptr) return shapes_[catalog] = std::move(shape);

  const bool is_ours =
      catalog == last_seq_ ||
      std::ranges::count(session_.schema_commits(), catalog, &store::CommitRow::seq) > 0;
  for (const Property& property : shape.type->properties) {
    if (is_ours) {
      shape.properties.at(replica::latest_slot(*last_, property.slot)) = &property;
    } else if (const Property* namesake = last_->find_property(property.name)) {
      // Another branch's schema may have given the same slots to other properties.
      shape.properties.at(namesake->slot) = &property;
    }
  }
  shape.is_ours = is_ours;
  return shapes_[catalog] = std::move(shape);
}

std::string_view TypeLife::stored(const Shape& shape, const Fields& fields, Slot slot) const {
  if (is_end(slot)) return fields[slot];
  const Property* property = shape.properties[slot];
  return property == nullptr ? std::string_view{} : fields[property->slot];
}

Value TypeLife::value(const Shape& shape, const Fields& fields, Slot slot) {
  const std::string_view json = stored(shape, fields, slot);
  if (json.empty()) return {};
  if (is_end(slot)) return unquote(json, scratch_);
  const ValueType& type = shape.properties[slot]->type;
  const std::size_t age = shape.type->retypings.size();
  if (!shape.is_ours || age == last_->retypings.size())
    return replica::sqlite_value(json, type, scratch_);

  // A value that would be rounded stays as it was.
  auto converted = converted_value(*last_, age, slot, json);
  if (!converted) return replica::sqlite_value(json, type, scratch_);
  ValueType now{.scalar = type.scalar, .list = type.list};
  for (std::size_t next = age; next < last_->retypings.size(); ++next) {
    const Retyping& retyping = last_->retypings[next];
    if (retyping.slot == slot && retyping.successor == slot) now.scalar = retyping.to;
  }
  converted_ = std::move(*converted);
  return replica::sqlite_value(converted_, now, scratch_);
}

}  // namespace omnigraph::sql
