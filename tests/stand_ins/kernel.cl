typedef float float4 __attribute__((ext_vector_type(4)));

__attribute__((noinline)) float scaled(float value) { return value * 3.0f; }

__kernel void multiply(__global float4* out, __global const float* in, int steps) {
  __local float tile[256];
  const int lane = __builtin_amdgcn_workitem_id_x();
  float4 sum = 0.0f;
  for (int step = 0; step < steps; ++step) {
    tile[lane] = in[lane + step];
    __builtin_amdgcn_s_barrier();
    sum = __builtin_amdgcn_mfma_f32_16x16x4f32(tile[lane ^ 1], scaled(tile[lane]), sum, 0, 0, 0);
  }
  out[lane] = sum;
}
