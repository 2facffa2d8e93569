// The entry point of the family, and of its CUDA half.
#include "framelane/module.h"
