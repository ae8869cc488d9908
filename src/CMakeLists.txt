find_package(fmt REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

# What code that uses the internal headers needs.
add_library(sparsa_internals INTERFACE)
target_include_directories(sparsa_internals INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(sparsa_internals INTERFACE fmt::fmt OpenMP::OpenMP_CXX)
if(SPARSA_WITH_CUDA)
  target_compile_definitions(sparsa_internals INTERFACE SPARSA_WITH_CUDA)
  target_compile_options(sparsa_internals INTERFACE
    $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=${OpenMP_CXX_FLAGS}>)
  target_link_libraries(sparsa_internals INTERFACE CUDA::cudart_static)
endif()

function(sparsa_library name)
  add_library(sparsa_${name} SHARED)
  add_library(sparsa::${name} ALIAS sparsa_${name})
  sparsa_sources(sparsa_${name} ${ARGN})
  set_target_properties(sparsa_${name} PROPERTIES EXPORT_NAME ${name}
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    VISIBILITY_INLINES_HIDDEN ON)
  target_compile_features(sparsa_${name} PUBLIC cxx_std_20)
  target_include_directories(sparsa_${name} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(sparsa_${name} PRIVATE $<BUILD_INTERFACE:sparsa_internals>)
endfunction()

sparsa_library(core backend matrix multiply product factor distributed krylov multigrid solver)

# GCC before 14 leaves constraints out of symbols, and Clang from 18 expects them.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 14)
  set(clang $<AND:$<COMPILE_LANG_AND_ID:CXX,Clang>,$<VERSION_GREATER_EQUAL:$<CXX_COMPILER_VERSION>,18>>)
  target_compile_options(sparsa_core INTERFACE $<${clang}:-fclang-abi-compat=17>)
endif()

# GCC vectorises a sweep only once its conditions are out of the loop, and leaves them in long ones.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  file(GLOB krylov_kernels krylov/*.cu)
  set_source_files_properties(${krylov_kernels} PROPERTIES COMPILE_OPTIONS
    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=>--param=max-unswitch-insns=250")
endif()

# A product's bits must not depend on which loop adds its terms.
set_source_files_properties(product/cpu/add_terms.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=off)

# The orderings and complete factors. Of SuiteSparse, only AMD and COLAMD (BSD licence) are linked.
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_path(SUITESPARSE_INCLUDE_DIR amd.h PATH_SUFFIXES suitesparse REQUIRED)
find_path(METIS_INCLUDE_DIR metis.h REQUIRED)
find_library(AMD_LIBRARY amd REQUIRED)
find_library(COLAMD_LIBRARY colamd REQUIRED)
find_library(METIS_LIBRARY metis REQUIRED)
target_include_directories(sparsa_core SYSTEM PRIVATE ${SUITESPARSE_INCLUDE_DIR} ${METIS_INCLUDE_DIR})
target_link_libraries(sparsa_core PRIVATE
  $<BUILD_INTERFACE:Eigen3::Eigen> ${AMD_LIBRARY} ${COLAMD_LIBRARY} ${METIS_LIBRARY})
# Eigen's threads would make the rounding depend on their number. Its namespace is renamed so that
# the loader cannot mix this copy with a caller's, which may align and free memory differently.
# It loads a complex float as one unaligned double, which UBSan would report. Without strict
# aliasing, each store makes its loops read all their pointers again.
set_source_files_properties(factor/host/cholesky.cpp factor/host/lu.cpp factor/host/supernodal_lu.cpp
  PROPERTIES COMPILE_DEFINITIONS "EIGEN_DONT_PARALLELIZE;EIGEN_MPL2_ONLY;Eigen=sparsa_eigen"
  COMPILE_OPTIONS "-fcx-fortran-rules;-fstrict-aliasing;-fno-sanitize=alignment")

add_subdirectory(io)
