#include "tests/probe/host_card/kernels.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/ceilings.hpp"
#include "kernels/stream.hpp"
#include "tests/probe/host_blocks.hpp"

namespace host_card {
namespace {

using namespace hostpace;
using Word = std::uint32_t;

double moving(std::uint64_t bytes) { return static_cast<double>(bytes) / bytes_per_ns; }

double tallied(double ns, TimedState* tally) {
  if (tally != nullptr) tally->busy_ns += static_cast<std::uint64_t>(ns);
  return ns;
}

template <class Term>
Word sum_of(std::uint64_t count, Term term) {
  Word sum = 0;
  for (std::uint64_t index = 0; index < count; ++index) sum += term(index);
  return sum;
}

/// A kernel that adds what each thread finds wrong to its first argument.
template <class Wrong>
Kernel checker(Wrong wrong) {
  return [=](const Call& call) {
    *call.get<Word*>(0) += sum_of(call.threads, [&](std::uint64_t index) { return wrong(call, index); });
    return 0.0;
  };
}

double triad(double a, double b) { return std::fma(b, ceilings::triad_factor, a); }

template <class Combine>
Kernel memory_kernel(int arrays, Combine combine) {
  return [=](const Call& call) {
    const std::uint64_t count = 2ULL * call.get<Word>(3);
    std::transform(call.get<double*>(0), call.get<double*>(0) + count, call.get<double*>(1), call.get<double*>(2),
                   combine);
    return moving(count * sizeof(double) * arrays);
  };
}

double read(const Call& call) {
  const std::uint64_t count = 4ULL * call.get<Word>(3);
  *call.get<Word*>(2) += std::accumulate(call.get<Word*>(0), call.get<Word*>(0) + count, Word{});
  return moving(count * sizeof(Word));
}

template <class Number>
double chains(const Call& call) {
  auto* sums = call.get<Number*>(0);
  for (unsigned thread = 0; thread < call.threads; ++thread) {
    sums[thread] = thread < ceilings::distinct_threads
                       ? ceilings::run_chains(thread, call.get<int>(1), call.get<Number>(2))
                       : sums[thread - ceilings::distinct_threads];
  }
  return static_cast<double>(call.threads) * call.get<int>(1) * ceilings::unrolled_rounds * ceilings::chains /
         multiply_adds_per_ns;
}

double stream(const Call& call) {
  const auto window = call.get<stream_fp64::Window>(3);
  for (Word index = 0; index < 2 * window.pairs; ++index) {
    const Word at = window.pair(index / 2) * 2 + index % 2;
    double x = call.get<double*>(0)[at];
    for (int done = 0; done < call.get<int>(4); ++done) x = stream_fp64::step(x, call.get<double*>(1)[at]);
    call.get<double*>(2)[at] = x;
  }
  return tallied(moving(2ULL * window.pairs * stream_fp64::bytes_per_element), call.get<TimedState*>(5));
}

bool wrong_in_stream(const Call& call, std::uint64_t index) {
  const auto window = call.get<stream_fp64::Window>(2);
  const std::uint64_t at = window.pair(static_cast<Word>(index / 2)) * 2ULL + index % 2;
  return index / 2 < window.pairs && call.get<double*>(1)[at] != stream_fp64::expected(at, call.get<int>(3));
}

/// At four fifths of the memory's rate.
double transform(const Call& call) {
  const std::uint64_t blocks = call.threads / block_threads;
  for (std::uint64_t block = 0; block < blocks; ++block) {
    const std::uint64_t start = ((call.get<Word>(2) + block) & call.get<Word>(3)) * ntt::length;
    test::transform_block(call.get<Word*>(0) + start, call.get<ntt::Tree>(4), *call.get<ntt::LaterTwiddles*>(5),
                          call.get<ntt::Quad*>(1) + start / 4);
  }
  return tallied(moving(blocks * ntt::length * sizeof(Word) * 2) / 0.8, call.get<TimedState*>(6));
}

bool wrong_in_transform(const Call& call, std::uint64_t thread) {
  const Word* output = call.get<Word*>(1) + thread / 32 * ntt::length;
  return thread % 32 == 0 && !ntt::sum_is_right(std::accumulate(output, output + ntt::length, 0ULL), thread / 32);
}

/// At half the rate of arithmetic.
double permute(const Call& call) {
  *call.get<Word*>(0) +=
      test::permutations_total(call.get<int>(1), call.get<Word>(2), call.get<permutations::Choices>(3));
  return tallied(2.0 * call.get<Word>(2) * permutations::per_thread / multiply_adds_per_ns, call.get<TimedState*>(4));
}

double fill(const Call& call) {
  for (Word index = 0; index < call.get<Word>(1); ++index)
    call.get<std::uint64_t*>(0)[index] = call.get<Pattern>(2).word(index);
  return 0;
}

}  // namespace

const std::map<std::string, Kernel>& kernels() {
  const auto input = [](const Call& call, int which, std::uint64_t index) {
    return call.get<Pattern>(which).at<double>(index);
  };
  const auto idle = [](const Call&) { return 0.0; };
  static const std::map<std::string, Kernel> all{
      {"timed", idle},
      {"hold", idle},
      {"fill", fill},
      {"copy", memory_kernel(2, [](double a, double) { return a; })},
      {"triad", memory_kernel(3, triad)},
      {"read", read},
      {"fp32", chains<float>},
      {"fp64", chains<double>},
      {"int32", chains<Word>},
      {"int64", chains<std::uint64_t>},
      {"stream", stream},
      {"transform", transform},
      {"permute", permute},
      {"check_stream", checker(wrong_in_stream)},
      {"check_transform", checker(wrong_in_transform)},
      {"check_copy",
       checker([=](const Call& call, auto at) { return call.get<double*>(1)[at] != input(call, 2, at); })},
      {"check_triad", checker([=](const Call& call, auto at) {
         return call.get<double*>(1)[at] != triad(input(call, 2, at), input(call, 3, at));
       })},
      {"check_read", checker([](const Call& call, auto at) {
         const auto pattern = call.get<Pattern>(2);
         return pattern.at<Word>(2 * at) + pattern.at<Word>(2 * at + 1) - (at == 0 ? *call.get<Word*>(1) : 0);
       })}};
  return all;
}

}  // namespace host_card
