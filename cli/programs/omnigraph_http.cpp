#include "cli/run.hpp"
#include "lib/http/client.hpp"
#include "lib/http/server.hpp"

int main(int argc, char** argv) {
  const omnigraph::cli::Network network{
      omnigraph::connect, omnigraph::serve, omnigraph::make_postgres_sink,
      omnigraph::read_postgres_position, omnigraph::postgres_label};
  return omnigraph::cli::run(argc, argv, &network);
}
