# Also a project of its own, which builds the module against an installed Sparsa.
cmake_minimum_required(VERSION 3.25)
project(sparsa_python LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(sparsa REQUIRED)
  set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
endif()

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB bindings CONFIGURE_DEPENDS bindings/*.cpp)
nanobind_add_module(sparsa_python NB_SUPPRESS_WARNINGS ${bindings})
target_link_libraries(sparsa_python PRIVATE sparsa::io)
target_compile_definitions(sparsa_python PRIVATE SPARSA_VERSION="${sparsa_VERSION}")

# With this folder of the build on PYTHONPATH, the package imports in place.
set(package ${CMAKE_CURRENT_BINARY_DIR}/sparsa)
set_target_properties(sparsa_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS sparsa/*.py sparsa/*.pyi sparsa/py.typed)
foreach(module IN LISTS modules)
  cmake_path(GET module FILENAME name)
  file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS sparsa_python LIBRARY DESTINATION sparsa COMPONENT python)
  if(SPARSA_NOTICES)
    install(DIRECTORY ${SPARSA_NOTICES} DESTINATION sparsa COMPONENT python)
  endif()
  if(NOT PROJECT_IS_TOP_LEVEL)
    # A wheel has no links, so each library has one name.
    foreach(library sparsa_core sparsa_io)
      set_property(TARGET ${library} PROPERTY VERSION)
      set_property(TARGET ${library} PROPERTY SOVERSION)
      install(TARGETS ${library} LIBRARY DESTINATION sparsa COMPONENT python)
    endforeach()
  endif()
endif()

if(SPARSA_BENCH)
  add_library(sparsa_time_calls MODULE bench/time_calls.cpp)
  target_link_libraries(sparsa_time_calls PRIVATE sparsa::io)
endif()

if(SPARSA_TESTS)
  add_test(NAME python WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
    COMMAND ${Python_EXECUTABLE} -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/tests)
  add_test(NAME example_nonlinear_heat
    COMMAND ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/../examples/nonlinear_heat.py)
  set_tests_properties(example_nonlinear_heat
    PROPERTIES ENVIRONMENT PYTHONPATH=${CMAKE_CURRENT_BINARY_DIR})
endif()
