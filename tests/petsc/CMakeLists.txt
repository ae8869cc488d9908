# The plugin's tests for each PETSc, and the first one's tutorials if it has them.

get_property(names GLOBAL PROPERTY SPARSA_PETSC_NAMES)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(name IN LISTS names)
  add_executable(test_${name} ${sources})
  target_link_libraries(test_${name} PRIVATE peer::${name} GTest::gmock GTest::gtest_main)
  target_compile_options(test_${name} PRIVATE -O0)
  target_precompile_headers(test_${name} PRIVATE program.hpp)
  add_dependencies(test_${name} sparsa_${name})
  foreach(ranks 1 3)
    add_test(NAME ${name}_${ranks} COMMAND ${launch} ${ranks} $<TARGET_FILE:test_${name}> --gtest_brief=1)
    set_tests_properties(${name}_${ranks} PROPERTIES TIMEOUT 300
      ENVIRONMENT "PETSC_OPTIONS=-dll_append $<TARGET_FILE:sparsa_${name}>")
    add_test(NAME ${name}_${ranks}_gpu_values COMMAND ${launch} ${ranks} $<TARGET_FILE:test_${name}> --gtest_brief=1)
    set_tests_properties(${name}_${ranks}_gpu_values PROPERTIES TIMEOUT 300 SKIP_REGULAR_EXPRESSION "needs a CUDA build"
      ENVIRONMENT "PETSC_OPTIONS=-dll_append $<TARGET_FILE:sparsa_${name}> -sparsa_gpu_values")
  endforeach()
endforeach()

find_package(Python COMPONENTS Interpreter)
if(NOT names OR NOT Python_FOUND OR SPARSA_SANITIZE)
  return()
endif()
get_target_property(prefix peer::petsc PREFIX_OF_PETSC)
find_path(PETSC_TUTORIALS ksp/ksp/tutorials/ex2.c NO_DEFAULT_PATH
  PATHS ${prefix}/share/petsc/examples/src ${prefix}/../src /usr/share/petsc/3.18/share/petsc/examples/src)
if(NOT PETSC_TUTORIALS)
  return()
endif()
foreach(path ksp/ksp/tutorials/ex2 ksp/ksp/tutorials/ex45 ksp/ksp/tutorials/ex56 snes/tutorials/ex19 ts/tutorials/ex3)
  string(REGEX REPLACE "/.*/" _ name ${path})
  set_source_files_properties(${PETSC_TUTORIALS}/${path}.c PROPERTIES LANGUAGE CXX COMPILE_OPTIONS "-w;-O0")
  add_executable(${name} ${PETSC_TUTORIALS}/${path}.c)
  target_link_libraries(${name} PRIVATE peer::petsc)
  add_test(NAME tutorial_${name} COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/compare_tutorial.py
    ${launch} $<TARGET_FILE:sparsa_petsc> $<TARGET_FILE:${name}>)
  set_tests_properties(tutorial_${name} PROPERTIES TIMEOUT 300)
endforeach()
