file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
file(GLOB_RECURSE network_sources CONFIGURE_DEPENDS server/*.cpp ui/*.cpp client/*.cpp replica/postgres/*.cpp)
file(GLOB_RECURSE import_sources CONFIGURE_DEPENDS import/*.cpp compare/*.cpp rewrite/*.cpp)
list(REMOVE_ITEM sources ${network_sources} ${import_sources})
include(${PROJECT_SOURCE_DIR}/cmake/Assets.cmake)

# All that `omnigraph` itself links. Each library here delays every poll.
set(libraries
    SQLite::SQLite3 fmt::fmt simdjson::simdjson PkgConfig::omnigraph_nettle PkgConfig::omnigraph_re2
    PkgConfig::omnigraph_utf8proc Threads::Threads $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
add_library(omnigraph_core STATIC ${sources})
set_target_properties(omnigraph_core PROPERTIES EXPORT_NAME core)
set_source_files_properties(state/graph.cpp PROPERTIES
  COMPILE_DEFINITIONS OMNIGRAPH_VERSION="${PROJECT_VERSION}")
target_include_directories(omnigraph_core PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(omnigraph_core PUBLIC omnigraph_store PRIVATE ${libraries})

# The whole library: the core, and all that reads files of any kind.
add_library(omnigraph_lib STATIC ${import_sources})
add_library(omnigraph::omnigraph ALIAS omnigraph_lib)
set_target_properties(omnigraph_lib PROPERTIES OUTPUT_NAME omnigraph EXPORT_NAME omnigraph)
target_link_libraries(omnigraph_lib
  PUBLIC omnigraph_core
  PRIVATE ${libraries} ZLIB::ZLIB LibLZMA::LibLZMA PkgConfig::omnigraph_archive PkgConfig::omnigraph_expat)

if(NOT OMNIGRAPH_NETWORK)
  return()
endif()

# All that talks to a network. Only omnigraph-http links it, so that local commands never load TLS.
file(READ server/openapi.json OMNIGRAPH_OPENAPI_JSON)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS server/openapi.json)
configure_file(server/openapi.hpp.in ${PROJECT_BINARY_DIR}/generated/lib/server/openapi.hpp @ONLY)
add_library(omnigraph_network STATIC ${network_sources})
target_include_directories(omnigraph_network PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(omnigraph_network
  PUBLIC omnigraph_core
  PRIVATE PkgConfig::libcurl PkgConfig::libpq PkgConfig::libmicrohttpd fmt::fmt simdjson::simdjson
          nlohmann_json::nlohmann_json)
