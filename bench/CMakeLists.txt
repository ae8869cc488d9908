# sparsa-bench, a client of the public headers. It alone links cuSPARSE, cuBLAS and MKL.

find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(ZLIB REQUIRED)

add_library(sparsa_problems STATIC timing.cpp)
sparsa_sources(sparsa_problems problem)
target_include_directories(sparsa_problems PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(sparsa_problems PUBLIC sparsa::io fmt::fmt OpenMP::OpenMP_CXX ZLIB::ZLIB)

add_executable(sparsa_bench main.cpp results.cpp peer/peer.cpp)
sparsa_sources(sparsa_bench measure)
set_target_properties(sparsa_bench PROPERTIES OUTPUT_NAME sparsa-bench)
target_link_libraries(sparsa_bench PRIVATE sparsa_problems CLI11::CLI11 nlohmann_json::nlohmann_json)

add_executable(sparsa_sweep sweep.cpp)
set_target_properties(sparsa_sweep PROPERTIES OUTPUT_NAME sparsa-sweep)
target_link_libraries(sparsa_sweep PRIVATE sparsa_problems)
target_compile_options(sparsa_sweep PRIVATE -O0)

# Sparsa's side of compare_splu.py.
add_library(sparsa_time_factor MODULE time_factor.cpp)
target_link_libraries(sparsa_time_factor PRIVATE sparsa::io fmt::fmt)

if(TARGET peer::petsc)
  add_executable(sparsa_bench_petsc petsc/compare.cpp)
  set_target_properties(sparsa_bench_petsc PROPERTIES OUTPUT_NAME sparsa-bench-petsc)
  target_link_libraries(sparsa_bench_petsc PRIVATE sparsa::io peer::petsc fmt::fmt)

  add_executable(sparsa_bench_petsc_operations petsc/operations.cpp)
  set_target_properties(sparsa_bench_petsc_operations PROPERTIES
    OUTPUT_NAME sparsa-bench-petsc-operations)
  target_link_libraries(sparsa_bench_petsc_operations PRIVATE sparsa::io peer::petsc fmt::fmt)
endif()

if(SPARSA_WITH_CUDA)
  sparsa_sources(sparsa_bench peer/cuda)
  target_compile_definitions(sparsa_bench PRIVATE SPARSA_WITH_CUDA DISABLE_CUSPARSE_DEPRECATED)
  target_compile_options(sparsa_bench PRIVATE
    $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=${OpenMP_CXX_FLAGS}>)
  target_link_libraries(sparsa_bench PRIVATE CUDA::cudart_static CUDA::cusparse CUDA::cublas)
endif()

set(MKL_ROOT "$ENV{MKLROOT}" CACHE PATH "Where MKL, the benchmark's peer on the CPU, is installed")
option(SPARSA_MKL_STATIC "Link MKL into sparsa-bench, to run it where MKL is not installed" OFF)
if(MKL_ROOT)
  set(mkl_lib ${MKL_ROOT}/lib)
  if(SPARSA_MKL_STATIC)
    set(parts intel_lp64 gnu_thread core)
    list(TRANSFORM parts REPLACE ".+" "${mkl_lib}/libmkl_\\0.a")
    target_link_libraries(sparsa_bench PRIVATE "$<LINK_GROUP:RESCAN,${parts}>" ${CMAKE_DL_LIBS})
    target_link_options(sparsa_bench PRIVATE LINKER:--gc-sections)
  else()
    # PyPI's packages have the numbered name only.
    find_library(MKL_RT NAMES mkl_rt libmkl_rt.so.3 libmkl_rt.so.2 HINTS ${mkl_lib} REQUIRED)
    target_link_libraries(sparsa_bench PRIVATE ${MKL_RT})
  endif()
  sparsa_sources(sparsa_bench peer/mkl)
  target_compile_definitions(sparsa_bench PRIVATE SPARSA_WITH_MKL)
  target_include_directories(sparsa_bench SYSTEM PRIVATE ${MKL_ROOT}/include)
endif()

if(SPARSA_TESTS)
  enable_testing()
  # The program checks every result against an oracle, and fails if one is wrong.
  add_test(NAME bench COMMAND sparsa_bench --device cpu --scalar f64,c64
    --only spmv,spmv_best,spmm,spmv_t,spmv_plan,spmv_refresh,spmv_refresh_only
    --only spgemm,spgemm_refresh,ptap,assembly_refresh,cg_jacobi,solve_cg_jacobi
    convection3d:6 mesh:${CMAKE_CURRENT_SOURCE_DIR}/problem/cube.txt:2:rcm)
  add_test(NAME bench_factors COMMAND sparsa_bench --device cpu --scalar f32,f64,c64,c128
    --only trsv,trsv_direct,ilu0,ilu0_refresh,ic0,solve_cg_icc,solve_cg_icc_multicolor
    --only solve_cg_icc_block,solve_bcgs_jacobi,solve_bcgs_ilu,solve_gmres_jacobi,solve_gmres_ilu
    --only solve_cg_amg,solve_gmres_amg,amg_refresh
    convection3d:6 helmholtz3d:5 mesh:${CMAKE_CURRENT_SOURCE_DIR}/problem/cube.txt:2:rcm)
  # The program passes over a given matrix that meets a zero pivot, and none of these should.
  set_tests_properties(bench_factors PROPERTIES FAIL_REGULAR_EXPRESSION "pivot")
  add_test(NAME sweep COMMAND sparsa_sweep cpu f32 shuffled:200 arrow:99 banded:99 tall:99 quartic:99)
  add_test(NAME bench_reports_failure COMMAND sparsa_bench --device cpu diffusion3d:-1)
  set_tests_properties(bench_reports_failure PROPERTIES WILL_FAIL ON)
endif()
