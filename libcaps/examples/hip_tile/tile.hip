// Multiplies two 16x16 tiles of halves in one wave, with whatever the GPU has for it.
#include "gpu_caps.h"

#include <algorithm>
#include <cstdio>
#include <hip/hip_runtime.h>


constexpr int k_size = 16;

template <typename T, int count> using Vector = T __attribute__((ext_vector_type(count)));

// A is row-major and B column-major, so that a lane reads neighbouring values of each.
__global__ void multiply(const _Float16* a, const _Float16* b, float* c) {
  const int lane = static_cast<int>(threadIdx.x);
#if CAPS_VALUE(HasMFMA)
  const int line = lane % k_size;
  const int group = lane / k_size;
  const auto slice = [&](const _Float16* tile) {
    return reinterpret_cast<const Vector<_Float16, 4>*>(tile + line * k_size)[group];
  };
  const auto sums = __builtin_amdgcn_mfma_f32_16x16x16f16(slice(a), slice(b), {}, 0, 0, 0);
  for (int item = 0; item < 4; ++item) {
    c[(group * 4 + item) * k_size + line] = sums[item];
  }
#elif CAPS_VALUE(HasWMMA_V1)
  const int line = lane % k_size;
  const auto whole = [&](const _Float16* tile) {
    return reinterpret_cast<const Vector<_Float16, 16>*>(tile)[line];
  };
  const auto sums = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(whole(a), whole(b), {});
  for (int item = 0; item < 8; ++item) {
    c[(item * 2 + lane / k_size) * k_size + line] = sums[item];
  }
#elif CAPS_VALUE(HasWMMA_V2)
  const int line = lane % k_size;
  const int group = lane / k_size;
  const auto slice = [&](const _Float16* tile) {
    return reinterpret_cast<const Vector<_Float16, 8>*>(tile + line * k_size)[group];
  };
  const auto sums = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(slice(a), slice(b), {});
  for (int item = 0; item < 8; ++item) {
    c[(group * 8 + item) * k_size + line] = sums[item];
  }
#else
  for (int cell = lane; cell < k_size * k_size; cell += static_cast<int>(blockDim.x)) {
    float sum = 0;
    for (int k = 0; k < k_size; ++k) {
      sum += static_cast<float>(a[cell / k_size * k_size + k] * b[cell % k_size * k_size + k]);
    }
    c[cell] = sum;
  }
#endif
}

int main() {
  constexpr int cells = k_size * k_size;
  hipDeviceProp_t device{};
  _Float16* ones = nullptr;
  float* product = nullptr;
  if (hipGetDeviceProperties(&device, 0) != hipSuccess ||
      hipMallocManaged(&ones, cells * sizeof *ones) != hipSuccess ||
      hipMallocManaged(&product, cells * sizeof *product) != hipSuccess) {
    std::fprintf(stderr, "no GPU to run on; this was built for %s\n", CAPS_TARGETS);
    return 1;
  }
  std::fill_n(ones, cells, 1);
  multiply<<<1, device.warpSize>>>(ones, ones, product);
  const bool is_right = hipDeviceSynchronize() == hipSuccess &&
                        std::count(product, product + cells, k_size) == cells;
  std::puts(is_right ? "right" : "wrong");
  return is_right ? 0 : 1;
}
