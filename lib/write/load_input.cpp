#include "lib/write/load_input.hpp"

#include <algorithm>
#include <future>
#include <mutex>
#include <thread>

#include "lib/io/input.hpp"
#include "lib/value/line_parser.hpp"
#include "lib/value/value.hpp"
#include "lib/write/problems.hpp"

namespace omnigraph {
namespace {

constexpr std::size_t named_memory = std::size_t{224} << 20;
constexpr std::size_t anonymous_memory = std::size_t{48} << 20;

std::string at_line(const LineBlock& block, const std::exception& fault) {
  return "line " + std::to_string(block.line_number()) + ": " + fault.what();
}

/// Hands blocks of lines to workers, each of which sorts its own.
class ParallelReader {
 public:
  ParallelReader(const File& data, const Catalog& catalog) : catalog_{catalog}, reader_{data} {}

  LoadInput run() {
    LineBlock first;
    reader_.read(first);
    const std::size_t workers =
        reader_.at_end() ? 1 : std::clamp(std::thread::hardware_concurrency(), 1U, 4U);
    std::vector<std::future<LoadInput>> helpers;
    while (helpers.size() + 1 < workers) {
      helpers.push_back(std::async(std::launch::async, [this, workers] {
        LineBlock block;
        return work(block, workers);
      }));
    }
    LoadInput all = work(first, workers);
    for (auto& helper : helpers) {
      LoadInput part = helper.get();
      all.named.absorb(std::move(part.named));
      all.anonymous.absorb(std::move(part.anonymous));
      std::ranges::transform(all.lines, part.lines, all.lines.begin(), std::plus{});
    }
    problems_.throw_if_any();
    return all;
  }

 private:
  LoadInput work(LineBlock& block, std::size_t workers) {
    LoadInput input{catalog_, workers};
    LineParser parser{catalog_};
    try {
      do {
        parse_block(parser, block, input);
      } while (take_block(block));
    } catch (...) {
      const std::scoped_lock lock{mutex_};
      failed_ = true;
      throw;
    }
    input.named.seal();
    input.anonymous.seal();
    return input;
  }

  // Blocks go out in order and are finished, so the faults that are kept are the file's first.
  bool take_block(LineBlock& block) {
    const std::scoped_lock lock{mutex_};
    return !failed_ && !problems_.full() && reader_.read(block);
  }

  void parse_block(LineParser& parser, LineBlock& block, LoadInput& input) {
    std::size_t faults = 0;
    std::string key;
    std::string value;
    std::uint64_t count = 0;
    for (std::string_view line; faults < Problems::most_faults && block.next(line); ++count) {
      try {
        const EntityLine* entity = parser.parse(line);
        if (entity == nullptr) continue;
        ++input.lines[static_cast<std::size_t>(entity->type->number)];
        WantedLine{block.line_number(), entity->image}.pack(value);
        if (entity->id.empty()) {
          match_key(key, *entity->type, entity->image);
          input.anonymous.add(key, value);
        } else {
          key.clear();
          append_entity_key(key, *entity->type, entity->id);
          input.named.add(key, value);
        }
      } catch (const BadInput& fault) {
        if (faults++ == 0 && dynamic_cast<const BadFile*>(&fault) != nullptr && block.is_first()) {
          throw Error{ErrorKind::bad_request, at_line(block, fault), "nothing was written"};
        }
        problems_.add({fault.what(), block.line_number()});
      } catch (const Error& error) {
        if (error.kind != ErrorKind::over_limit) throw;
        throw Error{error.kind, at_line(block, error), error.hint, error.details};
      }
    }
    activity::advance(count);
  }

  const Catalog& catalog_;
  std::mutex mutex_;
  LineReader reader_;
  Problems problems_;
  bool failed_ = false;
};

}  // namespace

LoadInput::LoadInput(const Catalog& catalog, std::size_t share)
    : named{named_memory / share},
      anonymous{anonymous_memory / share},
      lines(catalog.lineages().size()) {}

LoadInput read_load_input(const File& data, const Catalog& catalog) {
  activity::begin("reading lines");
  return ParallelReader{data, catalog}.run();
}

}  // namespace omnigraph
