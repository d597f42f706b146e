#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lib/io/merge_heap.hpp"
#include "omnigraph/error.hpp"
#include "omnigraph/file.hpp"

namespace omnigraph {

/// Sorts pairs of byte strings, by key and then by value, in bounded memory.
/// What does not fit goes to nameless files, so no failure leaves anything behind.
class Sorter {
 public:
  class Reader;

  explicit Sorter(std::size_t memory_bytes) : budget_{memory_bytes} {}

  void add(std::string_view key, std::string_view value = {});
  /// Sorts what is in memory now, so that a caller can choose the thread that does so.
  void seal();
  /// Takes over the pairs of `other`, and its memory.
  void absorb(Sorter&& other);
  [[nodiscard]] std::uint64_t size() const { return size_; }

  /// Reads all pairs in order, as often as wanted. Nothing may be added while a Reader lives.
  [[nodiscard]] Reader read();

 private:
  struct Entry {
    std::uint64_t digit;  ///< The part of the key that the current sorting pass compares.
    const char* record;
  };
  struct Release {
    std::size_t mapped_size;  ///< 0 for a block from the heap.
    void operator()(char* block) const;
  };
  struct MemoryRun {
    std::vector<std::unique_ptr<char, Release>> blocks;
    std::span<char> room;  ///< What is left of the last block.
    std::vector<Entry> entries;
  };
  struct FileRun {
    std::shared_ptr<File> file;
    std::uint64_t begin;
    std::uint64_t end;
  };

  static void sort_by_digit(std::span<Entry> entries);
  static void sort(std::span<Entry> entries, std::size_t depth);
  void add_block(std::size_t at_least);
  void spill();

  std::size_t budget_;
  std::size_t used_ = 0;
  std::uint64_t size_ = 0;
  MemoryRun open_;
  std::vector<MemoryRun> in_memory_;
  std::vector<FileRun> on_disk_;
  std::shared_ptr<File> file_;
};

class Sorter::Reader {
 public:
  /// Moves to the first or next pair; false after the last. The views last until the next call.
  bool next();
  [[nodiscard]] std::string_view key() const { return key_; }
  [[nodiscard]] std::string_view value() const { return value_; }

 private:
  friend class Sorter;

  /// A key or a value. Those of a large record stay in their file until it is that record's turn,
  /// so memory holds one such record and not one for each run.
  struct Part {
    std::string_view held;
    const File* file = nullptr;  ///< Null if it is held.
    std::uint64_t offset = 0;
    std::size_t size = 0;

    [[nodiscard]] std::string_view read(std::size_t from, std::size_t most,
                                        std::string& scratch) const;
    [[nodiscard]] int compare(const Part& other) const;
  };
  struct Source {
    bool advance();
    void require(std::size_t bytes);
    [[nodiscard]] bool follows(const Source& other) const;

    std::span<const Entry> entries;
    FileRun run;
    std::string buffer;
    std::size_t offset = 0;
    Part key;
    Part value;
  };

  MergeHeap<Source> heap_;
  std::string_view key_;
  std::string_view value_;
  std::string large_key_;
  std::string large_value_;
  bool started_ = false;
  activity::Ticker ticker_;
};

}  // namespace omnigraph
