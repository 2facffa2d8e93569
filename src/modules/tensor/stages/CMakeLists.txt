# Needs no toolkit, so that the GPU's jobs are tested everywhere.
add_library(framelane-tensor-stages STATIC
  cpu_blocks.cpp evidence.cpp keys.cpp pass_jobs.cpp route.cpp)
target_link_libraries(framelane-tensor-stages PUBLIC framelane-tensor-parts)
framelane_embed_sources(framelane-tensor-stages ../kernel/tensor_pass.h)
# Its loops are written for the compiler's vectoriser, and must round as the GPU's kernel does.
set_source_files_properties(cpu_blocks.cpp PROPERTIES COMPILE_OPTIONS
  "-fno-trapping-math;-ffp-contract=off;$<$<CONFIG:Release>:-O3>")

target_sources(framelane-tensor PRIVATE stage_modules.cpp)
target_link_libraries(framelane-tensor PRIVATE framelane-tensor-stages)
if(FRAMELANE_HAVE_CUDA)
  target_sources(framelane-tensor-cuda PRIVATE cuda_stages.cpp)
  target_link_libraries(framelane-tensor-cuda PRIVATE framelane-tensor-stages)
endif()
