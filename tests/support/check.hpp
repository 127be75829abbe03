// Catch2, whichever of its two versions the system has, and seeded property tests.
#pragma once

#if __has_include(<catch2/catch_all.hpp>)
#include <catch2/catch_all.hpp>
using Catch::Approx;
#else
#include <catch2/catch.hpp>
#endif

#include <rapidcheck.h>

#include <cstdio>
#include <string>

/// Ends a test that lacks a device or a right here. CTest reports it as skipped.
#define SKIP_UNLESS(condition, reason)                        \
  if (!(condition)) {                                         \
    std::puts((std::string{"SKIPPED: "} + (reason)).c_str()); \
    return;                                                   \
  }

/// A package is no reason to skip, as anyone can install it.
#define REQUIRE_PACKAGE(is_there, package) \
  if (!(is_there)) FAIL("this test needs the package " package ", which ./dev test installs on Debian")

/// Checks that an expression throws `Type`, with a message that holds `part`.
#define CHECK_THROWS_SAYING(expression, Type, part) \
  CHECK_THAT(::hostpace::test::message_of<Type>([&] { static_cast<void>(expression); }), ::hostpace::test::has(part))

namespace hostpace::test {

inline auto has(const std::string& part) {
#if __has_include(<catch2/catch_all.hpp>)
  return Catch::Matchers::ContainsSubstring(part);
#else
  return Catch::Matchers::Contains(part);
#endif
}

template <class Error, class Action>
std::string message_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

}  // namespace hostpace::test
