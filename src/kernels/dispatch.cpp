#include <cstdlib>
#include <string_view>

#include <cofacet/kernels/kernels.hpp>

namespace cofacet::kernels {

namespace baseline {
extern const Table kTable;
}
namespace avx2 {
extern const Table kTable;
}
namespace avx512 {
extern const Table kTable;
}

const Table* supported(int position) {
  if (position == 0) return &baseline::kTable;
#ifdef COFACET_X86_KERNELS
  // These are the features that cmake/Kernels.cmake turns on.
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                        __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") &&
                        __builtin_cpu_supports("popcnt");
  const bool has_avx512 = has_avx2 && __builtin_cpu_supports("avx512f") &&
                          __builtin_cpu_supports("avx512bw") &&
                          __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  if (position == 1 && has_avx2) return &avx2::kTable;
  if (position == 2 && has_avx512) return &avx512::kTable;
#endif
  return nullptr;
}

const Table& active() {
  static const Table* const chosen = [] {
    const char* limit = std::getenv("COFACET_SIMD");
    const std::string_view wanted = limit != nullptr ? limit : "";
    int position = 0;
    while (supported(position)->name != wanted && supported(position + 1) != nullptr) ++position;
    return supported(position);
  }();
  return *chosen;
}

}  // namespace cofacet::kernels
