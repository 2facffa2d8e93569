target_sources(framelane-tensor PRIVATE batch_module.cpp batch_step.cpp)
if(FRAMELANE_HAVE_CUDA)
  target_sources(framelane-tensor-cuda PRIVATE batch_step.cpp cuda_batch.cpp)
endif()
