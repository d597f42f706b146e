#include "lib/load/load_lines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <vector>

namespace omnigraph {
namespace {

struct NumberedLine {
  std::string_view text;
  std::uint64_t number;
  RowHash hash;
};

std::string at_line(std::uint64_t number, const std::exception& fault) {
  return fmt::format("line {}: {}", number, fault.what());
}

}  // namespace

EntityLines::EntityLines(const File& data, const Catalog& catalog, BadRows* bad_rows,
                         RowHashes* hashes)
    : catalog_{catalog}, bad_rows_{bad_rows}, hashes_{hashes}, reader_{data} {
  activity::begin("reading lines");
  reader_.read(first_);
}

void EntityLines::read(LoadInput& part) {
  LineParser parser{catalog_};
  std::unique_lock lock{mutex_};
  const bool first = !std::exchange(first_taken_, true);
  lock.unlock();
  LineBlock own;
  LineBlock& block = first ? first_ : own;
  try {
    do {
      parse(parser, block, part);
    } while (take(block));
  } catch (...) {
    lock.lock();
    failed_ = true;
    throw;
  }
}

// Blocks go out in order and are finished, so the faults that are kept are the file's first.
bool EntityLines::take(LineBlock& block) {
  const std::scoped_lock lock{mutex_};
  return !failed_ && !problems_.full() && reader_.read(block);
}

void EntityLines::parse(LineParser& parser, LineBlock& block, LoadInput& part) {
  bool faultless = true;
  std::uint64_t count = 0;
  std::vector<NumberedLine> lines;
  for (std::string_view line; block.next(line);)
    lines.push_back(
        {line, block.line_number(), hashes_ == nullptr ? RowHash{} : hashes_->hash_of(line)});
  for (const auto& [line, number, hash] : lines) {
    if (hashes_ != nullptr && hashes_->claim(hash)) {
      ++count;
      continue;
    }
    try {
      const EntityLine* entity = parser.parse(line);
      if (entity == nullptr) continue;
      part.add(*entity->type, entity->id, entity->image, number,
               entity->rounded.empty() ? hash : RowHash{});
      for (const Property* property : entity->rounded)
        part.note_rounded(*entity->type, *property, number);
    } catch (const BadInput& fault) {
      if (std::exchange(faultless, false) && block.is_first() &&
          dynamic_cast<const BadFile*>(&fault) != nullptr) {
        throw Error{ErrorKind::bad_request, at_line(number, fault), "nothing was written"};
      }
      reject(parser, line, number, fault.what(), part);
    } catch (const Error& error) {
      if (error.kind != ErrorKind::over_limit) throw;
      throw error.reworded(at_line(number, error), error.hint);
    }
    ++count;
  }
  rows_ += count;
  activity::advance(count);
}

void EntityLines::reject(LineParser& parser, std::string_view line, std::uint64_t number,
                         const char* fault, LoadInput& part) {
  if (bad_rows_ == nullptr) {
    problems_.add({fault, number});
    return;
  }
  const EntityLine* entity = parser.identify(line);
  bad_rows_->add(number, "", entity == nullptr ? "not JSON" : "no valid entity", fault);
  if (entity == nullptr) {
    const std::scoped_lock lock{mutex_};
    first_nameless_ = std::min(first_nameless_.value_or(number), number);
  } else if (entity->type != nullptr && !entity->id.empty()) {
    part.add_rejected(*entity->type, entity->id, number);
  }
}

LineOrigins::LineOrigins(const File& data, std::string name)
    : file_{File::scratch()}, name_{std::move(name)} {
  std::string buffer(std::size_t{256} << 10, '\0');
  for (std::size_t count = buffer.size(); count == buffer.size();) {
    count = data.read(buffer);
    file_.write({buffer.data(), count});
  }
  file_.rewind();
}

std::string LineOrigins::text_of(std::uint64_t number) {
  if (!reader_) {
    file_.rewind();
    reader_.emplace(file_);
  }
  std::string_view line;
  while (block_.line_number() < number && (block_.next(line) || reader_->read(block_))) {
  }
  return std::string{line.substr(0, line.size() - (line.ends_with('\r') ? 1 : 0))};
}

std::string LineOrigins::place_of(std::uint64_t number) {
  return fmt::format("line {}", number);
}

}  // namespace omnigraph
