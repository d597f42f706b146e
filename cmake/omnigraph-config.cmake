# find_package(omnigraph) gives the target omnigraph::omnigraph.
include(${CMAKE_CURRENT_LIST_DIR}/Dependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/omnigraph-targets.cmake)
