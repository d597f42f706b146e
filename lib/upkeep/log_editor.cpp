#include "lib/upkeep/log_editor.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "omnigraph/error.hpp"

namespace omnigraph {
namespace {

constexpr std::size_t edited_batch_bytes = std::size_t{8} << 20;
constexpr std::size_t edited_batch_chunks = 100'000;

}  // namespace

std::optional<store::Position> LogEditor::edit_chunk(store::Position from, const Edit& edit) {
  store::LogRecord record;
  scan_.seek(from);
  if (!scan_.next(record)) return std::nullopt;
  const store::Position last = scan_.chunk_last();
  // Records join those of the chunk before only if no other chunk can lie between.
  if (std::min(from, scan_.chunk_first()) != next_) packer_.cut();
  scan_.seek(scan_.chunk_first());
  std::uint64_t count = 0;
  do {
    std::ignore = scan_.next(record);
    if (store::LogRecord edited = record; edit(edited, scratch_) && for_real_) packer_.add(edited);
    ++count;
  } while (record.position != last);
  activity::advance(count);
  if (for_real_) replaced_.push_back(last);
  if (packer_.packed_bytes() > edited_batch_bytes || replaced_.size() > edited_batch_chunks)
    finish();
  return next_ = last + 1;
}

void LogEditor::edit_commit(store::Seq seq, const Edit& edit) {
  for (std::optional from = store::position_of(seq, 0); from;) from = edit_chunk(*from, edit);
}

// Shrinking a row in place frees no page, so all old chunks go before the new ones are inserted.
void LogEditor::finish() {
  packer_.cut();
  for (const store::Position last : std::exchange(replaced_, {})) store::erase_chunk(db_, last);
  store::insert_chunks(db_, packer_.take());
}

}  // namespace omnigraph
