// A plugin that was built for another version of the interface.

extern "C" int framelane_register_family(int /*abi_version*/, void* /*registry*/) { return 999; }
