add_library(framelane-scan-restore INTERFACE)
