file(GLOB sources CONFIGURE_DEPENDS *.cpp commands/*.cpp commands/*/*.cpp)
add_library(omnigraph_cli STATIC ${sources})
target_link_libraries(omnigraph_cli PUBLIC omnigraph_lib fmt::fmt PRIVATE CLI11::CLI11)

add_executable(omnigraph programs/omnigraph.cpp)
target_link_libraries(omnigraph PRIVATE omnigraph_cli)

if(OMNIGRAPH_NETWORK)
  add_executable(omnigraph-http programs/omnigraph_http.cpp)
  target_link_libraries(omnigraph-http PRIVATE omnigraph_cli omnigraph_network)
endif()

add_executable(write-manual programs/write_manual.cpp)
target_link_libraries(write-manual PRIVATE omnigraph_cli)
