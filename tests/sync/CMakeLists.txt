# Linked to the fake driver, which the library then finds already loaded.
if(HOSTPACE_CUDA)
  hostpace_test(sync)
  target_link_libraries(test-sync PRIVATE fake_cuda)
endif()
