// Usage: model-test [SEED [STEPS]]
//
// Takes random steps in a store and in a model of it, and compares what they hold after each.
// A failure names a seed, and `model-test SEED 1` repeats it.

#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cstdlib>

#include "tests/model/auditor.hpp"
#include "tests/model/rewrites.hpp"
#include "tests/model/steps.hpp"

namespace model {
namespace {

// The model keeps a whole graph for each commit, so a long run is many short lives.
constexpr int steps_per_store = 100;
constexpr int steps_per_rewrite = 20;
// A shorter run may miss a rare case by chance.
constexpr int steps_for_coverage = 4000;

std::uint64_t first_seed = 1;
int steps_wanted = steps_for_coverage;

struct Step {
  const char* name;
  std::size_t percent;
  bool (*take)(World&, const std::string& branch);
};

constexpr std::array<Step, 11> all_steps{{{"load", 16, load},
                                          {"mutate", 16, mutate},
                                          {"change the schema", 20, change_schema},
                                          {"merge", 14, merge},
                                          {"merge rivals", 8, merge_rivals},
                                          {"criss-cross", 4, criss_cross},
                                          {"revert", 8, revert},
                                          {"create a branch", 5, create_branch},
                                          {"delete a branch", 2, delete_any_branch},
                                          {"tag", 4, toggle_tag},
                                          {"clean up", 3, cleanup}}};

void live(std::uint64_t seed, Coverage& coverage) {
  CAPTURE(seed);
  World world{seed, coverage};
  Auditor auditor{world};
  for (int count = 0; count < steps_per_store; ++count) {
    const Step* step = all_steps.data();
    for (std::size_t roll = world.below(100); roll >= step->percent; ++step) roll -= step->percent;
    const std::string branch = world.any_branch();
    const std::string doing = fmt::format("step {}: {} on {}", count, step->name, branch);
    CAPTURE(doing);
    if (!step->take(world, branch)) world.saw("step that changed nothing");
    if (count % 12 == 0) tend_consumers(world);
    auditor.audit();
    if (count % steps_per_rewrite == steps_per_rewrite - 1) audit_rewrite(world);
  }
  auditor.audit_everything();
}

// Each happens about ten times in such a run, or more often.
constexpr std::array cases_to_meet{"add_type",
                                   "rename_type",
                                   "drop_type",
                                   "add_property",
                                   "rename_property",
                                   "drop_property",
                                   "change_property_type",
                                   "conversion to F64?",
                                   "conversion to String?",
                                   "conversion to Json?",
                                   "widening after a conversion",
                                   "another type for an unused property",
                                   "extend_enum",
                                   "add_constraint",
                                   "drop_constraint",
                                   "update_type_metadata",
                                   "update_property_metadata",
                                   "hard drop",
                                   "schema changed with branches open",
                                   "schema refused: a branch has a newer one",
                                   "schema refused: the data or the branches",
                                   "schema refused: unsupported",
                                   "load refused",
                                   "mutate refused",
                                   "fast_forward",
                                   "merge: several bases",
                                   "merge: from a newer schema",
                                   "merge: from an older schema",
                                   "merge: properties combined",
                                   "merge: all resolved",
                                   "merge: one resolved",
                                   "merge: edit of what was dropped",
                                   "merge refused: conflicts",
                                   "merge refused: a constraint",
                                   "revert",
                                   "revert: from an older schema",
                                   "revert: properties combined",
                                   "revert: one resolved",
                                   "revert refused: a constraint",
                                   "branch at a commit",
                                   "cleanup",
                                   "cleanup spared a consumer",
                                   "tag read after a cleanup",
                                   "boundary carried",
                                   "boundary carried unasked",
                                   "diff across steps",
                                   "diff back across steps",
                                   "replica altered",
                                   "rewrite refused",
                                   "rewrite: a new key",
                                   "rewrite: no key",
                                   "rewrite: another type",
                                   "rewrite: a column omitted",
                                   "rewrite: an entity forgotten",
                                   "rewrite: steps across a dropped commit",
                                   "rewrite: with gaps",
                                   "rewrite: of a hard drop"};

void require_coverage(Coverage& coverage) {
  CHECK(coverage["step that changed nothing"] < steps_wanted / 6);
  CHECK(coverage["merged"] > steps_wanted / 10);
  for (const std::string what : cases_to_meet) {
    CAPTURE(what);
    CHECK(coverage[what] >= 2);
  }
}

}  // namespace

TEST_CASE("the store agrees with the model after every random step") {
  og::set_warning_handler([](const std::string&) {});
  Coverage coverage;
  std::uint64_t seed = first_seed;
  for (int taken = 0; taken < steps_wanted; taken += steps_per_store) live(seed++, coverage);
  for (const auto& [what, count] : coverage) fmt::print("{:8} {}\n", count, what);
  if (steps_wanted >= steps_for_coverage) require_coverage(coverage);
}

}  // namespace model

int main(int argc, char** argv) {
  if (argc > 1) model::first_seed = std::stoull(argv[1]);
  if (argc > 2) model::steps_wanted = std::stoi(argv[2]);
  return doctest::Context{}.run();
}
