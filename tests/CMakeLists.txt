add_library(fault_shim MODULE faults/fault_shim.cpp)
set_target_properties(fault_shim PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} COMPILE_OPTIONS "-Wall;-Wextra" LINK_OPTIONS "")
target_link_libraries(fault_shim PRIVATE ${CMAKE_DL_LIBS})
