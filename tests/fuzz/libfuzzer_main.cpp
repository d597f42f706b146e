// Fuzzes the target that $FUZZ_TARGET names.

#include <cstdint>
#include <cstdlib>

#include "tests/fuzz/targets.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chooses the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* const name = std::getenv("FUZZ_TARGET");
  static const auto& target = omnigraph::test::fuzz_targets().at(name == nullptr ? "schema" : name);
  target({reinterpret_cast<const char*>(data), size});
  return 0;
}
