#include "cli/run.hpp"
#include "lib/client/client.hpp"
#include "lib/server/server.hpp"

int main(int argc, char** argv) {
  const omnigraph::cli::Network network{omnigraph::connect,
                                        omnigraph::serve,
                                        omnigraph::serve_viewer,
                                        omnigraph::make_postgres_sink,
                                        omnigraph::read_postgres_position,
                                        omnigraph::postgres_label};
  return omnigraph::cli::run(argc, argv, &network);
}
