// Keeps each unit from compiling its own copy of std::format's formatters, which takes several seconds.
// libstdc++ 16 has the same declarations, but only for C++20. They name its internals, hence the version
// check.
#pragma once

#include <format>

#if defined(_GLIBCXX_RELEASE) && _GLIBCXX_RELEASE == 16
#define THALWEG_HAS_FORMAT_INSTANTIATION
extern template std::format_context::iterator std::__format::__do_vformat_to<char, 1>(
    std::format_context::iterator, std::string_view, std::format_context&);
// <format> instantiates this one too. Nothing calls it.
extern template std::wformat_context::iterator std::__format::__do_vformat_to<wchar_t, 1>(
    std::wformat_context::iterator, std::wstring_view, std::wformat_context&);
#endif
