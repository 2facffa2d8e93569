add_library(framelane-face-crop STATIC crop_step.cpp face_window.cpp)
target_link_libraries(framelane-face-crop PUBLIC framelane-core)

target_sources(framelane-vision PRIVATE composites.cpp face_crop.cpp face_landmarks.cpp)
target_link_libraries(framelane-vision PRIVATE framelane-face-crop)
if(FRAMELANE_HAVE_CUDA)
  target_sources(framelane-vision-cuda PRIVATE face_crop_cuda.cpp)
  target_link_libraries(framelane-vision-cuda PRIVATE framelane-face-crop)
endif()
