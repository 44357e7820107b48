set(FERRY_GENERATED_DIR ${PROJECT_BINARY_DIR}/generated)

option(FERRY_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" ON)

function(ferry_configure target)
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR})
  target_include_directories(${target} SYSTEM PUBLIC ${FERRY_GENERATED_DIR})
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wnon-virtual-dtor -Wimplicit-fallthrough
    -Wno-missing-field-initializers
    $<$<BOOL:${FERRY_WARNINGS_AS_ERRORS}>:-Werror>)
endfunction()

# Sets `sources` to every source file in and below the current folder, except those of a sub-folder that has
# a CMakeLists.txt of its own.
function(ferry_find_sources)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  file(GLOB other_targets RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
  foreach(other ${other_targets})
    cmake_path(GET other PARENT_PATH folder)
    list(FILTER found EXCLUDE REGEX "^${folder}/")
  endforeach()
  set(sources ${found} PARENT_SCOPE)
endfunction()

# ferry_library(NAME [PUBLIC libraries...] [PRIVATE libraries...])
# A static library of the current folder's sources.
function(ferry_library name)
  ferry_find_sources()
  add_library(${name} STATIC ${sources})
  ferry_configure(${name})
  target_link_libraries(${name} ${ARGN})
endfunction()

# ferry_test(NAME libraries...)
# A GoogleTest program, build/PRESET/tests/NAME, of the current folder's sources.
function(ferry_test name)
  ferry_find_sources()
  add_executable(${name} ${sources})
  ferry_configure(${name})
  target_link_libraries(${name} PRIVATE test_support GTest::gmock_main ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  # Optimising the test bodies, or tracing their coverage, only costs build time.
  target_compile_options(${name} PRIVATE -O0 -fno-sanitize=fuzzer-no-link)
  add_dependencies(unit_tests ${name})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
endfunction()
