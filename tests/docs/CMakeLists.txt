# The manual's samples are compiled or run, and its figures must be those of bench/results.

find_package(Python COMPONENTS Interpreter)
if(NOT Python_FOUND OR SPARSA_SANITIZE)
  return()
endif()

find_package(OpenMP REQUIRED COMPONENTS CXX)
set(samples Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/samples.py)
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
add_custom_command(OUTPUT samples.cpp COMMAND ${samples} cpp samples.cpp DEPENDS samples.py ${pages})
add_executable(sparsa_samples ${CMAKE_CURRENT_BINARY_DIR}/samples.cpp)
target_include_directories(sparsa_samples PRIVATE .. ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(sparsa_samples PRIVATE sparsa::io GTest::gtest_main OpenMP::OpenMP_CXX
  $<TARGET_NAME_IF_EXISTS:MPI::MPI_CXX>)
target_compile_options(sparsa_samples PRIVATE -O0 -Wno-unused)

add_test(NAME docs_commands COMMAND ${samples} sh ${PROJECT_BINARY_DIR})
add_test(NAME docs_figures COMMAND Python::Interpreter ${PROJECT_SOURCE_DIR}/bench/report.py --check)
