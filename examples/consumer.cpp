// Prints each change of a graph once, and remembers its place between runs.
// Usage: consumer STORE CURSOR_FILE

#include <iostream>
#include <omnigraph.hpp>

namespace og = omnigraph;

namespace {

class Printer : public og::CursorFileSink {
 public:
  using CursorFileSink::CursorFileSink;

  void begin_block(const og::Block& block) override {
    if (block.snapshot) std::cout << "start over\n";
  }

  void change(const og::Change& change) override {
    std::cout << og::name_of(change.op) << ' ' << change.type->name << ' ' << change.id << '\n';
  }

  void commit(const std::string& cursor) override {
    // The work first: a saved cursor must never be ahead of it.
    if (!std::cout.flush()) throw std::runtime_error{"cannot write the output"};
    CursorFileSink::commit(cursor);
  }
};

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 3) throw std::invalid_argument{"usage: consumer STORE CURSOR_FILE"};
    og::Graph graph{argv[1]};
    og::LocalSource source{graph};
    og::Consumer consumer{source, {.on_gap = og::ConsumerOptions::OnGap::baseline}};
    Printer printer{argv[2]};
    consumer.drain(printer);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
  }
}
