file(GLOB sources CONFIGURE_DEPENDS *.cpp commands/*.cpp commands/changes/*.cpp)
add_library(omnigraph_cli STATIC ${sources})
target_link_libraries(omnigraph_cli PUBLIC omnigraph_core fmt::fmt PRIVATE CLI11::CLI11)

file(GLOB sources CONFIGURE_DEPENDS commands/importing/*.cpp)
add_library(omnigraph_importing OBJECT ${sources})
target_link_libraries(omnigraph_importing PUBLIC omnigraph_cli omnigraph_lib)

add_executable(omnigraph programs/omnigraph.cpp)
target_link_libraries(omnigraph PRIVATE omnigraph_cli)

add_executable(omnigraph-import programs/omnigraph_import.cpp)
target_link_libraries(omnigraph-import PRIVATE omnigraph_importing)

if(OMNIGRAPH_NETWORK)
  add_executable(omnigraph-http programs/omnigraph_http.cpp)
  target_link_libraries(omnigraph-http PRIVATE omnigraph_importing omnigraph_network)
endif()

add_executable(write-manual programs/write_manual.cpp)
target_link_libraries(write-manual PRIVATE omnigraph_importing)
