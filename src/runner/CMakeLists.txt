hostpace_library(runner hostpace_gpu hostpace_machine OpenMP::OpenMP_CXX)
