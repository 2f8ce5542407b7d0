// fmt's compiled part. It is built in, since loading one more library would slow a cached answer.
#include <fmt/format-inl.h>

namespace fmt::detail {

template auto dragonbox::to_decimal(float) noexcept -> dragonbox::decimal_fp<float>;
template auto dragonbox::to_decimal(double) noexcept -> dragonbox::decimal_fp<double>;
template auto thousands_sep_impl(locale_ref) -> thousands_sep_result<char>;
template auto decimal_point_impl(locale_ref) -> char;
#if FMT_VERSION / 10000 == 10 // Debian 13's, whose header declares this one extern too
template void vformat_to(buffer<char>&, string_view, vformat_args<>::type, locale_ref);
#endif

} // namespace fmt::detail
