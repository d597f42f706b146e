#include "lib/load/load_input.hpp"

#include <algorithm>

#include "lib/io/input.hpp"
#include "lib/io/parallel.hpp"
#include "lib/text/ulid.hpp"
#include "lib/value/entity_key.hpp"
#include "omnigraph/format.hpp"

namespace omnigraph {
namespace {

constexpr std::size_t named_memory = std::size_t{224} << 20;
constexpr std::size_t anonymous_memory = std::size_t{48} << 20;

// An export spells values in full and adds the id, so it can be longer than what was read.
void require_exportable(const Type& type, std::string_view id, Image image) {
  std::size_t bytes = 0;
  Output counter{[&](std::string_view written) { bytes += written.size(); }};
  ExportLines{counter}.change({&type, Op::insert, id.empty() ? new_ulid() : id, {}, image});
  counter.flush();
  if (const std::size_t line = bytes - 1; line > max_line_bytes) {
    throw over_limit("line_bytes", max_line_bytes, line,
                     "'export' would write this entity as a line that long; shorten its values");
  }
}

}  // namespace

LoadInput::LoadInput(const Catalog& catalog, std::size_t share)
    : named{named_memory / share},
      anonymous{anonymous_memory / share},
      lines_(catalog.lineages().size()) {}

void LoadInput::add(const EntityLine& entity, std::uint64_t number, RowHash hash) {
  const Type& type = *entity.type;
  const std::string_view id = entity.id;
  const Image image = entity.image;
  for (const Property* property : entity.rounded) rounded[{&type, property}].add({1, number});
  // A row that was rounded gets no hash, so that the next input warns of it again.
  if (!entity.rounded.empty()) hash = {};
  // A shorter image fits a line, whatever its names and id add.
  if (image.size() > max_line_bytes / 2) require_exportable(type, id, image);
  ++lines_[static_cast<std::size_t>(type.number)];
  SortedRow{number, hash == RowHash{} ? SortedRow::Form::row : SortedRow::Form::hashed_row, hash,
            image}
      .pack(value_);
  if (id.empty()) {
    match_key(key_, type, image);
    anonymous.add(key_, value_);
  } else {
    key_.clear();
    append_entity_key(key_, type, id);
    named.add(key_, value_);
  }
}

void LoadInput::add_rejected(const Type& type, std::string_view id, std::uint64_t number) {
  SortedRow{number, SortedRow::Form::rejected}.pack(value_);
  named.add(entity_key(type, id), value_);
}

void LoadInput::add_set_aside(RowHashes& hashes) {
  SortedRow{0, SortedRow::Form::unclaimed}.pack(value_);
  const auto add_unclaimed = [&](std::string_view key) { named.add(key, value_); };
  for (const auto& [type, count] : hashes.end_claims(add_unclaimed)) {
    set_aside_[type] += count;
    lines_[static_cast<std::size_t>(type)] += count;
  }
}

void LoadInput::absorb(LoadInput&& other) {
  named.absorb(std::move(other.named));
  anonymous.absorb(std::move(other.anonymous));
  std::ranges::transform(lines_, other.lines_, lines_.begin(), std::plus{});
  for (const auto& [property, tally] : other.rounded) rounded[property].add(tally);
}

LoadInput sort_entities(const Catalog& catalog, bool is_long,
                        const std::function<void(LoadInput&)>& read) {
  const std::size_t threads = threads_for(is_long);
  const auto sorted_part = [&] {
    LoadInput part{catalog, threads};
    read(part);
    part.named.seal();
    part.anonymous.seal();
    return part;
  };
  LoadInput all{catalog};
  for (LoadInput& part : in_parallel(threads, sorted_part)) all.absorb(std::move(part));
  return all;
}

}  // namespace omnigraph
