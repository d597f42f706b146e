#pragma once

#include "lib/feed/commit_reader.hpp"
#include "lib/io/sorter.hpp"
#include "store/log.hpp"

namespace omnigraph {

/// Holds the changes of a dry run until its transaction has been rolled back.
class Preview {
 public:
  Preview(Graph& graph, const Filter& filter) : selection_{graph, filter} {}

  void add(const Change& change) {
    if (!selection_.has(*change.type) || !selection_.has(change.op)) return;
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
