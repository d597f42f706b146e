#pragma once

#include "lib/io/sorter.hpp"
#include "lib/state/selection.hpp"
#include "lib/value/entity_key.hpp"
#include "store/log.hpp"

namespace omnigraph {

/// Holds the changes of a dry run until its transaction has been rolled back.
class Preview {
 public:
  explicit Preview(Selection selection) : selection_{std::move(selection)} {}

  [[nodiscard]] const Selection& selection() const { return selection_; }

  void add(const Change& change) {
    if (!selection_.wants(change)) return;
    std::string record;
    store::append_record(
        record, {{}, change.type->number, change.op, change.id, change.before, change.after});
    changes_.add(entity_key(*change.type, change.id), record);
  }

  void send(const Block& block, ChangeSink& sink) {
    sink.begin_block(block);
    for (auto reader = changes_.read(); reader.next();) {
      ByteReader bytes{reader.value()};
      const store::LogRecord record = store::read_record(bytes, store::Seq::none);
      sink.change(
          {&block.catalog->at(record.type), record.op, record.id, record.before, record.after});
    }
    sink.end_block();
  }

 private:
  Selection selection_;
  Sorter changes_{std::size_t{16} << 20};
};

}  // namespace omnigraph
