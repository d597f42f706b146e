#include <fmt/format.h>

#include "omnigraph/change.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph {
namespace {

template <class Enum>
Enum named(std::string_view word, std::initializer_list<Enum> choices, std::string_view what,
           std::string_view expected) {
  for (const Enum choice : choices) {
    if (name_of(choice) == word) return choice;
  }
  throw Error{ErrorKind::bad_request,
              fmt::format("unknown {} '{}'; expected {}", what, word, expected)};
}

}  // namespace

void Filter::add_kind(std::string_view word) {
  kinds.insert(named(word, {Kind::node, Kind::edge}, "kind", "node or edge"));
}

void Filter::add_op(std::string_view word) {
  ops.insert(named(word, {Op::insert, Op::update, Op::remove}, "op", "insert, update or delete"));
}

void Recorder::begin_block(const Block& block) {
  blocks.push_back({block, {}});
  last_type_ = nullptr;
}

void Recorder::change(const Change& change) {
  auto& changes = blocks.back().changes;
  auto type =
      change.type == last_type_ ? changes.back().type : std::make_shared<Type>(*change.type);
  last_type_ = change.type;
  changes.push_back({std::move(type), change.op, std::string{change.id}, std::string{change.before},
                     std::string{change.after}});
}

}  // namespace omnigraph
