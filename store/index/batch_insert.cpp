#include "store/index/batch_insert.hpp"

namespace omnigraph::store {

void BatchInsert::add(TypeNumber type, std::string_view id, std::int64_t number) {
  if (count_ == rows_.size()) flush();
  Row& row = rows_.at(count_++);
  row.type = type;
  row.id = id;
  row.number = number;
}

void BatchInsert::flush() {
  if (count_ == 0) return;
  // Prepared statements are kept, so there are only two sizes of them.
  const std::size_t batch = count_ == rows_.size() ? count_ : 1;
  std::string sql{sql_.head};
  for (std::size_t i = 0; i < batch; ++i) sql.append(i == 0 ? " " : ",").append(sql_.row);
  auto insert = db_.prepare(sql);
  for (std::size_t next = 0; next < count_; insert.step()) {
    insert.with(lane_, seq_);
    int index = 2;
    for (const std::size_t end = next + batch; next < end; ++next) {
      insert.bind(++index, rows_.at(next).type);
      insert.bind(++index, Blob{rows_.at(next).id});
      insert.bind(++index, rows_.at(next).number);
    }
  }
  count_ = 0;
}

}  // namespace omnigraph::store
