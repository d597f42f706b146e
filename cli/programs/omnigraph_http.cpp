#include "cli/run.hpp"
#include "lib/http/client.hpp"
#include "lib/http/server.hpp"

int main(int argc, char** argv) {
  const omnigraph::cli::Network network{omnigraph::connect, omnigraph::serve};
  return omnigraph::cli::run(argc, argv, &network);
}
