# These use CUDA's runtime, as the library's users do. They skip without a GPU.
if(HOSTPACE_CUDA)
  hostpace_test(gpu)
  add_custom_command(OUTPUT kernels.o
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} ${HOSTPACE_NVCC_FLAGS} -Xcompiler=-fPIC -c -o kernels.o ${CMAKE_CURRENT_SOURCE_DIR}/kernels.cu
    DEPENDS kernels.cu kernels.hpp VERBATIM)
  target_sources(test-gpu PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/kernels.o)
  target_link_libraries(test-gpu PRIVATE CUDA::cudart_static)
endif()
