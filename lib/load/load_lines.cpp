#include "lib/load/load_lines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <utility>
#include <vector>

namespace omnigraph {
namespace {

class EntityLines {
 public:
  EntityLines(const File& data, const Catalog& catalog, LoadPlan& plan, RowHashes* hashes)
      : catalog_{catalog}, plan_{plan}, hashes_{hashes}, reader_{data} {}

  LoadInput read_all() {
    reader_.read(first_);
    return sort_entities(catalog_, !reader_.at_end(), [&](LoadInput& part) { read_some(part); });
  }

 private:
  struct NumberedLine {
    std::string_view text;
    std::uint64_t number;
    RowHash hash;
  };

  void read_some(LoadInput& part) try {
    LineParser parser{catalog_};
    if (!first_taken_.exchange(true)) parse(parser, first_, part);
    for (LineBlock block; take(block);) parse(parser, block, part);
  } catch (...) {
    failed_ = true;
    throw;
  }

  // Blocks go out in order and are finished, so the faults that are found are the file's first.
  bool take(LineBlock& block) {
    const std::scoped_lock lock{mutex_};
    return !failed_ && (plan_.sets_bad_rows_aside() || !plan_.bad_rows.full()) &&
           reader_.read(block);
  }

  void parse(LineParser& parser, LineBlock& block, LoadInput& part) {
    std::vector<NumberedLine> lines;
    for (std::string_view text; block.next(text);) {
      const RowHash hash = hashes_ == nullptr ? RowHash{} : hashes_->hash_of(text);
      lines.push_back({text, block.line_number(), hash});
    }
    bool faultless = true;
    std::uint64_t rows = lines.size();
    for (const NumberedLine& line : lines) {
      if (hashes_ != nullptr && hashes_->claim(line.hash)) continue;
      try {
        const EntityLine* entity = parser.parse(line.text);
        if (entity == nullptr) --rows;
        if (entity != nullptr) part.add(*entity, line.number, line.hash);
      } catch (const BadInput& fault) {
        if (std::exchange(faultless, false) && block.is_first() &&
            dynamic_cast<const BadFile*>(&fault) != nullptr) {
          throw Error{ErrorKind::bad_request, at_line(line, fault), "nothing was written"};
        }
        reject(parser.identify(line.text), line.number, fault.what(), part);
      } catch (const Error& error) {
        if (error.kind != ErrorKind::over_limit) throw;
        throw error.reworded(at_line(line, error), error.hint);
      }
    }
    std::atomic_ref{plan_.all_rows} += rows;
    activity::advance(rows);
  }

  static std::string at_line(const NumberedLine& line, const std::exception& fault) {
    return fmt::format("line {}: {}", line.number, fault.what());
  }

  void reject(const EntityLine* entity, std::uint64_t number, std::string fault, LoadInput& part) {
    const char* reason = entity == nullptr ? "not JSON" : "no valid entity";
    plan_.bad_rows.add({std::move(fault), number, reason});
    if (entity == nullptr) {
      const std::scoped_lock lock{mutex_};
      plan_.nameless_row = std::min(plan_.nameless_row.value_or(number), number);
    } else if (entity->type != nullptr && !entity->id.empty()) {
      part.add_rejected(*entity->type, entity->id, number);
    }
  }

  const Catalog& catalog_;
  LoadPlan& plan_;
  RowHashes* hashes_;
  std::mutex mutex_;  ///< Guards the reader, and the plan's `nameless_row`.
  LineReader reader_;
  LineBlock first_;  ///< Read ahead, to learn whether the input is long.
  std::atomic<bool> first_taken_ = false;
  std::atomic<bool> failed_ = false;
};

}  // namespace

LoadInput read_entity_lines(const File& data, const Catalog& catalog, LoadPlan& plan,
                            RowHashes* hashes) {
  activity::begin("reading lines");
  LoadInput input = EntityLines{data, catalog, plan, hashes}.read_all();
  if (!plan.sets_bad_rows_aside()) plan.bad_rows.throw_if_any();
  if (hashes != nullptr) input.add_set_aside(*hashes);
  return input;
}

RowOrigins::Origin LineOrigins::origin_of(std::uint64_t number) {
  if (!reader_) {
    data_.rewind();
    reader_.emplace(data_);
  }
  std::string_view line;
  while (block_.line_number() < number && (block_.next(line) || reader_->read(block_))) {
  }
  if (line.ends_with('\r')) line.remove_suffix(1);
  return {name_, number, std::string{line}};
}

std::string LineOrigins::place_of(std::uint64_t number) {
  return fmt::format("line {}", number);
}

}  // namespace omnigraph
