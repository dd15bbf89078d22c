// A shared object that is not a host program.
__attribute__((visibility("default"))) const int plain_value = 1;
