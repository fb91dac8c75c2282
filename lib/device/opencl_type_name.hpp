#pragma once

#include <array>
#include <bit>
#include <string>
#include <tuple>
#include <type_traits>
#include <typeinfo>

namespace thalweg {

/// The name of a class without its namespaces and enclosing classes.
std::string get_unqualified_name(const std::type_info& type);

/// The name that OpenCL C gives the host's type T. An enum stands for its underlying type, a std::array for a
/// vector type, and a struct has the same name on both sides.
template <class T>
std::string get_opencl_type_name() {
  if constexpr (std::is_enum_v<T>) {
    return get_opencl_type_name<std::underlying_type_t<T>>();
  } else if constexpr (std::is_integral_v<T>) {
    constexpr std::array names{"char", "short", "int", "long"};
    return std::string(std::is_signed_v<T> ? "" : "u") + names[std::countr_zero(sizeof(T))];
  } else if constexpr (std::is_floating_point_v<T>) {
    return sizeof(T) == sizeof(float) ? "float" : "double";
  } else if constexpr (requires {
                         std::tuple_size<T>::value;
                         typename T::value_type;
                       }) {
    return get_opencl_type_name<typename T::value_type>() + std::to_string(std::tuple_size_v<T>);
  } else {
    return get_unqualified_name(typeid(T));
  }
}

}  // namespace thalweg
