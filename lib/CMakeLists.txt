file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
file(GLOB http_sources CONFIGURE_DEPENDS http/*.cpp)
list(FILTER sources EXCLUDE REGEX "/lib/http/[^/]*$")

add_library(omnigraph_lib STATIC ${sources})
add_library(omnigraph::omnigraph ALIAS omnigraph_lib)
set_target_properties(omnigraph_lib PROPERTIES OUTPUT_NAME omnigraph EXPORT_NAME omnigraph)
set_source_files_properties(graph.cpp PROPERTIES
  COMPILE_DEFINITIONS OMNIGRAPH_VERSION="${PROJECT_VERSION}")
target_include_directories(omnigraph_lib PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/public>)
target_link_libraries(omnigraph_lib
  PUBLIC omnigraph_store
  PRIVATE fmt::fmt simdjson::simdjson PkgConfig::omnigraph_nettle PkgConfig::omnigraph_re2
          Threads::Threads $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

# Both ends of HTTP. Only omnigraph-http links them, so that local commands never load TLS.
file(READ http/openapi.json OMNIGRAPH_OPENAPI_JSON)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS http/openapi.json)
configure_file(http/openapi.hpp.in ${PROJECT_BINARY_DIR}/generated/lib/http/openapi.hpp @ONLY)
add_library(omnigraph_http STATIC ${http_sources})
target_include_directories(omnigraph_http PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(omnigraph_http
  PUBLIC omnigraph_lib
  PRIVATE PkgConfig::httplib fmt::fmt simdjson::simdjson nlohmann_json::nlohmann_json)
