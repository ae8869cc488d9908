# One program for each folder. Each test runs on every back end, and most for every scalar type.

find_package(GTest REQUIRED)

add_library(sparsa_test_support STATIC)
sparsa_sources(sparsa_test_support support)
target_include_directories(sparsa_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(sparsa_test_support
  PUBLIC sparsa::io sparsa_internals GTest::gmock GTest::gtest_main)

# Tests are many templates and little work.
target_compile_options(sparsa_test_support INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-O0>)

# Parsing these would take half of each test file's time.
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_library(sparsa_test_headers OBJECT ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
target_link_libraries(sparsa_test_headers PRIVATE sparsa_test_support)
set(headers support/fixture.hpp support/oracle.hpp)
list(TRANSFORM headers REPLACE ".+" "$<$<COMPILE_LANGUAGE:CXX>:${CMAKE_CURRENT_SOURCE_DIR}/\\0>")
target_precompile_headers(sparsa_test_headers PRIVATE ${headers})

add_custom_target(sparsa_tests)

function(sparsa_test_program folder)
  add_executable(test_${folder})
  sparsa_sources(test_${folder} ${folder})
  target_link_libraries(test_${folder} PRIVATE sparsa_test_support ${ARGN})
  target_precompile_headers(test_${folder} REUSE_FROM sparsa_test_headers)
  add_dependencies(sparsa_tests test_${folder})
endfunction()

function(sparsa_test folder)
  sparsa_test_program(${folder} ${ARGN})
  add_test(NAME ${folder} COMMAND test_${folder} --gtest_brief=1)
endfunction()

sparsa_test(matrix)
sparsa_test(multiply)
sparsa_test(product)
sparsa_test(host_factor)
sparsa_test(factor)
sparsa_test(solver)
sparsa_test(stress)
sparsa_test(large)
find_package(LibArchive REQUIRED)
find_package(ZLIB REQUIRED)
sparsa_test(io LibArchive::LibArchive ZLIB::ZLIB)
sparsa_test(cli)
find_package(nlohmann_json REQUIRED)
target_link_libraries(test_cli PRIVATE nlohmann_json::nlohmann_json)
add_dependencies(test_cli sparsa_cli)

if(SPARSA_WITH_MPI)
  set(launch ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/launch)
  configure_file(support/launch ${launch} COPYONLY)
  sparsa_test_program(distributed MPI::MPI_CXX)
  set(program $<TARGET_FILE:test_distributed> --gtest_brief=1)
  foreach(ranks RANGE 1 4)
    add_test(NAME distributed_${ranks} COMMAND ${launch} ${ranks} ${program})
    set_tests_properties(distributed_${ranks} PROPERTIES TIMEOUT 600)
  endforeach()
  set(alone ${launch} 3 ${program} --gtest_also_run_disabled_tests)
  add_test(NAME distributed_failure COMMAND ${alone} --gtest_filter=*OfASolveEndsTheJob)
  set_tests_properties(distributed_failure PROPERTIES TIMEOUT 60
    PASS_REGULAR_EXPRESSION "sparsa: rank 1: the mesh is inverted")
  add_test(NAME distributed_memory COMMAND ${alone} --gtest_filter=*OutOfMemoryEndsTheJob)
  set_tests_properties(distributed_memory PROPERTIES TIMEOUT 60
    PASS_REGULAR_EXPRESSION "sparsa: rank 1: cannot allocate")
  add_subdirectory(petsc)
endif()
add_subdirectory(docs)
