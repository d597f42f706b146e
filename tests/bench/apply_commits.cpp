// Runs each line of standard input as one mutation, which spares the benchmark a process per
// commit. Usage: apply-commits STORE

#include <exception>
#include <iostream>
#include <omnigraph.hpp>

int main(int argc, char** argv) {
  try {
    if (argc != 2) throw std::invalid_argument{"usage: apply-commits STORE"};
    omnigraph::Graph graph{argv[1]};
    for (omnigraph::MutateRequest request; std::getline(std::cin, request.source);) {
      omnigraph::mutate(graph, request);
    }
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
  }
}
