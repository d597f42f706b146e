// Usage: model-test [SEED [STEPS]]

#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>
#include <fmt/core.h>

#include <cstdlib>

#include "tests/model/world.hpp"

namespace {

// Each audit reads the whole history, so a long run is many short lives.
constexpr std::uint64_t steps_per_store = 100;

std::uint64_t first_seed = 1;
std::uint64_t steps = 1500;

}  // namespace

TEST_CASE("the store agrees with the model after every random step") {
  std::map<std::string, int> happened;
  for (std::uint64_t seed = first_seed; (seed - first_seed) * steps_per_store < steps; ++seed) {
    CAPTURE(seed);
    model::World world{seed};
    model::Auditor auditor{world};
    for (std::uint64_t step = 0; step < steps_per_store; ++step) {
      CAPTURE(step);
      const std::string last = model::take_step(world);
      CAPTURE(last);
      ++happened[last];
      auditor.audit();
    }
  }
  for (const auto& [what, count] : happened) fmt::print("{:8} {}\n", count, what);
}

int main(int argc, char** argv) {
  if (argc > 1) first_seed = std::strtoull(argv[1], nullptr, 10);
  if (argc > 2) steps = std::strtoull(argv[2], nullptr, 10);
  return doctest::Context{}.run();
}
