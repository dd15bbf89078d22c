// Programs for Intel's compiler. The build defines one of these names for each.
#if defined(EXPORTER)

__attribute__((overloadable)) uint __spirv_SpecConstant(int id, uint otherwise);

uint exported(uint value) {
  return value + __spirv_SpecConstant(7, 1U);
}

kernel void read_constant(global uint *out) {
  *out = exported(0);
}

#elif defined(IMPORTER)

uint exported(uint value);

kernel void call_import(global uint *out) {
  *out = exported(*out);
}

#elif defined(TRAITS)

kernel void speak(global uint *x) {
  printf("%u\n", *x);
}

kernel void number(global uint *x) {
  x[get_global_id(0)] = (uint)get_global_id(0);
}

#elif defined(DOUBLES)

kernel void halve(global double *x) {
  *x /= 2 + *x;
}

kernel void increment(global uint *x) {
  *x += 1;
}

#endif
