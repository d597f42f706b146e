#include "cli/run.hpp"

int main(int argc, char** argv) {
  return omnigraph::cli::run(argc, argv, nullptr);
}
