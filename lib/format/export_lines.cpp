#include "lib/format/documents.hpp"
#include "omnigraph/format.hpp"

namespace omnigraph {

void ExportLines::change(const Change& change) {
  const Type& type = *change.type;
  const bool edge = type.kind == Kind::edge;
  fields_.split(change.after);
  json_.begin_object().key(edge ? "edge" : "type").word(type.name).key("id").string(change.id);
  if (edge) json_.key("from").raw(fields_[from_slot]).key("to").raw(fields_[to_slot]);
  write_properties(json_.key("data").begin_object(), type, fields_);
  json_.end_object().end_object().end_line();
}

}  // namespace omnigraph
