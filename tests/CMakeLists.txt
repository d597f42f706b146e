find_package(doctest REQUIRED)

file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*.cpp)
list(FILTER fuzz_sources EXCLUDE REGEX libfuzzer_main)
add_library(fuzz_targets STATIC ${fuzz_sources})
target_link_libraries(fuzz_targets PUBLIC omnigraph_lib PRIVATE PkgConfig::omnigraph_re2)
if(OMNIGRAPH_FUZZ)
  add_executable(fuzzer fuzz/libfuzzer_main.cpp)
  target_link_libraries(fuzzer PRIVATE fuzz_targets)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit-tests ${unit_sources})
target_link_libraries(unit-tests PRIVATE fuzz_targets doctest::doctest fmt::fmt SQLite::SQLite3)
target_compile_definitions(unit-tests PRIVATE OMNIGRAPH_FUZZ_CORPUS="${CMAKE_CURRENT_SOURCE_DIR}/fuzz/corpus")
set_source_files_properties(unit/main.cpp model/model_test.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_test(NAME unit COMMAND unit-tests --test-suite-exclude=slow --source-file-exclude=*cost_test.cpp)
add_test(NAME cost COMMAND unit-tests --test-suite-exclude=slow --source-file=*cost_test.cpp)
add_test(NAME slow COMMAND unit-tests --test-suite=slow)

file(GLOB model_sources CONFIGURE_DEPENDS model/*.cpp)
add_executable(model-test ${model_sources})
target_link_libraries(model-test PRIVATE
  omnigraph_lib doctest::doctest fmt::fmt nlohmann_json::nlohmann_json SQLite::SQLite3)
if(OMNIGRAPH_NETWORK)
  target_link_libraries(model-test PRIVATE omnigraph_network)
  target_compile_definitions(model-test PRIVATE OMNIGRAPH_NETWORK)
endif()
add_test(NAME model COMMAND model-test 1 $<IF:$<BOOL:${OMNIGRAPH_SANITIZE}>,400,4000>)

set_tests_properties(unit cost slow model PROPERTIES TIMEOUT 300)
set_tests_properties(unit model PROPERTIES LABELS sanitize)

add_executable(consumer-example ${PROJECT_SOURCE_DIR}/examples/consumer.cpp)
target_link_libraries(consumer-example PRIVATE omnigraph_lib)

add_executable(apply-commits bench/apply_commits.cpp)
target_link_libraries(apply-commits PRIVATE omnigraph_lib)

# Preloaded before any sanitizer's runtime, so it is built without one.
add_library(fault_shim MODULE faults/fault_shim.cpp)
set_target_properties(fault_shim PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} COMPILE_OPTIONS "-Wall;-Wextra" LINK_OPTIONS "")
target_link_libraries(fault_shim PRIVATE ${CMAKE_DL_LIBS})

# `make sanitize` runs the tests that feed our own code bytes from outside, or that drive a C library.
# The others look at processes, files and costs, where a sanitizer only takes time.
set(sanitized
    compatibility "consume_(folder|postgres|replicas|sqlite)" damage filters "format.*" history
    "http_(client|evolution|review|robustness|upstream)" "import.*" kinds_of_file "load.*" mutate
    names_and_json reports "schema.*" sql threads values)
list(JOIN sanitized "|" sanitized)

# A missing pytest fails these tests, and not the build.
find_program(PYTEST NAMES pytest-3 pytest)
file(GLOB end_to_end CONFIGURE_DEPENDS e2e/test_*.py)
foreach(file ${end_to_end})
  get_filename_component(name ${file} NAME_WE)
  string(REGEX REPLACE "^test_" "" name ${name})
  add_test(NAME ${name} COMMAND ${PYTEST} ${file} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 ENVIRONMENT
    "OMNIGRAPH_BUILD_DIR=${PROJECT_BINARY_DIR};OMNIGRAPH_SANITIZED=$<BOOL:${OMNIGRAPH_SANITIZE}>")
  if(name MATCHES "^(${sanitized})$")
    set_tests_properties(${name} PROPERTIES LABELS sanitize)
  endif()
endforeach()

# The longest begin first, so that no core is left idle at the end of a first run.
set_tests_properties(consume_replicas http_robustness install model write_faults PROPERTIES COST 100)
